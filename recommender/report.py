"""An answer as one web page."""

from recommender.results import SearchResult, Suggestions


def render_report(answer: Suggestions | SearchResult) -> str:
    """A whole HTML document with no script, which loads nothing and styles nothing outside itself."""
    return answer.to_html()
