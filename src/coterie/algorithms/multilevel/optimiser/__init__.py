"""The one multilevel optimiser: local moving, refinement and contraction for any objective."""
