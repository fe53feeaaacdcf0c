"""The array types that kernels take, and the door that arrays pass to get there."""

from collections.abc import Collection
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array: TypeAlias = NDArray[Any]
Ids: TypeAlias = NDArray[np.uint32]
Offsets: TypeAlias = NDArray[np.uint64]
Ints: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]
Floats32: TypeAlias = NDArray[np.float32]
Flags: TypeAlias = NDArray[np.bool_]

NO_ID = np.uint32(0xFFFFFFFF)


def frozen(values: ArrayLike, dtype: DTypeLike | None = None) -> Array:
    """Return a contiguous read-only view. It copies only to convert, and never locks `values`."""
    view = np.ascontiguousarray(values, dtype).view()
    view.setflags(write=False)
    return view


def objects(values: Collection[Any]) -> Array:
    """Return a flat object array, where `np.array` would unpack tuples into columns."""
    return np.fromiter(values, object, len(values))
