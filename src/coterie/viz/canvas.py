"""What every plot shares: its axes, its file, and text that shows as it was written."""

import functools
import io
import os
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import PurePath
from typing import Annotated, Any, TypeAlias

from annotated_types import Ge, Le
from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import LogFormatter

from coterie.core.errors import InputError, suggest
from coterie.readwrite.output import write_bytes
from coterie.registry.parameters import Parameter
from coterie.results.summary import on_one_line

Destination: TypeAlias = str | os.PathLike[str] | None
Size: TypeAlias = tuple[float, float]

INK, FAINT_INK, GREY, RULE = "#222222", "#555555", "#707070", "#e3e3e3"
MOST_VECTOR_MARKS = 5000  # More would make a PDF or SVG file slow to open.
_DOTS_AN_INCH = 200
_CAPTION_POINTS = 8
_Inches: TypeAlias = Annotated[float, Ge(1), Le(100)]
_FIGSIZE = Parameter("figsize", tuple[_Inches, _Inches], None, "")


@contextmanager
def drawing(
    ax: Axes | None, path: Destination, figsize: Size = (6.4, 4.2), projection: str | None = None
) -> Iterator[Axes]:
    """Yield the given axes or new ones, and then write their figure to `path` if there is one.

    Only a figure that goes to no file is handed to pyplot, which shows it and keeps it alive.
    """
    format = None if path is None else picture_format(path)
    figsize = _FIGSIZE.check(figsize, "A plot")
    if ax is not None and not isinstance(ax, Axes):
        raise InputError(f"ax takes one Matplotlib Axes, not a {type(ax).__name__}.")
    if ax is None and path is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=figsize, layout="constrained").add_subplot(projection=projection)
    elif ax is None:
        ax = FigureCanvasAgg(Figure(figsize=figsize, layout="constrained")).figure.add_subplot(
            projection=projection
        )
    yield ax
    if path is not None:
        picture = io.BytesIO()
        figure_of(ax).savefig(picture, format=format, dpi=_DOTS_AN_INCH, bbox_inches="tight")
        write_bytes(picture.getvalue(), path)


def picture_format(path: str | os.PathLike[str]) -> str:
    if not isinstance(path, str | os.PathLike):
        raise InputError("path takes a file's name; to write elsewhere, use savefig of the axes' figure.")
    suffix, known = PurePath(path).suffix.lower()[1:], FigureCanvasBase.get_supported_filetypes()
    if suffix not in known:
        raise InputError(
            f"The extension of {os.fspath(path)!r} names no picture format; {suggest(suffix, known)}"
        )
    return suffix


def figure_of(ax: Axes) -> Figure:
    return ax.figure.figure  # The first may be a subfigure.


def settle(ax: Axes) -> None:
    """Give the axes their final place, so that sizes in points can be related to the data."""
    figure = figure_of(ax)
    if engine := figure.get_layout_engine():
        for _ in range(2):  # With a fixed aspect and a legend, one round is not enough.
            engine.execute(figure)
    ax.apply_aspect()


def size_in_points(ax: Axes) -> Size:
    return ax.bbox.width * 72 / ax.figure.dpi, ax.bbox.height * 72 / ax.figure.dpi


def printable(name: object, most: int | None = None) -> str:
    """Return a name on one line, with control characters spelled out and at most so many characters."""
    text = on_one_line(str(name))
    if most is None or len(text) <= most:
        return text
    # Addresses, paths and ids have no spaces, and tend to differ only at their ends.
    n_last = 0 if " " in text else 2 * (most - 1) // 3
    return f"{text[: most - 1 - n_last]}…{text[len(text) - n_last :]}"


def literal(*texts: Text) -> None:
    """Keep texts from being read as mathematics, and add installed fonts for what their own lacks."""
    for text in texts:
        text.set_parse_math(False)
        text.set_usetex(False)
        if not text.get_text().isascii():
            own = font_manager.get_font(font_manager.findfont(text.get_fontproperties()))
            lacking = (each for each in text.get_text() if not own.get_char_index(ord(each)))
            others = dict.fromkeys(filter(None, map(_family_with, lacking)))
            text.set_fontfamily([*text.get_fontfamily(), *others])


