"""Python values as JSON and as text. What JSON lacks is tagged, such as `{"$tuple": [0, 1]}`."""

import datetime
import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import fields
from decimal import Decimal
from typing import Any
from uuid import UUID

import numpy as np

from coterie.core.arrays import objects
from coterie.core.errors import InputError
from coterie.graphs.nodes import Nodes
from coterie.readwrite.source import Source

_PLAIN = {str, int, bool, type(None)}
_AS_TEXT: dict[str, tuple[type, Callable[[Any], str], Callable[[str], Any]]] = {
    "$float": (float, repr, float),
    "$bytes": (bytes, bytes.hex, bytes.fromhex),
    "$datetime": (datetime.datetime, datetime.datetime.isoformat, datetime.datetime.fromisoformat),
    "$date": (datetime.date, datetime.date.isoformat, datetime.date.fromisoformat),
    "$decimal": (Decimal, str, Decimal),
    "$uuid": (UUID, str, UUID),
}
_COLLECTIONS: dict[str, type] = {"$tuple": tuple, "$set": set, "$frozenset": frozenset}
_NUMBER_TYPES = {np.dtype(code).name for code in "?bhiqBHIQefd"}


class UnstorableError(InputError):
    """A value has no JSON form."""


def encode(value: Any) -> Any:
    """Return a value in the types of strict JSON, such that `decode` gives it back."""
    if type(value) in _PLAIN or (type(value) is float and math.isfinite(value)):
        return value
    if isinstance(value, list):
        return value if set(map(type, value)) <= _PLAIN else list(map(encode, value))
    if isinstance(value, np.ndarray | np.generic):
        return _encode_numpy(value)
    if isinstance(value, Mapping):
        if all(type(key) is str and not key.startswith("$") for key in value):
            return {key: encode(item) for key, item in value.items()}
        return {"$dict": [[encode(key), encode(item)] for key, item in value.items()]}
    for tag, kind in _COLLECTIONS.items():
        if isinstance(value, kind):
            items: Any = value
            return {tag: list(map(encode, items if kind is tuple else Nodes.sorted_from(items)))}
    for tag, (kind, to_text, _) in _AS_TEXT.items():
        if isinstance(value, kind):
            return {tag: to_text(value)}
    if isinstance(value, str | int):  # Such as a member of an enumeration, which equals its value.
        return str.__str__(value) if isinstance(value, str) else int(value)
    if isinstance(value, datetime.timedelta):
        return {"$timedelta": [value.days, value.seconds, value.microseconds]}
    return _encode_object(value)


def encode_scalars(values: Mapping[str, Any]) -> Any:
    """Encode the entries that hold one number, text or flag, or None, and leave out the others."""
    return encode(
        {name: value for name, value in values.items() if isinstance(value, int | float | str | None)}
    )


def _record_classes() -> dict[str, type]:
    """Return the dataclasses that are stored field by field. A file can name no other."""
    from coterie.results.changes import Changes
    from coterie.results.dendrogram import Dendrogram

    return {kind.__name__: kind for kind in (Changes, Dendrogram)}


def _encode_object(value: Any) -> Any:
    # Results hold values and values hold results, so the two modules call each other.
    from coterie.readwrite.result_formats.documents import to_document
    from coterie.results.clustering import Clustering
    from coterie.results.hierarchy import Hierarchy

    name = type(value).__name__
    if type(value) in _record_classes().values():
        return {"$record": [name, {part.name: encode(getattr(value, part.name)) for part in fields(value)}]}
    if isinstance(value, Clustering | Hierarchy):
        return {"$result": to_document(value)}
    from scipy.sparse import csr_array

    if isinstance(value, csr_array):
        return {"$sparse": encode([list(value.shape), value.data, value.indices, value.indptr])}
    raise UnstorableError(
        f"JSON cannot hold the {name} {repr(value)[:60]}; use text, numbers or tuples of them as labels."
    )


