"""One module a command: `warm_up.py` has the Typer function `warm_up`, which is `coterie warm-up`.

`coterie --help` imports them all, so each imports NumPy and what builds on it only when it runs.
"""
