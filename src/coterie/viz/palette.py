"""Colours that colour-blind readers can tell apart, and who gets which."""

from typing import Any

import numpy as np

from coterie.core.arrays import Floats, Ints
from coterie.core.errors import InputError

# Paul Tol's muted scheme, ordered so that the first few differ most.
PALETTE = ("#332288", "#DDCC77", "#44AA99", "#CC6677", "#88CCEE", "#117733", "#AA4499", "#999933", "#882255")
NEUTRAL = "#C8C8C8"
_MARKERS = "osD^vP*X<>"


def series_style(index: int) -> dict[str, Any]:
    """Return the colour and marker of one of several lines. The palest colours come last."""
    order = (0, 3, 2, 7, 6, 5, 4, 8, 1)
    return {"color": PALETTE[order[index % len(order)]], "marker": _MARKERS[index % len(_MARKERS)]}


def colors_of(cmap: Any, n_communities: int) -> list[str]:
    """Return the colours to choose from, given None, a Matplotlib colour map, its name or a list."""
    if cmap is None:
        return list(PALETTE)
    import matplotlib
    from matplotlib.colors import ListedColormap, to_hex

    try:
        colormap = (
            ListedColormap(cmap) if isinstance(cmap, list | tuple) else matplotlib.colormaps.get_cmap(cmap)
        )
        is_scale = colormap.N > 64
        picks = np.linspace(0, 1, min(n_communities, 20)) if is_scale else np.arange(colormap.N)
        return [to_hex(color) for color in colormap(picks)]
    except (ValueError, TypeError, IndexError):
        raise InputError(
            f"cmap takes a Matplotlib colour map, its name or a list of colours, not {cmap!r}."
        ) from None


def spread_colors(closeness: Floats, n_colors: int) -> Ints:
    """Give each community in turn the colour that it is least close to, and of those the rarest."""
    chosen = np.arange(len(closeness))
    for community in range(n_colors, chosen.size):
        earlier = chosen[:community]
        clashes = np.bincount(earlier, closeness[community, :community], n_colors)
        chosen[community] = np.lexsort((np.bincount(earlier), clashes))[0]
    return chosen


def ink_on(color: Any) -> str:
    """Return black or white, whichever has more contrast with a colour by the WCAG's measure."""
    from matplotlib.colors import to_rgb

    channels = np.array(to_rgb(color))
    linear = np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)
    return "black" if linear @ (0.2126, 0.7152, 0.0722) > 0.179 else "white"
