"""Find, evaluate, compare and draw communities in networks."""

import coterie.runtime.forks  # noqa: F401 (It must hear of forks from the start.)
from coterie.core.exports import export_lazily

__getattr__, __dir__, __all__ = export_lazily(__name__)
__version__ = "0.4.0"
