"""Pictures of communities and of their scores, and a report in one HTML file."""

import lazy_loader

from coterie.core.cdlib_gaps import explaining_gaps

_look_up, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__getattr__ = explaining_gaps(__name__, _look_up)
