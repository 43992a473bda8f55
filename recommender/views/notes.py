"""One sequence as a colleague's notes, which the terminal and the report both lay out."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from ipt_engine.evidence.findings import Finding
from ipt_engine.evidence.findings.figures import joined
from ipt_engine.messages.phrases import counted, listed
from ipt_engine.sequences.reasons import Reason, Worth
from ipt_engine.sequences.sequence import Sequence
from recommender.views.column_groups import carried
from recommender.views.error_shares import default_error
from recommender.views.headlines import is_clear
from recommender.views.lines import Line, Row, folded, rows, step_lines
lazy from metadb.advice.proposals import AdvisedOutcome, Proposal

# Of the findings that explain no step, those that no step can mend come first.
_RANKS = {"leak": -4, "drift": -3, "sentinel": -2, "redundant": -1, "cleaning": 1, "uninformative": 2}
# More columns that add nothing are only counted.
_MOST_IDLE = 5
_SAMPLED = re.compile(r"In (a sample of \S+ rows)")


@dataclass(frozen=True)
class Notes:
    """`rows` have steps. `leaks`, `cleaning` and `others` are the findings that explain none.

    `sound` columns need only the default, and the `idle` ones among them add nothing, as far as the rows
    in `idle_in` show if those are not all.
    """

    rows: list[Row]
    leaks: list[Line]
    cleaning: list[Line]
    others: list[Line]
    sound: tuple[str, ...]
    idle: tuple[str, ...]
    idle_in: str = ""

    @property
    def has_worths(self) -> bool:
        return any(worth for row in self.rows for _, worth in row.lines)

    def sound_line(self, most: int) -> str:
        """It names no more than `most` columns."""
        count = counted(len(self.sound), "other column" if self.rows or self.leaks else "column")
        line = f"{count} {'needs' if len(self.sound) == 1 else 'need'} only the default: "
        line += f"{names(self.sound, most)}."
        nothing = f"nothing measurable in {self.idle_in}." if self.idle_in else "nothing measurable."
        if len(self.idle) == len(self.sound):
            return f"{line} {'It adds' if len(self.idle) == 1 else 'They add'} {nothing}"
        idle = joined(self.idle) if len(self.idle) <= _MOST_IDLE else f"{len(self.idle):,}"
        verb = "adds" if len(self.idle) == 1 else "add"
        return f"{line} Of those, {idle} {verb} {nothing}" if idle else line

    def cleaning_line(self, most: int) -> str:
        """It tells no more than `most` findings."""
        parts = [f"{names(line.columns, 3)}: {_clause(line.finding)}" for line in self.cleaning[:most]]
        if rest := [name for line in self.cleaning[most:] for name in line.columns]:
            parts.append(f"more in {names(rest, 3)}")
        return f"Cleaning of {'; '.join(parts)}."


def names(columns: Iterable[str], most: int = 12) -> str:
    """One more name takes no more room than saying that there is one more."""
    columns = tuple(columns)
    return listed(columns, most + (len(columns) == most + 1), quoted=False)


def suggestion_notes(suggestion: Proposal, findings: Iterable[Finding] = (), in_full: bool = False) -> Notes:
    """Where the whole is within the noise, so are its parts, and they get no figures."""
    reasons = suggestion.reasons
    if not is_clear(suggestion):
        reasons = tuple(replace(each, worth=None) for each in reasons)
    return _notes(suggestion.sequence, reasons, tuple(findings), in_full, adds_up=True)


def search_notes(result: AdvisedOutcome, in_full: bool = False) -> Notes:
    """A step's worth is what the score loses without it. One that was suggested keeps its finding."""
    measured = result.comparison or result
    error = default_error(measured.baseline_score, result.question.scoring.name)
    suggested = {
        (each.columns, each.step.method): each.finding
        for proposal in reversed(result.advice.proposals if result.advice else ())
        for each in proposal.reasons
        if each.finding
    }
    reasons = []
    for part, reason in enumerate(result.reasons):
        worth = None
        if error and (lost := reason.contribution) is not None:
            worth = Worth(lost / error if lost > (reason.contribution_error or 0) else 0.0, part)
        for name in reason.columns or (None,):
            columns = () if name is None else (name,)
            finding = reason.finding or suggested.get((columns, reason.step.method), "")
            text = f"{finding} {reason.step.declaration.summary} {reason.remark}"
            reasons.append(replace(reason, columns=columns, text=text, worth=worth))
    return _notes(result.sequence, reasons, result.findings, in_full, adds_up=False)


def finding_lines(findings: Iterable[Finding], in_full: bool) -> list[Line]:
    """The gravest first. Every leak is told."""
    ranked = sorted(findings, key=lambda each: _RANKS.get(each.kind, 0))
    lines = [Line(each.columns, each.kind, each.text) for each in ranked]
    leaks = [line for line in lines if line.kind == "leak"]
    return folded(leaks, in_full=True) + folded(lines[len(leaks) :], in_full)


def _notes(
    sequence: Sequence, reasons: Iterable[Reason], findings: tuple[Finding, ...], in_full: bool, adds_up: bool
) -> Notes:
    lines = step_lines(sequence, reasons, {each.text: each.kind for each in findings})
    inputs = {each.name: each.inputs for each in sequence.derived}
    told: dict[str | None, str] = defaultdict(str)
    for line in lines:
        for column in [name for each in line.columns for name in inputs.get(each, (each,))] or (None,):
            told[column] += line.finding
    left: dict[str, list[Finding]] = defaultdict(list)
    for each in findings:
        # The notices name the columns that were left out in reading, and the clocks.
        noticed = each.kind == "cleaning" and sequence.kinds.keys().isdisjoint(each.columns)
        noticed |= each.kind == "drift" and each.columns[0] in sequence.schema.clocks
        if not noticed and not any(each.text in told.get(column, "") for column in (None, *each.columns)):
            left[each.kind].append(each)
    leaks, cleaning = left.pop("leak", []), left.pop("cleaning", [])
    sampled = (_SAMPLED.match(each.text) for each in left["uninformative"])
    idle_in = next((found[1] for found in sampled if found), "")
    idle = set() if in_full else {name for each in left.pop("uninformative", []) for name in each.columns}
    plain = carried(sequence.plan().branches) - {name for line in lines for name in line.columns}
    plain -= {name for each in leaks for name in each.columns}
    sound = tuple(name for name in sequence.kinds if name in plain)
    return Notes(
        rows(folded(lines, in_full, adds_up)),
        finding_lines(leaks, in_full=True),
        finding_lines(cleaning, in_full=True),
        finding_lines((each for its in left.values() for each in its), in_full),
        sound,
        tuple(name for name in sound if name in idle and name not in told),
        idle_in,
    )


def _clause(sentence: str) -> str:
    return sentence[0].lower() + sentence[1:].removesuffix(".")
