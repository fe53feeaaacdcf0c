"""The objectives that the optimiser can raise."""
