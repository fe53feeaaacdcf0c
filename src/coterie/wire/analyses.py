"""Assessments and sweeps as archives. Only a server makes these, so their arrays are trusted.

Each is a record whose fields are stored by name, so renaming a field changes the stored format.
"""

import dataclasses
from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

import numpy as np

from coterie.results.clustering import Clustering
from coterie.wire.archive import Packer, unpacking
from coterie.wire.graphs import Network
from coterie.wire.results import pack_clustering, unpack_clustering

# Only these classes are ever built from an archive.
_RECORDS = {
    "Assessment": "coterie.ensemble.assessment.verdict:Assessment",
    "Sweep": "coterie.ensemble.sweep:Sweep",
    "Step": "coterie.ensemble.sweep:Step",
    "Plateau": "coterie.ensemble.sweep:Plateau",
}


def pack_analysis(analysis: Any, network: Network) -> bytes:
    """Pack a record. A clustering that it holds several times is stored once."""
    packer = Packer()
    clusterings: dict[int, tuple[int, Clustering]] = {}

    def add(value: Any) -> dict[str, Any]:
        if isinstance(value, Clustering):
            return {"clustering": clusterings.setdefault(id(value), (len(clusterings), value))[0]}
        if type(value).__name__ in _RECORDS:
            fields = {name: add(getattr(value, name)) for name in _field_names(value)}
            return {"record": type(value).__name__, "fields": fields}
        return {"list": list(map(add, value))} if isinstance(value, list) else packer.add(value)

    document = {"analysis": add(analysis)}
    archives = (pack_clustering(found, network) for _, found in clusterings.values())
    stored = [packer.add(np.frombuffer(archive, np.uint8)) for archive in archives]
    return packer.finish("analysis", document | {"clusterings": stored})


def unpack_analysis(
    data: bytes, network: Network, unpack: Callable[[bytes, Network], Any] = unpack_clustering
) -> Any:
    """Undo `pack_analysis`, given the same network. `unpack` restores each clustering."""
    with unpacking(data) as archive:
        clusterings = [
            unpack(archive.get(each).tobytes(), network) for each in archive.document["clusterings"]
        ]

        def get(stored: dict[str, Any]) -> Any:
            if "clustering" in stored:
                return clusterings[stored["clustering"]]
            if "record" in stored:
                fields = {name: get(value) for name, value in stored["fields"].items()}
                return resolve_name(_RECORDS[stored["record"]])(**fields)
            return list(map(get, stored["list"])) if "list" in stored else archive.get(stored)

        return get(archive.document["analysis"])


def _field_names(record: Any) -> list[str]:
    if dataclasses.is_dataclass(record):
        return [field.name for field in dataclasses.fields(record)]
    return list(record._fields)
