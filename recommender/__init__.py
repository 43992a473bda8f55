"""Preprocessing suggestions for a table, a target and a model."""

# Lazily, so that `ipt --help` does not wait for pandas and scikit-learn.
lazy from ipt_engine.export import export_script
lazy from ipt_engine.messages.errors import InputError
lazy from ipt_engine.methods.step import Step
lazy from ipt_engine.pipeline.derived import Derived
lazy from ipt_engine.pipeline.lineage import feature_inputs
lazy from ipt_engine.sequences.sequence import Sequence
lazy from ipt_engine.tables import Limits, ReadOptions, make_table, read_table
lazy from recommender.estimator import AutoPreprocessor
lazy from recommender.results import SearchResult, Suggestion, Suggestions
lazy from recommender.searching import search
lazy from recommender.suggesting import suggest

__all__ = [
    "AutoPreprocessor",
    "Derived",
    "InputError",
    "Limits",
    "ReadOptions",
    "SearchResult",
    "Sequence",
    "Step",
    "Suggestion",
    "Suggestions",
    "export_script",
    "feature_inputs",
    "make_table",
    "read_table",
    "search",
    "suggest",
]
