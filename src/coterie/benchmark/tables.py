"""A table of ranks for a paper. Names stay text in each markup."""

import re
from collections.abc import Callable
from typing import NamedTuple

_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # After the end of a row, a bracket or a star would be read as its option.
    "*": "{*}",
}
# An underscore inside a word is no markup.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")


class Markup(NamedTuple):
    """How to escape a line of text, set a formula, and lay out rows, the header first, with a caption."""

    escape: Callable[[str], str]
    formula: str
    lay_out: Callable[[list[list[str]], str], list[str]]

    def text(self, text: str) -> str:
        return self.escape("".join(character if character.isprintable() else " " for character in text))

    def p_value(self, value: float | None) -> str:
        return "" if value is None else self.formula.format("< 0.001" if value < 0.001 else f"{value:.3f}")


def _markdown_table(cells: list[list[str]], caption: str) -> list[str]:
    header, *rows = cells
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    rule = ["-" * widths[0], *(":".rjust(width, "-") for width in widths[1:])]
    lines = [
        f"| {' | '.join([name.ljust(widths[0]), *map(str.rjust, others, widths[1:])])} |"
        for name, *others in (header, rule, *rows)
    ]
    return [*lines, "", caption]


def _latex_table(cells: list[list[str]], caption: str) -> list[str]:
    header, *rows = (" & ".join(row) + r" \\" for row in cells)
    opening = [r"\begin{table}", r"\centering", rf"\caption{{{caption}}}", r"\begin{tabular}{lrrrrrr}"]
    return [*opening, r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}", r"\end{table}"]


MARKDOWN = Markup(lambda text: _MARKDOWN.sub(r"\\\g<0>", text), "{}", _markdown_table)
LATEX = Markup(lambda text: text.translate(str.maketrans(_LATEX)), "${}$", _latex_table)
