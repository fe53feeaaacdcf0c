"""Names of machines."""

import ipaddress


def is_loopback(host: str) -> bool:
    """Tell a name that means this machine, whatever a name server says."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
