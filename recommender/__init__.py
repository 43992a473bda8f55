"""Preprocessing suggestions for a table, a target and a classifier."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ipt_engine.export import export_script
    from ipt_engine.messages.errors import InputError
    from ipt_engine.methods.step import Step
    from ipt_engine.sequences.sequence import Sequence
    from ipt_engine.tables import Limits, ReadOptions, make_table, read_table
    from recommender.estimator import AutoPreprocessor
    from recommender.results import SearchResult, Suggestion, Suggestions
    from recommender.searching import search
    from recommender.suggesting import suggest

# Loaded on first use, so that `ipt --help` does not wait for pandas and scikit-learn.
_HOMES = {
    "AutoPreprocessor": "recommender.estimator",
    "InputError": "ipt_engine.messages.errors",
    "Limits": "ipt_engine.tables",
    "ReadOptions": "ipt_engine.tables",
    "SearchResult": "recommender.results",
    "Sequence": "ipt_engine.sequences.sequence",
    "Step": "ipt_engine.methods.step",
    "Suggestion": "recommender.results",
    "Suggestions": "recommender.results",
    "export_script": "ipt_engine.export",
    "make_table": "ipt_engine.tables",
    "read_table": "ipt_engine.tables",
    "search": "recommender.searching",
    "suggest": "recommender.suggesting",
}
__all__ = [
    "AutoPreprocessor",
    "InputError",
    "Limits",
    "ReadOptions",
    "SearchResult",
    "Sequence",
    "Step",
    "Suggestion",
    "Suggestions",
    "export_script",
    "make_table",
    "read_table",
    "search",
    "suggest",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
