"""The lines of an answer: a finding, the steps that it calls for and their worth. Like ones fold into one."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from ipt_engine.methods import Stage
from ipt_engine.methods.step import Steps
from ipt_engine.sequences.reasons import Reason, Worth
from ipt_engine.sequences.sequence import Sequence
from recommender.views.error_shares import LEAST_SHARE, NO_CLEAR_GAIN, percent
from recommender.views.step_words import in_words, with_multiplier

# More lines than this of one kind fold into one. Up to as many stay apart, if each is worth this share.
_MOST_ALIKE, _STANDS_OUT = 3, 0.02


class Action(NamedTuple):
    """`columns` are those that have the step, and are none for a global one."""

    method: str
    words: str
    columns: tuple[str, ...]


@dataclass(frozen=True)
class Line:
    """`columns` are what it is about, and `kind` is that of the `finding`. It may have no `steps`.

    A folded line has the finding of the first of its `members`.
    """

    columns: tuple[str, ...]
    kind: str
    finding: str
    steps: Steps = ()
    remark: str = ""
    worths: frozenset[Worth] = frozenset()
    members: tuple[Line, ...] = ()

    @property
    def worth(self) -> float:
        return sum(each.share for each in self.worths)

    @property
    def actions(self) -> list[Action]:
        alike = zip(*(each.steps for each in self.members or [self]), strict=True)
        columns = () if self.is_of_target else self.columns
        return [Action(steps[0].method, with_multiplier(steps), columns) for steps in alike]

    @property
    def is_of_target(self) -> bool:
        return self.kind == "target" or any(step.declaration.stage is Stage.TARGET for step in self.steps)

    @property
    def why(self) -> str:
        """The finding, or failing that whatever else is known of the steps."""
        first = (self.members or [self])[0].columns
        finding = self.finding
        if len(first) == 1 and finding.startswith(f"{first[0]} tells "):
            # A derived column's name is already beside it.
            finding = f"Tells {finding.removeprefix(f'{first[0]} tells ')}"
        if len({each.finding for each in self.members}) > 1:
            return f"{finding} (That is for {' and '.join(map(repr, first))}.)"
        return finding or self.remark or " ".join(step.declaration.summary for step in self.steps)


class Row(NamedTuple):
    """The lines about the same `columns`, each with its worth in words."""

    columns: tuple[str, ...]
    lines: tuple[tuple[Line, str], ...]


def step_lines(sequence: Sequence, reasons: Iterable[Reason], kinds: Mapping[str, str]) -> list[Line]:
    """A line for each column's steps that were weighed together. `kinds` are by the text of a finding."""
    given = {(column, each.step): each for each in reasons for column in each.columns or (None,)}
    places = {key: place for place, key in enumerate(given)}
    together: dict[tuple[str | None, Hashable], list[Reason]] = defaultdict(list)
    for column, step in sorted(sequence, key=lambda key: places.get(key, len(places))):
        reason = given.get((column, step)) or Reason((), step, "")
        alone = reason.contribution is not None or (column is None and reason.finding)
        column = sequence.schema.target if step.declaration.stage is Stage.TARGET else column
        together[column, reason.worth or (step.method if alone else None)].append(reason)
    return [
        Line(
            () if column is None else (column,),
            next((kinds[each.finding] for each in reversed(its) if each.finding in kinds), ""),
            _joined(each.finding for each in its),
            tuple({in_words(each.step): each.step for each in its}.values()),
            _joined(each.remark for each in its),
            frozenset(each.worth for each in its if each.worth),
        )
        for (column, _), its in together.items()
    ]


def _joined(texts: Iterable[str]) -> str:
    return " ".join(filter(None, dict.fromkeys(texts)))


def folded(lines: Iterable[Line], in_full: bool = False, adds_up: bool = True) -> list[Line]:
    """Columns with the same finding and steps share a line. Unless `in_full`, so do many of one kind.

    Worths that do not add up, as those of a search, are never merged.
    """
    lines = sorted(lines, key=lambda line: -line.worth)
    joint = _joint(lines)
    kinds: dict[Hashable, list[Line]] = defaultdict(list)
    for line in lines:
        words = tuple((step.method, in_words(step)) for step in line.steps)
        kinds[bool(line.columns), line.kind, words, adds_up or line.worths].append(line)
    kept: list[Line] = []
    for alike in kinds.values():
        groups: dict[Hashable, list[Line]] = defaultdict(list)
        first = [each for each in alike if each.worth >= _STANDS_OUT and joint.isdisjoint(each.worths)]
        first = first[:_MOST_ALIKE]
        for line in alike:
            apart = in_full or line in first or len(alike) - len(first) <= _MOST_ALIKE
            groups[(line.finding, line.remark) if apart else bool(line.finding)].append(line)
        kept += map(_merged, groups.values())
    return kept


def _merged(lines: list[Line]) -> Line:
    if len(lines) == 1:
        return lines[0]
    return replace(
        lines[0],
        columns=tuple(dict.fromkeys(name for line in lines for name in line.columns)),
        worths=frozenset(worth for line in lines for worth in line.worths),
        members=tuple(lines),
    )


def _joint(lines: Iterable[Line]) -> set[Worth]:
    """The worths that several lines share."""
    seen, again = set[Worth](), set[Worth]()
    for line in lines:
        again |= seen & line.worths
        seen |= line.worths
    return again


def _said_once(lines: list[Line]) -> Iterator[Line]:
    """A finding that calls for two steps of one column stands beside the first."""
    said = set()
    for line in lines:
        yield replace(line, finding="") if line.finding in said else line
        said.add(line.finding)


def rows(lines: list[Line]) -> list[Row]:
    """The most valuable first. Lines that share a worth follow one another, under one figure."""
    joint = _joint(lines)
    blocks: list[list[Line]] = []
    for line in (line for line in lines if line.worths & joint):
        linked = [block for block in blocks if any(line.worths & each.worths for each in block)]
        blocks = [block for block in blocks if block not in linked]
        blocks.append([*(each for block in linked for each in block), line])
    ranked = []
    for block in blocks:
        worth = sum(each.share for each in {worth for line in block for worth in line.worths})
        figures = [f"{_figure(worth)} jointly" if worth else NO_CLEAR_GAIN, *["with the above"] * len(block)]
        ranked.append(
            (worth, [Row(its.columns, ((its, said),)) for its, said in zip(block, figures, strict=False)])
        )
    by_column: dict[tuple[str, ...], list[Line]] = defaultdict(list)
    for line in sorted((line for line in lines if not line.worths & joint), key=lambda line: -line.worth):
        by_column[line.columns].append(line)
    for columns, its in by_column.items():
        told = tuple((line, _figure(line.worth) if line.worths else "") for line in _said_once(its))
        ranked.append((sum(line.worth for line in its), [Row(columns, told)]))
    return [row for _, its in sorted(ranked, key=lambda pair: -pair[0]) for row in its]


def _figure(share: float) -> str:
    return percent(share) if share >= LEAST_SHARE else "under 1%" if share > 0 else NO_CLEAR_GAIN
