"""A script's lines at the formatter's width: filled lists, comments and indents."""

import textwrap
from collections.abc import Sequence

# The length of a line, as ruff formats by default.
WIDTH = 88
_SKIP = "  # fmt: skip"


def filled(opening: str, items: list[str], closing: str) -> str:
    """A statement whose items fill their lines, where the formatter would give each a line of its own."""
    if len(whole := f"{opening}{', '.join(items)}{closing}") <= WIDTH:
        return whole
    # They line up after the bracket, unless a plain indent spares a line.
    margins = len(opening), len(opening) - len(opening.lstrip()) + 4
    lines = min((_wrapped(opening, items, closing, " " * each) for each in margins), key=len)
    return "\n".join(lines)


def _wrapped(opening: str, items: list[str], closing: str, margin: str) -> list[str]:
    lines = [opening + items[0]]
    for position, item in enumerate(items[1:], 2):
        ending = len(closing + _SKIP) if position == len(items) else 1
        if len(lines[-1]) + len(item) + 2 + ending <= WIDTH:
            lines[-1] += f", {item}"
        else:
            lines[-1:] = [f"{lines[-1]},", margin + item]
    return [*lines[:-1], lines[-1] + closing + _SKIP]


def comment(text: str, depth: int = 1) -> list[str]:
    """Lines for the body of a function, or `depth` levels in. No character of the text can end one."""
    text = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
    wrapped = textwrap.wrap(
        text, WIDTH - 4 * depth - 2, max_lines=2, placeholder=" …", break_on_hyphens=False
    )
    return [f"# {line}" for line in wrapped]


def indented(lines: Sequence[str]) -> list[str]:
    return [f"    {line}" for line in lines]
