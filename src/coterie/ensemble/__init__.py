"""Many runs of a method: searches over parameters, and answers that combine runs."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
