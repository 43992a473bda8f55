"""Preprocessing suggestions for a table, a target and a model."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ipt_engine.export import export_script as export_script
    from ipt_engine.messages.errors import InputError as InputError
    from ipt_engine.methods.step import Step as Step
    from ipt_engine.pipeline.derived import Derived as Derived
    from ipt_engine.pipeline.lineage import feature_inputs as feature_inputs
    from ipt_engine.sequences.sequence import Sequence as Sequence
    from ipt_engine.tables import Limits as Limits
    from ipt_engine.tables import ReadOptions as ReadOptions
    from ipt_engine.tables import make_table as make_table
    from ipt_engine.tables import read_table as read_table
    from recommender.estimator import AutoPreprocessor as AutoPreprocessor
    from recommender.results import SearchResult as SearchResult
    from recommender.results import Suggestion as Suggestion
    from recommender.results import Suggestions as Suggestions
    from recommender.searching import search as search
    from recommender.suggesting import suggest as suggest

# Loaded on first use, so that `ipt --help` does not wait for pandas and scikit-learn.
_HOMES = {
    "export_script": "ipt_engine.export",
    "InputError": "ipt_engine.messages.errors",
    "Step": "ipt_engine.methods.step",
    "Derived": "ipt_engine.pipeline.derived",
    "feature_inputs": "ipt_engine.pipeline.lineage",
    "Sequence": "ipt_engine.sequences.sequence",
    **dict.fromkeys(["Limits", "ReadOptions", "make_table", "read_table"], "ipt_engine.tables"),
    "AutoPreprocessor": "recommender.estimator",
    **dict.fromkeys(["SearchResult", "Suggestion", "Suggestions"], "recommender.results"),
    "search": "recommender.searching",
    "suggest": "recommender.suggesting",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
