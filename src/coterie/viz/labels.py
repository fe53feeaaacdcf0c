"""Names on a map, each where it covers no other name and cannot be taken for another node's."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from matplotlib.text import Text

from coterie.core.arrays import Flags, Floats, Ints
from coterie.viz.canvas import INK, literal, printable, settle, size_in_points
from coterie.viz.palette import ink_on
from coterie.viz.stress import Points

_SIDES = np.array([1j, -1j, 1, -1, 1 + 1j, -1 + 1j, 1 - 1j, -1 - 1j])
_DIRECTIONS = 1j ** np.append(np.array([1, 3, 0, 2]), [step / 4 for step in range(16) if step % 4])
_SHORT_LINES, _LONG_LINES = (7, 13), (7, 13, 21, 32, 46)
# The room that other nodes must leave around a name that has no line to its own, and around one that has.
_CLEAR_WITHOUT_LINE, _CLEAR_WITH_LINE = 3.5, 2.5
_MOST_CHARACTERS = 28
_PAD = 1.2
_CLEAR = 5.0
# A stroke around the letters would turn them into shapes in a PDF or SVG file.
_VEIL = {"boxstyle": "round,pad=0.04,rounding_size=0.3", "facecolor": (1, 1, 1, 0.72), "linewidth": 0}
_CARD = {
    "boxstyle": "round,pad=0.15,rounding_size=0.3",
    "facecolor": "white",
    "edgecolor": INK,
    "linewidth": 0.5,
}


def frame(ax: Axes, points: Points, margins: Floats | float, longest_name: int = 0) -> None:
    """Show this part of the plane, undistorted and without axes, with room for names at the sides."""
    ax.set_axis_off()
    ax.set_aspect("equal")
    low, high = (
        np.array([extreme(part + side * margins) for part in (points.real, points.imag)])
        for extreme, side in ((np.min, -1), (np.max, 1))
    )
    spare = np.maximum(0.4 * (high - low).max() - (high - low), 0) / 2 + 0.02 * (high - low).max()
    spare[0] += 0.005 * min(longest_name, _MOST_CHARACTERS) * (high - low).max()
    ax.set(xlim=(low[0] - spare[0], high[0] + spare[0]), ylim=(low[1] - spare[1], high[1] + spare[1]))


class Labeler:
    """Places texts on framed axes. Its lengths are in points, and `scale` is points a unit of data."""

    def __init__(self, ax: Axes) -> None:
        settle(ax)
        self._ax = ax
        self.scale = size_in_points(ax)[0] / float(np.ptp(ax.get_xlim()))
        self._low, self._high = self.scale * ax.viewLim.get_points() @ (1, 1j)
        self._centers, self._halves = np.empty(0, complex), np.empty(0, complex)
        self._discs, self._radii = np.empty(0, complex), np.empty(0)

    def avoid(self, points: Points, radii: Floats) -> None:
        """Keep texts off these discs."""
        self._discs, self._radii = points * self.scale, radii

    def inside(
        self, name: object, point: complex, radius: float, color: Any, size: float, below: str = ""
    ) -> bool:
        """Write a name on a disc of this colour if it fits, and a line below it if that fits too."""
        text, half = self._text(name, point, size, color=ink_on(color))
        if abs(half.real + 0.5j * half.imag) > radius + _PAD:
            text.remove()
            return False
        if below and radius > 2.3 * len(below):
            text.set_y(point.imag + 4 / self.scale)
            self._text(below, point - 7j / self.scale, 7, color=ink_on(color))
        return True

    def beside(
        self, name: object, point: complex, radius: float, size: float, badge: str | None = None
    ) -> bool:
        """Write a name next to a disc if there is room, or on it if it has no radius.

        With the colour of a `badge`, the name stands in a box of that colour.
        """
        if badge is None:
            veil = _VEIL if radius else _VEIL | {"facecolor": "white"}
            text, half = self._text(name, point, size, color=INK, bbox=veil)
        else:
            box = {"boxstyle": "square,pad=0.18", "facecolor": "white", "edgecolor": badge, "linewidth": 1.2}
            text, half = self._text(name, point, size, color=INK, fontweight="bold", bbox=box)
            half += 1.5 + 1.5j
        reach = radius / np.abs(_SIDES) + 0.5
        offsets = _SIDES.real * (reach + half.real + 0.7) + 1j * _SIDES.imag * (reach + half.imag)
        own = point * self.scale
        centers: Any = own + (offsets if radius else np.zeros(1))
        taken, halves = (
            np.append(self._discs, self._centers),
            np.append((0.85 + 0.85j) * self._radii, self._halves),
        )
        gaps = _gaps_between_boxes(centers, half, taken, halves)
        # The side that is furthest from all else leaves least doubt about what the name belongs to.
        is_other = (taken != own) | (radius == 0)
        clearances = gaps[:, is_other].min(axis=1, initial=_CLEAR)
        clearances[4:] *= 0.05  # A name at a corner is easily taken for a neighbour's.
        clearances[~self._are_in_frame(centers, half)] = -1
        if clearances.max() < 0:
            text.remove()
            return False
        best = centers[clearances.argmax()]
        text.set_position((best.real / self.scale, best.imag / self.scale))
        self._take(np.array([best]), np.array([half]))
        return True

    def attach(
        self, name: object, disc: int, size: float, *, is_bold: bool = False, insists: bool = False
    ) -> bool:
        """Name one of the avoided discs: next to it if no other is near, and else with a line to it.

        A name that `insists` takes a longer line, and where there is no room it covers other discs.
        """
        own, radius = self._discs[disc], max(self._radii[disc], 0.5)
        weight = "bold" if is_bold else "normal"
        text, half = self._text(name, own / self.scale, size, color=INK, bbox=_VEIL, fontweight=weight)
        lengths = _LONG_LINES if insists else _SHORT_LINES
        directions = np.append(_DIRECTIONS[:4], np.tile(_DIRECTIONS, len(lengths)))
        lines = np.append(np.zeros(4), np.repeat(lengths, _DIRECTIONS.size))
        corners = directions / np.maximum(np.abs(directions.real), np.abs(directions.imag))
        ends = own + directions * (radius + lines + 0.5)
        centers = ends + corners.real * half.real + 1j * corners.imag * half.imag
        paths = own + directions[:, None] * (
            radius + np.outer(lines, np.linspace(0.15, 0.9, lengths[-1] // 3))
        )

        is_near = np.abs(self._discs - own) < radius + lengths[-1] + 2 * abs(half) + self._radii + _CLEAR
        is_near[disc] = False
        others, radii = self._discs[is_near], self._radii[is_near]
        away = np.subtract.outer(centers, others)
        gaps = (
            np.hypot(*(np.maximum(np.abs(part(away)) - part(half), 0) for part in (np.real, np.imag))) - radii
        )
        n_doubts = (gaps < np.where(lines, _CLEAR_WITH_LINE, _CLEAR_WITHOUT_LINE)[:, None]).sum(axis=1)
        covers = n_doubts > 0
        n_doubts += _count_crossed(own, paths, others, radii + 0.7) * (lines > 0)
        is_free = self._are_in_frame(centers, half)
        is_free &= (_gaps_between_boxes(centers, half, self._centers, self._halves) >= 0).all(axis=1)
        is_free &= (_gaps_between_boxes(paths, 0j, self._centers, self._halves) >= 0).all(axis=(1, 2)) | (
            lines == 0
        )
        is_free &= (n_doubts == 0) | (insists & (lines > 0))
        if not is_free.any():
            text.remove()
            return False
        best = np.lexsort((-gaps.min(axis=1, initial=_CLEAR), lines, n_doubts, ~is_free))[0]
        text.set_position((centers[best].real / self.scale, centers[best].imag / self.scale))
        self._take(centers[[best]], np.array([half]))
        if lines[best]:
            self._draw_line(
                own + directions[best] * 0.35 * radius,
                ends[best],
                is_among_discs=n_doubts[best] > 0 or lines[best] > _SHORT_LINES[-1],
            )
            self._take(paths[best], np.full(paths.shape[1], 1 + 1j))
        if covers[best]:
            text.set_bbox(_CARD)
        return True

    def _draw_line(self, start: complex, end: complex, *, is_among_discs: bool) -> None:
        """Join a node to its name. Among other nodes, the line has a white rim and a plainer start."""
        x, y = np.array([[start.real, end.real], [start.imag, end.imag]]) / self.scale
        line = Line2D(
            x,
            y,
            linewidth=0.7,
            color=INK,
            marker="o",
            markersize=1.4,
            markevery=[0],
            zorder=4.5,
            in_layout=False,
        )
        if is_among_discs:
            line.set(
                markersize=3,
                markerfacecolor="white",
                path_effects=[withStroke(linewidth=1.9, foreground="white")],
            )
        self._ax.add_artist(line)

    def _are_in_frame(self, centers: Points, half: complex) -> Flags:
        rooms = np.stack((centers - half.real - self._low, self._high - half.real - centers))
        return np.minimum(rooms.real, rooms.imag).min(axis=0) >= 0

    def _text(self, name: object, point: complex, size: float, **style: object) -> tuple[Text, complex]:
        """Return a new text and half of its width and height."""
        text = self._ax.text(point.real, point.imag, printable(name, _MOST_CHARACTERS), fontsize=size)
        text.update({"ha": "center", "va": "center_baseline", "zorder": 5, "in_layout": False, **style})
        literal(text)
        width = text.get_window_extent().width * 72 / self._ax.figure.dpi
        return text, complex(width / 2 + _PAD, size / 2)

    def _take(self, centers: Points, halves: Points) -> None:
        self._centers, self._halves = np.append(self._centers, centers), np.append(self._halves, halves)


def _count_crossed(own: complex, paths: Points, discs: Points, radii: Floats) -> Ints:
    """Count the discs that hold a point of each path. A path is a row of points on a ray from `own`."""
    counts = np.zeros(len(paths), np.int64)
    for row, path in enumerate(paths - own):
        turned = (discs - own) * np.conj(path[-1]) / abs(path[-1])
        is_beside = np.abs(turned.imag) < radii
        distances = np.abs(np.subtract.outer(np.abs(path), turned[is_beside]))
        counts[row] = (distances < radii[is_beside]).any(axis=0).sum()
    return counts


def _gaps_between_boxes(centers: Points, half: complex, others: Points, halves: Points) -> Floats:
    """Return the gap between a box at each centre and each other box; it is negative where they overlap."""
    away, least = np.subtract.outer(centers, others), halves + half
    return np.maximum(np.abs(away.real) - least.real, np.abs(away.imag) - least.imag)
