"""Inputs, and ways to read a finished plot."""

import networkx as nx
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PathCollection
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.text import Annotation

ODD_NAMES = ["</script><b>x", "$a_b$", "李明", "$\\nonsense{$", "_under", "=1+1", "&lt;%{x}"]


def odd_graph():
    """Two joined cliques, with the odd names as the best connected nodes."""
    graph = nx.barbell_graph(5, 0)
    return nx.relabel_nodes(graph, dict(zip([4, 5, 0, 6, 1, 7, 2], ODD_NAMES, strict=True)))


def ring():
    return nx.ring_of_cliques(40, 4), [list(range(first, first + 4)) for first in range(0, 160, 4)]


def axes(size=8):
    return FigureCanvasAgg(Figure((size, size), layout="constrained")).figure.add_subplot()


def dots(ax):
    """Return the points, as complex numbers, and the colours of the first scatter."""
    drawn = next(each for each in ax.collections if isinstance(each, PathCollection))
    return np.asarray(drawn.get_offsets()) @ (1, 1j), list(map(to_hex, drawn.get_facecolors()))


def labels(ax):
    return [text for text in ax.texts if not isinstance(text, Annotation)]


def caption(ax):
    return " ".join([text for text in ax.texts if isinstance(text, Annotation)][-1].get_text().split())


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]
