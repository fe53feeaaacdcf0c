"""Libraries that only an extra installs."""

from importlib.util import find_spec

from coterie.core.errors import InputError


def require_extra(extra: str, feature: str, *modules: str) -> None:
    """Say what to install if one of the top-level modules that a feature needs is missing."""
    for module in modules:
        if find_spec(module) is None:
            raise InputError(f"{feature} needs {module}; install it with: pip install 'coterie[{extra}]'")
