"""What a sequence remembers of the answer that it came from. It changes no prediction."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from ipt_engine.sequences.reasons import Reason


class Ground(NamedTuple):
    """What was found in `columns` that calls for `method`. A global step has no columns."""

    columns: tuple[str, ...]
    method: str
    text: str


class Decided(NamedTuple):
    """What `method` decides for `column`, such as the order of its levels."""

    column: str
    method: str
    value: dict[str, int]


@dataclass(frozen=True)
class Origin:
    """`scoring` names the metric. With `own_splits`, rows were split in a way that no column shows."""

    scoring: str | None = None
    own_splits: bool = False
    findings: tuple[Ground, ...] = ()
    decisions: tuple[Decided, ...] = ()

    @classmethod
    def of(
        cls, scoring: str, own_splits: bool, reasons: Iterable[Reason], decisions: Iterable[Decided] = ()
    ) -> Self:
        grounds = (Ground(each.columns, each.step.method, text) for each in reasons if (text := _found(each)))
        return cls(scoring, own_splits, tuple(grounds), tuple(decisions))

    def to_dict(self) -> dict[str, Any]:
        findings = [each._asdict() | {"columns": list(each.columns)} for each in self.findings]
        decisions = [each._asdict() for each in self.decisions]
        return vars(self) | {"findings": findings, "decisions": decisions}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        findings = (
            Ground(tuple(each["columns"]), each["method"], each["text"])
            for each in stored.get("findings", ())
        )
        decisions = (Decided(**each) for each in stored.get("decisions", ()))
        return cls(stored.get("scoring"), stored.get("own_splits", False), tuple(findings), tuple(decisions))


def _found(reason: Reason) -> str:
    """The finding, or else a search's measurement."""
    return reason.finding or ("" if reason.contribution is None else reason.remark)
