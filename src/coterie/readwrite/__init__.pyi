from .graphs import read_graph as read_graph
from .source import size_limit as size_limit
