"""A sequence on offer, before its size and cost are known."""

from typing import NamedTuple

from ipt_engine.sequences.genes import genes
from ipt_engine.sequences.reasons import Reason
from ipt_engine.sequences.sequence import Sequence

PINNED = "Pinned, as asked."
# The names of the readable suggestions, which say how they differ.
ALL_CHANGES = "all changes"
MAIN_CHANGES = "main changes"
DEFAULT = "default"
ONLY_PINNED = "pinned steps only"
_MOST_NAMED = 3


class Offer(NamedTuple):
    name: str
    sequence: Sequence
    gain: float
    likely: tuple[float, float]
    reasons: tuple[Reason, ...]
    skill: float | None = None
    skill_range: tuple[float, float] | None = None


def title(sequence: Sequence) -> str:
    methods = list(dict.fromkeys(gene.step.method.replace("_", " ") for gene in genes(sequence)))
    if len(methods) > _MOST_NAMED + 1:
        methods[_MOST_NAMED:] = [f"{len(methods) - _MOST_NAMED} more"]
    return " + ".join(methods)


def pinned_reasons(start: Sequence) -> tuple[Reason, ...]:
    return tuple(
        Reason(tuple(filter(None, gene.columns)), gene.step, f"{gene.step.declaration.summary} {PINNED}")
        for gene in genes(start)
    )
