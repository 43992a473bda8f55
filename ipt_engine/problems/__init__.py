"""Synthetic problems with a known answer, for tests, examples and benchmarks. None of it is real data."""

from ipt_engine.problems.planted import CURABLE, PLANTABLE, STRENGTHS, Planted, planted_table
from ipt_engine.problems.theses import FAULTS, long_servedio, noise_columns, planted_faults

__all__ = [
    "CURABLE",
    "FAULTS",
    "PLANTABLE",
    "STRENGTHS",
    "Planted",
    "long_servedio",
    "noise_columns",
    "planted_faults",
    "planted_table",
]
