"""The library's answers. They print as notes, and in a notebook as a report."""

from dataclasses import dataclass, field
from html import escape

from ipt_engine.tables.target import Task
from metadb.advice.proposals import Advice, AdvisedOutcome, Proposal
lazy from recommender.views.html.rendering import render_advice, render_search
lazy from recommender.views.terminal import as_text, search_view, suggestion_view, suggestions_view


class Suggestion(Proposal):
    def __str__(self) -> str:

        return as_text(suggestion_view(self))

    def _repr_html_(self) -> str:
        return f"<pre>{escape(str(self))}</pre>"


class _Reported:
    def to_html(self) -> str:
        raise NotImplementedError

    def _repr_html_(self) -> str:
        """The report is a whole page, so a frame keeps its styles out of the notebook's."""
        style = "width: 100%; height: 40em; border: 0; resize: vertical"
        return (
            f'<div><iframe title="Report" style="{style}" srcdoc="{escape(self.to_html())}"></iframe></div>'
        )


class Suggestions(list[Suggestion], _Reported):
    """The ranked list, best first. `findings` are facts about the columns, and `notices` are warnings."""

    def __init__(self, advice: Advice[Suggestion]) -> None:
        super().__init__(advice.proposals)
        self.advice, self.notices = advice, advice.notices
        self.task, self.findings = advice.question.task, advice.findings

    def __str__(self) -> str:

        return as_text(suggestions_view(self.advice))

    def to_html(self) -> str:

        return render_advice(self.advice)


@dataclass(frozen=True)
class SearchResult(AdvisedOutcome, _Reported):
    """A search's outcome, with the table's `findings` and the `advice` that a warm one started from."""

    advice: Advice[Suggestion] | None = field(default=None, repr=False)

    @property
    def task(self) -> Task:
        return self.question.task

    def __str__(self) -> str:

        return as_text(search_view(self))

    def to_html(self) -> str:

        return render_search(self)
