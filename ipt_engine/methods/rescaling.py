"""Rescaling the rows, or the whole matrix."""

from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer

from ipt_engine.methods.normalisation import Multiply, times
from ipt_engine.methods.parameters import Real
from ipt_engine.methods.registry import Stage, method
from ipt_engine.numerics.arrays import Estimator
from ipt_engine.tables.facts import several_columns


@method(
    "projection",
    Stage.GLOBAL,
    applies=several_columns,
    parameters={"length": Real(1, 30, 4, log=True)},
    shown=lambda length: make_pipeline(Normalizer(), times(length)),
)
def row_normalisation(length: float) -> Estimator:
    """Give every row the same length, so that only its direction counts."""
    return make_pipeline(Normalizer(), Multiply(length))


@method(
    "projection",
    Stage.GLOBAL,
    monotone=True,
    parameters={"factor": Real(0.01, 30, 0.3, log=True)},
    shown=times,
)
def scale(factor: float) -> Estimator:
    """Multiply everything by one number, which tightens or loosens a linear model's penalty."""
    return Multiply(factor)
