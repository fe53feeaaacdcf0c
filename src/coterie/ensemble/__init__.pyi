from .parameters import BoolParameter as BoolParameter
from .parameters import CategoricalParameter as CategoricalParameter
from .parameters import Parameter as Parameter
from .search import grid_execution as grid_execution
from .search import grid_search as grid_search
from .search import pool as pool
from .search import pool_grid_filter as pool_grid_filter
from .search import random_search as random_search
