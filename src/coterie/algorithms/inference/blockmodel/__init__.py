"""The microcanonical stochastic block model: its description length, and the search for a short one."""
