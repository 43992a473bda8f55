"""Column names: cleaning them, and finding the column that is meant."""

from collections.abc import Iterable
from typing import Any

from ipt_engine.messages.errors import unknown
from ipt_engine.messages.phrases import listed
from ipt_engine.reading.cells import plain_spelling


def clean_names(labels: Iterable[Any]) -> list[str]:
    """Distinct strings without stray spaces. A second `a` becomes `a.1`, and a blank its position."""
    names = [plain_spelling(label) or str(position) for position, label in enumerate(labels)]
    taken = set(names)
    if len(taken) < len(names):
        repeats: dict[str, int] = {}
        for position, name in enumerate(list(names)):
            while name in repeats and names[position] in taken:
                repeats[name] += 1
                names[position] = f"{name}.{repeats[name]}"
            repeats.setdefault(name, 0)
            taken.add(names[position])
    return names


def name_key(name: object) -> str:
    """What "customer_id" and "Customer ID" have in common."""
    return plain_spelling(name).casefold().replace("_", " ")


def locate(labels: list[Any], wanted: list[str], names: list[str]) -> list[int]:
    """Where the `wanted` columns are among `labels`, whatever their case. `names` are all known columns."""
    if labels == wanted:
        return list(range(len(wanted)))
    exact = {label: position for position, label in enumerate(clean_names(labels))}
    folded = {label.casefold(): exact[label] for label in sorted(exact.keys() - set(names))}
    positions = [exact.get(name, folded.get(name.casefold(), -1)) for name in wanted]
    if absent := [name for name, position in zip(wanted, positions, strict=True) if position < 0]:
        raise ValueError(f"The table lacks the column {listed(absent)}.")
    return positions


def find_column(name: object, names: list[str], what: str = "column") -> str:
    """The column that the user means, whatever the case and spaces."""
    wanted = plain_spelling(name)
    matches = [wanted] if wanted in names else [n for n in names if n.casefold() == wanted.casefold()]
    if len(matches) != 1:
        raise unknown(what, name, names)
    return matches[0]
