"""An answer as HTML. A file, a notebook and the service's page all show the output of these templates."""

from recommender.report.rendering import render_progress, render_report, stylesheet

__all__ = ["render_progress", "render_report", "stylesheet"]
