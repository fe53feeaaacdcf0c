"""Where a command writes. Each format is checked before the work is done."""

import sys
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO

import typer

from coterie.cli.files import Use, check_outputs, is_same_file
from coterie.cli.flags import FlagGroup, QuietFlag, output_flag
from coterie.cli.messages import say, say_notes
from coterie.core.errors import InputError

if TYPE_CHECKING:
    import polars as pl

    from coterie.cli.reading import Reading

_BINARY_FORMATS = ("parquet", "xlsx")


def summarize(found: Any, quiet: bool) -> None:
    if quiet:
        say_notes(found.notes)
    else:
        say(found.summary())


@dataclass(frozen=True)
class ResultOutput(FlagGroup):
    """Where communities go."""

    output: Annotated[
        list[str] | None,
        Use.WRITE,
        output_flag(
            "A .csv, .tsv, .json, .parquet, .xlsx, .graphml or .gexf file; may be repeated.",
            "standard output",
        ),
    ] = None
    output_format: Annotated[
        str | None, typer.Option(metavar="NAME", help="In place of what the extension says.")
    ] = None
    quiet: QuietFlag = False

    def __post_init__(self) -> None:
        if self.output_format is not None and len(self.places) > 1:
            raise InputError("--output-format is for one output; give each of several its extension.")
        for place in self.places:
            format = self._format_of(place)
            if place == "-" and format in _BINARY_FORMATS and sys.stdout.isatty():
                raise InputError(f"{format} is not text; write it to a file with -o.")

    @property
    def places(self) -> list[str]:
        return list(dict.fromkeys(self.output or ["-"]))

    def check_state(self, state: str) -> None:
        """Let only JSON replace the file of an earlier result."""
        others = [place for place in self.places if self._format_of(place) != "json" or state == "-"]
        check_outputs(others, [state])

    def replaces(self, file: str) -> bool:
        """Tell whether one of the places is this file."""
        return any(is_same_file(Path(place).expanduser(), file) for place in self.places if place != "-")

    def write(self, found: Any, reading: "Reading") -> None:
        """Write a result to all places, and summarize it."""
        self.save(found, reading, self.places)
        summarize(found, self.quiet)

    def save(self, found: Any, reading: "Reading", places: list[str]) -> None:
        """Write a result with a record of how its graph was read.

        JSON comes last. It may be the state of a recurring job, which must not advance if a table fails.
        """
        from coterie.readwrite.clusterings import write_clustering
        from coterie.results.coerce import as_clustering

        recorded = as_clustering(found)
        recorded.origin = recorded.origin.with_reading_options(reading.lasting_options())
        ordered = sorted(places, key=lambda place: self._format_of(place) == "json")
        notes = [write_clustering(found, place, format=self.output_format) for place in ordered]
        found.notes += dict.fromkeys(chain.from_iterable(notes))

    def _format_of(self, place: str) -> str:
        from coterie.readwrite.clusterings import OUTPUT_FORMATS
        from coterie.readwrite.output import output_format

        return output_format(place, self.output_format, OUTPUT_FORMATS)


@dataclass(frozen=True)
class TableOutput(FlagGroup):
    """Where a table goes, if anywhere."""

    output: Annotated[
        str | None, Use.WRITE, output_flag("Also write the table, as csv, tsv, parquet or xlsx.")
    ] = None

    def __post_init__(self) -> None:
        if self.output is not None:
            from coterie.readwrite.output import output_format
            from coterie.readwrite.result_formats.table_output import TABLE_FORMATS

            output_format(self.output, None, TABLE_FORMATS)

    @property
    def takes_stdout(self) -> bool:
        return self.output == "-"

    @property
    def stream_for_text(self) -> TextIO:
        return sys.stderr if self.takes_stdout else sys.stdout

    def write(self, table: "pl.DataFrame") -> list[str]:
        """Write the table, and return notes on what had to change."""
        from coterie.readwrite.result_formats.table_output import write_table

        return [] if self.output is None else write_table(table, self.output)
