"""The `coterie` command."""

import atexit
import gc
import io
import os
import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated, NoReturn

import typer

import coterie
from coterie.cli import commands
from coterie.cli.flags import CommandWithoutRepeats, with_groups_spread
from coterie.cli.memory_guard import start_memory_guard
from coterie.cli.messages import advice_of, say, usage_advice
from coterie.core.errors import InputError, suggest

_FAILED, _MISUSED, _INTERRUPTED = 1, 2, 130
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run a command and exit. What goes wrong outside coterie's own code becomes one sentence."""
    if arguments is None:
        # The process is ours. Searching the libraries for garbage would be a quarter of a short run.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)
        if "serve" not in sys.argv[1:2]:  # The server limits each of its jobs itself.
            start_memory_guard()
        if isinstance(raw := getattr(sys.stdout, "buffer", None), io.RawIOBase):
            # Under PYTHONUNBUFFERED, text that is written only in part would raise no error.
            sys.stdout = io.TextIOWrapper(io.BufferedWriter(raw), sys.stdout.encoding, line_buffering=True)
    arguments = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    try:
        status = _application(arguments)(arguments, prog_name="coterie", standalone_mode=False)
        sys.stdout.flush()
    except typer.TyperException as error:
        say(f"coterie: {usage_advice(error)}")
        status = _MISUSED
    except BrokenPipeError:  # The reader has what it wants, as `head` does, so nothing is said.
        status = _FAILED
    except (InputError, OSError) as error:
        say(f"coterie: {advice_of(error)}")
        status = _FAILED
    except MemoryError:
        say("coterie: There is not enough memory; use a smaller graph or a larger machine.")
        status = _FAILED
    except KeyboardInterrupt:
        status = _INTERRUPTED
    if status == _INTERRUPTED:
        say("coterie: Interrupted.")
    try:
        sys.stdout.flush()
    except OSError:  # That has been dealt with, and Python would report it again on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(status or 0)


def _application(arguments: list[str]) -> typer.Typer:
    """Build an application with the command that is asked for, or with all of them for the help."""
    modules = {found.name.replace("_", "-"): found.name for found in pkgutil.iter_modules(commands.__path__)}
    if arguments[0] not in modules and not arguments[0].startswith("-"):
        raise InputError(f"There is no command {arguments[0]!r}; {suggest(arguments[0], modules)}")
    application = typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    application.callback()(_root)
    asked = next(filter(modules.__contains__, arguments), None)
    for name in [asked] if asked else modules:
        command = getattr(import_module(f"{commands.__name__}.{modules[name]}"), modules[name])
        runnable = with_groups_spread(command, arguments) if asked else lambda: None
        application.command(name, cls=CommandWithoutRepeats, help=command.__doc__)(runnable)
    return application


def _print_version(asked: bool) -> None:
    if asked:
        print(f"coterie {coterie.__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Find, evaluate, compare and draw communities in networks."""
