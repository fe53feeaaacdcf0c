"""The disk cache of compiled kernels.

Numba's own cache misses an edit to a callee in another file, and its shared index can pair a
signature with the wrong code when processes compile at once. Here each entry is one file, named
by a hash of everything that its code depends on.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys

import coterie
from coterie.core.progress import announce_once

_PACKAGE = Path(coterie.__file__).parent
_IMPORT = re.compile(r"^from (coterie[\w.]*) import", re.MULTILINE)
_FEEDS_KERNELS = re.compile(r"^(from coterie\.core\.jit |from numba|import numba|NO_ID =)", re.MULTILINE)


def cache_folder() -> Path:
    """Return where compiled kernels are kept: `COTERIE_CACHE_DIR`, or the user's cache."""
    root = os.environ.get("COTERIE_CACHE_DIR") or platformdirs.user_cache_dir("coterie")
    return Path(root) / coterie.__version__


@functools.cache
def _source(module: str) -> str:
    path = _PACKAGE.joinpath(*module.split(".")[1:]).with_suffix(".py")
    return path.read_text(encoding="utf-8") if path.is_file() else ""


@functools.cache
def _fingerprint(module: str) -> str:
    """Hash a module with the modules of compiled code that it imports, at any depth."""
    imports = _IMPORT.findall(_source(module))
    feeding = [_fingerprint(name) for name in imports if _FEEDS_KERNELS.search(_source(name))]
    return hashlib.sha256(repr((_source(module), feeding)).encode()).hexdigest()


def _tuple_modules(argument_types: Any) -> Iterator[str]:
    """Name the modules that define named tuple arguments, as these can bring their own code."""
    for argument in argument_types:
        if hasattr(argument, "instance_class"):
            yield argument.instance_class.__module__
            yield from _tuple_modules(argument)


class KernelCache(NullCache):
    """Loads and saves one kernel. Where the folder is read-only, each process compiles."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = function.__qualname__
        self._module = function.__module__
        _fingerprint(self._module)  # Now, while the file is still what was imported.

    def _path(self, signature: Any, codegen: Any) -> Path:
        sources = [_fingerprint(name) for name in (self._module, *_tuple_modules(signature))]
        toolchain = (sys.version, numba.__version__, codegen.magic_tuple(), numba.config.BOUNDSCHECK)
        key = repr((self._module, sources, [str(part) for part in signature], toolchain))
        return cache_folder() / f"{self._name}-{hashlib.sha256(key.encode()).hexdigest()[:32]}"

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            payload = pickle.loads(self._path(sig, target_context.codegen()).read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):
            announce_once("Compiling for this machine. This happens once, and takes some seconds.")
            return None
        rtsys.initialize(target_context)
        return CompileResult._rebuild(target_context, *payload)

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:  # It holds addresses of this process.
            return
        path = self._path(sig, cres.codegen)
        with contextlib.suppress(OSError):
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
                draft.write(serialize.dumps(cres._reduce()))
            os.replace(draft.name, path)
