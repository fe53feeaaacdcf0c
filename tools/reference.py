"""Write docs/reference from the registries and the packages' export lists."""

import inspect
import re
from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import griffe

import coterie
from coterie import algorithms, evaluation
from coterie.core.cdlib_gaps import GAPS
from coterie.evaluation.registry import Measure
from coterie.registry.methods import all_methods, method_behind

FOLDER = Path(__file__).parents[1] / "docs" / "reference"
MODULES = ["build", "evaluation", "ensemble", "benchmark", "viz", "readwrite", "datasets", "client", "utils"]


def main() -> None:
    pages = {
        "methods": _methods(),
        "measures": _measures(),
        "coterie": _module("coterie"),
        "missing": _missing(),
    }
    pages |= {name: _module(f"coterie.{name}") for name in MODULES}
    FOLDER.mkdir(exist_ok=True)
    for name, blocks in pages.items():
        (FOLDER / f"{name}.md").write_text("\n\n".join(blocks) + "\n", encoding="utf-8")


def _methods() -> Iterator[str]:
    methods = [method for method in all_methods() if method.built_in]
    yield "# Methods"
    yield "These are in alphabetical order. [All methods, by job](../methods.md) helps to choose one."
    for method in sorted(methods, key=lambda method: method.name.lower()):
        yield from _entry(f"## {method.name}", getattr(algorithms, method.name))


def _missing() -> Iterator[str]:
    yield "# CDlib's names that coterie lacks"
    yield "The nearest name does the same job, but it is not the same method."
    for package, gaps in GAPS.items():
        rows = [
            [", ".join(f"`{name}`" for name in names.split()), f"`{nearest}`"]
            for nearest, names in gaps.items()
        ]
        yield f"## {package}"
        yield _table(["CDlib's name", "Nearest"], rows)


def _measures() -> Iterator[str]:
    measures = evaluation.measures()
    yield "# Measures"
    yield "Each is a function of `coterie.evaluation`, and a method of every result."
    yield _table(
        ["Measure", "Defined on", "Traits"],
        ([_link(each.name), ", ".join(each.kinds), _traits(each)] for each in measures),
    )
    for measure in measures:
        yield from _entry(f"## {measure.name}", getattr(evaluation, measure.name))


def _module(name: str) -> Iterator[str]:
    module = import_module(name)
    yield f"# {name}"
    yield inspect.getdoc(module) or ""
    for export in sorted(module.__all__, key=str.lower):
        value = getattr(module, export)
        if (
            export.startswith("_")
            or not callable(value)
            or method_behind(value)
            or evaluation.measure_of(value)
        ):
            continue
        yield from _entry(f"## {export}", value)
        for member, definition in _members(value).items() if inspect.isclass(value) else ():
            if not member.startswith("_") and _is_documented_member(definition):
                yield from _entry(f"### {export}.{member}", getattr(value, member))


def _members(kind: type) -> dict[str, Any]:
    """Return a class's own members, and those of its parents that have no entry because they are private."""
    members = dict(vars(kind))
    for parent in kind.__bases__:
        if parent.__module__.startswith("coterie.results.") and parent.__name__ not in coterie.__all__:
            members |= {name: each for name, each in vars(parent).items() if name not in members}
    return members


def _is_documented_member(definition: Any) -> bool:
    module = type(definition).__module__  # The fields of a named tuple have a docstring that says nothing.
    return module in ("builtins", "functools") and hasattr(definition, "__get__") and bool(definition.__doc__)


def _entry(heading: str, value: Any) -> Iterator[str]:
    yield heading
    if callable(value) and not (inspect.isclass(value) and issubclass(value, Exception)):
        yield f"```py\n{_call(value)}\n```"
    for section in griffe.Docstring(inspect.getdoc(value) or "").parse("numpy", warnings=False):
        yield from _section(section)


def _call(function: Any) -> str:
    """Write a signature without its annotations, on several lines if it is long."""
    signature = inspect.signature(function)
    bare = [
        each.replace(annotation=each.empty) for each in signature.parameters.values() if each.name != "self"
    ]
    text = f"{function.__name__}{inspect.Signature(bare)}"
    return "\n    ".join(re.findall(r"\S.{0,84}(?:,(?= )|$)", text))


def _section(section: griffe.DocstringSection) -> Iterator[str]:
    kind = section.kind.value
    if kind != "text":
        yield f"**{section.title or kind.capitalize()}**"
    if kind in ("text", "admonition"):
        text = section.value if kind == "text" else section.value.description
        yield _prose(text)
    elif kind == "examples":
        for part, text in section.value:
            yield _prose(text) if part.value == "text" else f"```pycon\n{text}\n```"
    else:
        for item in section.value:
            term = getattr(item, "name", "") or item.annotation
            shown_type = f" ({item.annotation})" if kind == "parameters" and item.annotation else ""
            yield f"`{term}`{shown_type}\n:   {_prose(' '.join(item.description.split()))}"


def _prose(text: str) -> str:
    """Turn reStructuredText's citations into Markdown."""
    return re.sub(r"(\[\d+\])_", r"\1", re.sub(r"^\.\. (?=\[)", "\n", text, flags=re.MULTILINE))


def _traits(measure: Measure) -> str:
    direction = [f"{measure.better} is better"] if measure.better else []
    flags = [flag for flag in ("weighted", "signed") if getattr(measure, flag)]
    return ", ".join([measure.role, *direction, *flags])


def _link(name: str) -> str:
    return f"[`{name}`](#{name.lower()})"


def _table(header: list[str], rows: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


if __name__ == "__main__":
    main()
