"""Score a clustering on its graph, compare two, and rank many. `catalog()` lists the measures."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
