"""Checks on where a command is to write, made before it does the work."""

import os
from pathlib import Path

from coterie.core.errors import InputError


def check_output(output: str, *inputs: str) -> None:
    """Refuse an output whose folder is missing, or that would replace one of the inputs."""
    path = Path(output).expanduser()
    if output == "-":
        return
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"Cannot write {output!r}; name a file in a folder that exists.")
    for given in (os.path.expanduser(each) for each in inputs):
        if os.path.isfile(path) and os.path.isfile(given) and path.samefile(given):
            raise InputError(f"Writing {output!r} would replace the input; choose another name.")
