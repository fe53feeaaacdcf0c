"""Tables in the caller's choice of library."""

from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from coterie.core.errors import InputError

if TYPE_CHECKING:
    import polars as pl

FrameLibrary: TypeAlias = Literal["polars", "pandas"]


def to_library(frame: "pl.DataFrame", library: FrameLibrary) -> Any:
    """Return a Polars frame as it is, or as a pandas frame."""
    if library == "polars":
        return frame
    if library != "pandas":
        raise InputError(f"A table comes as 'polars' or 'pandas', not {library!r}.")
    import pandas as pd

    # Polars' own conversion needs PyArrow, and cannot carry object columns.
    return pd.DataFrame({column.name: column.to_numpy(writable=True) for column in frame})