@functools.cache
def _family_with(character: str) -> str | None:
    regular = (font for font in font_manager.fontManager.ttflist if font.weight == 400)
    for font in sorted(regular, key=lambda font: ("Sans" not in font.name, font.name)):
        # Matplotlib's Last Resort font has a box for every character.
        if "Last Resort" in font.name or not os.path.exists(font.fname):
            continue
        if font_manager.get_font(font.fname).get_char_index(ord(character)):
            return font.name
    return None


def set_title(ax: Axes, title: str) -> None:
    literal(ax.set_title(wrapped(ax, printable(title), 11), fontsize=11, color=INK))


def wrapped(ax: Axes, text: str, points: float) -> str:
    """Break a text of this size into lines about as wide as the axes."""
    return textwrap.fill(text, max(24, int(size_in_points(ax)[0] / (0.53 * points))))


def applying(notes: Mapping[str, object]) -> list[str]:
    """Keep the notes whose condition holds."""
    return [note for note, applies in notes.items() if applies]


def mid_sentence(name: str) -> str:
    """Lower the first letter of an axis's name, unless it starts an abbreviation."""
    return name if name[:2].isupper() else name[:1].lower() + name[1:]


def set_caption(ax: Axes, notes: Iterable[str]) -> Text:
    """Say under the axes what the picture shows and what it leaves out."""
    caption = ax.annotate(
        wrapped(ax, " ".join(notes), _CAPTION_POINTS),
        (0.5, 0),
        (0, -5),
        xycoords=("axes fraction", ax.xaxis.label if ax.axison else "axes fraction"),
        textcoords="offset points",
        ha="center",
        va="top",
        fontsize=_CAPTION_POINTS,
        color=FAINT_INK,
        annotation_clip=False,
    )
    literal(caption)
    return caption


def style_chart(ax: Axes, title: str, x_name: str, y_name: str) -> None:
    """Name a chart and its axes, and give it a light frame."""
    set_title(ax, title)
    literal(ax.set_xlabel(printable(x_name)), ax.set_ylabel(printable(y_name)))
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(axis="y", color=RULE, linewidth=0.6)
    ax.set_axisbelow(True)


def use_log_scale(ax: Axes, axis: str) -> None:
    """Make the axis "x" or "y" logarithmic, with plain numbers."""
    ax.set(**{f"{axis}scale": "log"})
    side = ax.xaxis if axis == "x" else ax.yaxis
    side.set_major_formatter("{x:,g}")
    side.set_minor_formatter(LogFormatter())


def set_categories(ax: Axes, names: Sequence[object], axis: str = "x", *, slanted: bool = False) -> None:
    """Name the places 0, 1, 2 and so on of an axis. Names that would collide are slanted."""
    shown = [printable(name, 48) for name in names]
    options: dict[str, Any] = {"fontsize": 9}
    if slanted or (axis == "x" and 5.4 * max(map(len, shown)) * len(shown) > size_in_points(ax)[0]):
        options |= {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    side = ax.xaxis if axis == "x" else ax.yaxis
    side.set_ticks(range(len(shown)), shown, **options)
    literal(*side.get_ticklabels())


def add_legend(
    ax: Axes, handles: Sequence[Artist], names: Sequence[object], title: str | None = None, **spacing: Any
) -> None:
    """Put a legend beside the axes, where it covers nothing."""
    # Names are set afterwards, as some Matplotlib versions drop those that start with an underscore.
    legend = ax.legend(
        handles,
        ["-"] * len(handles),
        title=title,
        loc="center left",
        bbox_to_anchor=(1, 0.5),
        frameon=False,
        fontsize=9,
        title_fontsize=9,
        alignment="left",
        ncols=1 + len(handles) // 25,
        **spacing,
    )
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(printable(name, 48))
    literal(legend.get_title(), *legend.get_texts())
