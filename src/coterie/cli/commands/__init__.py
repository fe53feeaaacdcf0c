"""One module a command: `warm_up.py` has the Typer function `warm_up`, which is `coterie warm-up`.

A module whose flags depend on the command line has `tailored(arguments)`, which returns the function.
"""
