"""Findings as lines to read: the gravest first, and like ones together."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from ipt_engine.evidence.findings import Finding
from ipt_engine.messages.phrases import counted
from ipt_engine.sequences.reasons import Reason
from ipt_engine.sequences.sequence import Sequence
from recommender.views.column_groups import some_names

# What no step can mend comes first, and what needs no action last.
_RANKS = {"leak": -4, "drift": -3, "redundant": -2, "cleaning": -1, "uninformative": 1}
_MOST_OF_A_KIND = 3
_NAMES_SHOWN = 6


class Remark(NamedTuple):
    about: str
    text: str


def remarks(
    findings: Iterable[Finding], sequence: Sequence, reasons: Iterable[Reason], in_full: bool = False
) -> list[Remark]:
    """The findings that are not already shown as the reason for a step, or as a column that is left out."""
    inputs = {each.name: each.inputs for each in sequence.derived}
    told: dict[str | None, list[str]] = defaultdict(list)
    for reason in reasons:
        for column in (name for each in reason.columns for name in inputs.get(each, (each,))):
            told[column].append(reason.text)
        if not reason.columns:
            told[None].append(reason.text)
    used = {sequence.schema.target, *sequence.kinds}

    def shown(finding: Finding) -> bool:
        if finding.kind == "cleaning" and finding.columns and used.isdisjoint(finding.columns):
            return True
        return any(finding.text in text for column in (None, *finding.columns) for text in told[column])

    return grouped((each for each in findings if not shown(each)), in_full)


def grouped(findings: Iterable[Finding], in_full: bool = False) -> list[Remark]:
    """Columns with the same finding share a line. Unless `in_full`, so do the later ones of a common kind."""
    kinds: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for each in sorted(findings, key=lambda each: _RANKS.get(each.kind, 0)):
        kinds[each.kind][each.text] += each.columns
    lines = []
    for kind, texts in kinds.items():
        shown, rest = list(texts.items()), list[str]()
        if kind == "uninformative" and len(shown) > 1 and not in_full:
            shown = [
                (
                    "Each adds nothing measurable to the other columns.",
                    [name for _, names in shown for name in names],
                )
            ]
        elif kind != "leak" and len(shown) > _MOST_OF_A_KIND + 1 and not in_full:
            shown, rest = (
                shown[:_MOST_OF_A_KIND],
                [name for _, names in shown[_MOST_OF_A_KIND:] for name in names],
            )
        lines += [Remark(_about(names, in_full), text) for text, names in shown]
        if rest:
            more = counted(len(texts) - len(shown), "more finding")
            lines.append(Remark(_about(rest, in_full), f"{more} of that kind ({kind})."))
    return lines


def _about(columns: list[str], in_full: bool) -> str:
    names = tuple(dict.fromkeys(columns))
    return some_names(names, len(names) if in_full else _NAMES_SHOWN) or "(whole table)"
