"""Rewrite the catalogue in docs/methods.md from the methods' declarations."""

from pathlib import Path

from ipt_engine.methods import Choice, Method, Parameter, all_methods
from ipt_engine.tables.kinds import EVERY_KIND

PAGE = Path(__file__).parents[1] / "docs" / "methods.md"
MARKER = "<!-- From here on the page is written by scripts/document_methods.py. -->"


def described(name: str, space: Parameter) -> str:
    if isinstance(space, Choice):
        return f"`{name}` {', '.join([f'**{space.default}**', *map(str, space.options[1:])])}"
    return f"`{name}` **{space.default:g}** ({space.low:g} to {space.high:g})"


def row(method: Method) -> str:
    kinds = "any column" if method.kinds == EVERY_KIND else ", ".join(sorted(method.kinds)) or "global"
    kinds = " and ".join(" or ".join(sorted(each)) for each in method.takes) or kinds
    traits = {
        "Changes rows.": method.changes_rows,
        "Cross-fitted.": method.cross_fitted,
        "Not tried for trees.": method.monotone,
        "Not readable.": not method.readable,
    }
    cells = (
        f"`{method.name}`",
        " ".join([method.summary, *(f"*{trait}*" for trait, holds in traits.items() if holds)]),
        kinds,
        method.stage.name.lower().replace("_", " "),
        "<br>".join(described(*each) for each in method.parameters.items()),
    )
    return f"| {' | '.join(cells)} |"


def catalogue() -> str:
    lines = []
    for family in sorted({method.family for method in all_methods()}):
        lines += ["", f"### {family.capitalize()}", ""]
        lines += ["| method | what it does | place | stage | parameters |", "| --- " * 5 + "|"]
        lines += [row(method) for method in all_methods() if method.family == family]
    return "\n".join(lines)


def page() -> str:
    introduction, _ = PAGE.read_text(encoding="utf-8").split(MARKER)
    return f"{introduction}{MARKER}\n{catalogue()}\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
