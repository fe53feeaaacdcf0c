from .parameters import BoolParameter as BoolParameter
from .parameters import CategoricalParameter as CategoricalParameter
from .parameters import Parameter as Parameter
