"""An answer as one web page."""

from recommender.views.html.rendering import render_report

__all__ = ["render_report"]