def _encode_numpy(value: Any) -> Any:
    if isinstance(value, np.str_):
        return str(value)
    if value.dtype.name not in _NUMBER_TYPES and value.dtype.kind not in "OU":
        raise UnstorableError(f"JSON cannot hold NumPy's {value.dtype}; use text or numbers as labels.")
    name = value.dtype.name if value.dtype.name in _NUMBER_TYPES else "object"
    if isinstance(value, np.generic):
        return {"$numpy": [name, encode(value.item())]}
    flat = value.ravel().tolist()
    is_plain = name != "object" and np.isfinite(value).all()
    return {"$array": [name, list(value.shape), flat if is_plain else encode(flat)]}


def decode(stored: Any) -> Any:
    """Undo `encode`. Anything that it did not write raises one of `MALFORMED`."""
    if isinstance(stored, list):
        return list(map(decode, stored)) if {list, dict} & set(map(type, stored)) else stored
    if not isinstance(stored, dict):
        return stored
    tag = next(iter(stored), "")
    if not tag.startswith("$"):
        return {key: decode(item) for key, item in stored.items()}
    if tag == "$result":
        from coterie.readwrite.result_formats.documents import from_document

        return from_document(stored[tag])
    content = decode(stored[tag])
    if tag in _COLLECTIONS:
        return _COLLECTIONS[tag](content)
    if tag in _AS_TEXT:
        return _AS_TEXT[tag][2](content)
    match tag, content:
        case "$dict", _:
            return dict(content)
        case "$timedelta", [days, seconds, microseconds]:
            return datetime.timedelta(days, seconds, microseconds)
        case "$numpy", [name, number] if name in _NUMBER_TYPES:
            return np.dtype(name).type(number)
        case "$array", [name, shape, flat] if name == "object" or name in _NUMBER_TYPES:
            return (objects(flat) if name == "object" else np.array(flat, name)).reshape(shape)
        case "$sparse", [shape, *parts]:
            from scipy.sparse import csr_array

            matrix = csr_array(tuple(parts), tuple(shape))
            matrix.check_format()  # SciPy trusts the indices from here on.
            return matrix
        case "$record", [name, parts] if name in _record_classes():
            return _record_classes()[name](**parts)
    raise ValueError(f"{tag[:40]!r} is unknown, or holds something else")


MALFORMED = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError)


def plain_label(label: Any) -> Any:
    """Return an equal label without NumPy's types."""
    if isinstance(label, tuple):
        return tuple(map(plain_label, label))
    return label.item() if isinstance(label, np.number | np.bool_ | np.str_) else label


def tuples_for_lists(label: Any) -> Any:
    """Return the label that JSON without tags stands for."""
    return tuple(map(tuples_for_lists, label)) if isinstance(label, list) else label


def label_text(label: Any) -> str:
    """Spell a label for a format that has only text."""
    return str(plain_label(label))


def label_texts(labels: Collection[Any]) -> list[str]:
    """Spell labels, refusing two that would become one."""
    texts = list(map(label_text, labels))
    first_of: dict[str, Any] = {}
    for text, label in zip(texts, labels, strict=True):
        if (first := first_of.setdefault(text, label)) is not label and first != label:
            raise InputError(
                f"The nodes {first!r} and {label!r} would both be written as {text}; "
                "write JSON, which keeps them apart."
            )
    return texts


def parse_json(file: Source) -> Any:
    """Parse a file. Its parser refuses nesting beyond 200 levels, and names the line of a fault."""
    from pydantic_core import from_json

    text = file.text()
    try:
        return from_json(text)
    except ValueError as error:
        cause, _, place = str(error).rpartition(" at line ")
        cause = cause.replace("recursion limit exceeded", "nested more than 200 levels deep")
        raise file.error(
            f"this is not valid JSON ({cause}); export the file again.", int(place.split()[0])
        ) from None
