from . import algorithms as algorithms
from . import benchmark as benchmark
from . import ensemble as ensemble
from . import evaluation as evaluation
from . import readwrite as readwrite
from . import viz as viz
from .core.clustering import Clustering as Clustering
from .core.clustering import NodeClustering as NodeClustering
from .core.coerce import as_clustering as as_clustering
from .core.convert import as_graph as as_graph
from .core.edge_clustering import EdgeClustering as EdgeClustering
from .core.errors import InputError as InputError
from .core.fuzzy_clustering import FuzzyNodeClustering as FuzzyNodeClustering
from .core.graph import Graph as Graph
from .core.registry import algorithm as algorithm
from .core.registry import catalog as catalog
from .core.seeds import fixed_seed as fixed_seed
from .core.seeds import get_seed as get_seed
from .core.seeds import reset_seed as reset_seed
from .core.seeds import seed as seed
from .readwrite.graphs import read_graph as read_graph

__version__: str
from . import datasets as datasets
