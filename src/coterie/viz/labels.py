"""Names on a map, each where it covers no other name and no node."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.text import Text

from coterie.core.arrays import Floats
from coterie.viz.canvas import INK, literal, printable, settle, size_in_points
from coterie.viz.palette import ink_on
from coterie.viz.stress import Points

_SIDES = np.array([1j, -1j, 1, -1, 1 + 1j, -1 + 1j, 1 - 1j, -1 - 1j])
_MOST_CHARACTERS = 28
_PAD = 1.2
_CLEAR = 5.0
# A stroke around the letters would turn them into shapes in a PDF or SVG file.
_VEIL = {"boxstyle": "round,pad=0.04,rounding_size=0.3", "facecolor": (1, 1, 1, 0.72), "linewidth": 0}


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

    def avoid(self, points: Points, radii: Floats) -> None:
        """Keep texts off these discs."""
        self._take(points * self.scale, (0.85 + 0.85j) * radii.astype(np.complex128))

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
        centers = own + (offsets if radius else np.zeros(1))
        away, least = np.subtract.outer(centers, self._centers), self._halves + half
        gaps = np.maximum(np.abs(away.real) - least.real, np.abs(away.imag) - least.imag)
        # The side that is furthest from all else leaves least doubt about what the name belongs to.
        is_other = (self._centers != own) | (radius == 0)
        clearances = gaps[:, is_other].min(axis=1, initial=_CLEAR)
        clearances[4:] *= 0.05  # A name at a corner is easily taken for a neighbour's.
        for room in (centers - half.real - self._low, self._high - half.real - centers):
            clearances[(room.real < 0) | (room.imag < 0)] = -1
        if clearances.max() < 0:
            text.remove()
            return False
        best = centers[clearances.argmax()]
        text.set_position((best.real / self.scale, best.imag / self.scale))
        self._take(np.array([best]), np.array([half]))
        return True

    def _text(self, name: object, point: complex, size: float, **style: object) -> tuple[Text, complex]:
        """Return a new text and half of its width and height."""
        text = self._ax.text(point.real, point.imag, printable(name, _MOST_CHARACTERS), fontsize=size)
        text.update({"ha": "center", "va": "center_baseline", "zorder": 5, "in_layout": False, **style})
        literal(text)
        width = text.get_window_extent().width * 72 / self._ax.figure.dpi
        return text, complex(width / 2 + _PAD, size / 2)

    def _take(self, centers: Points, halves: Points) -> None:
        self._centers, self._halves = np.append(self._centers, centers), np.append(self._halves, halves)
