"""The answers that the library, the command line and the service all give."""

from dataclasses import dataclass, field
from html import escape

from ipt_engine.search.outcome import Evaluation
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import Table
from metadb.advice.proposals import Placement, Proposal, Reason


@dataclass(frozen=True)
class Question:
    """What was asked. `family` is the classifier family whose knowledge served `model`."""

    table: Table = field(repr=False)
    model: str
    family: str
    scoring: str


@dataclass(frozen=True)
class Suggestion(Proposal):
    """A proposal that prints as a table."""

    def __str__(self) -> str:
        from recommender.views.terminal import as_text, suggestion_view

        return as_text(suggestion_view(self))

    def _repr_html_(self) -> str:
        return f"<pre>{escape(str(self))}</pre>"


class Suggestions(list[Suggestion]):
    """The ranked list, best first, with what applies to all of it. A search starts from `seeds`."""

    def __init__(
        self,
        ranked: list[Suggestion],
        question: Question,
        notices: tuple[str, ...],
        placements: tuple[Placement, ...],
        clusters: tuple[tuple[int, ...], ...],
        seeds: tuple[Sequence, ...],
    ) -> None:
        super().__init__(ranked)
        self.question = question
        self.notices = notices
        self.placements = placements
        self.clusters = clusters
        self.seeds = seeds

    def __str__(self) -> str:
        from recommender.views.terminal import as_text, suggestions_view

        return as_text(suggestions_view(self))

    def _repr_html_(self) -> str:
        return _framed_report(self)


@dataclass(frozen=True)
class SearchResult:
    """`score` is what to expect on new rows, and `baseline_score` the default's on the same splits.

    Both are None if not even the default could be measured in time. `evaluations` counts distinct
    candidates fitted. `suggestions` are those that a warm search started from. `split_as_asked`
    says that the user gave groups or splits.
    """

    question: Question
    sequence: Sequence
    score: float | None
    baseline_score: float | None
    gain_error: float | None
    reasons: tuple[Reason, ...]
    width: int
    history: tuple[Evaluation, ...] = field(repr=False)
    evaluations: int
    seconds: float
    interrupted: bool
    notices: tuple[str, ...]
    suggestions: Suggestions | None = field(default=None, repr=False)
    split_as_asked: bool = field(default=False, repr=False)

    @property
    def measured(self) -> bool:
        return self.score is not None

    @property
    def gain(self) -> float | None:
        return None if self.score is None or self.baseline_score is None else self.score - self.baseline_score

    def __str__(self) -> str:
        from recommender.views.terminal import as_text, search_view

        return as_text(search_view(self))

    def _repr_html_(self) -> str:
        return _framed_report(self)


def _framed_report(answer: Suggestions | SearchResult) -> str:
    """The report is a whole page, so a frame keeps its styles out of the notebook's."""
    from recommender.report import render_report

    style = "width: 100%; height: 40em; border: 0; resize: vertical"
    page = escape(render_report(answer))
    return f'<div><iframe title="Report" style="{style}" srcdoc="{page}"></iframe></div>'
