"""The public name of `assess`. Its code is in `ensemble`, because it runs methods and this package cannot."""

from coterie.ensemble.assessment.assess import assess
from coterie.ensemble.assessment.verdict import Assessment

__all__ = ["Assessment", "assess"]
