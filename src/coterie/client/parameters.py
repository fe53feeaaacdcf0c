"""A call's arguments as a request's body."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from coterie.core.coerce import as_clustering
from coterie.core.errors import InputError
from coterie.core.seeds import resolve_seed
from coterie.readwrite.values import UnstorableError, encode


def as_json(parameters: Mapping[str, Any]) -> bytes:
    return json.dumps({name: _encoded(name, value) for name, value in parameters.items()}).encode()


def _encoded(name: str, value: Any) -> Any:
    if isinstance(value, np.random.Generator | np.random.RandomState):
        return resolve_seed(value)
    with suppress(UnstorableError):
        return encode(value)
    with suppress(UnstorableError):
        if hasattr(value, "columns"):
            return encode(as_clustering(value))
        if isinstance(value, Iterable):  # Such as a range, a view or a series.
            return encode(
                dict(value.items()) if hasattr(value, "items") and name != "weight" else list(value)
            )
    raise InputError(
        f"The {type(value).__name__} given as {name} cannot be sent to a server; pass plain data."
    )
