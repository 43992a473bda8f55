"""Single values that mean something else than the rest: codes for "unknown", and spikes such as zero."""

from typing import Any

import numpy as np

from ipt_engine.methods.curves import Curve, Curves
from ipt_engine.methods.registry import Stage, method
from ipt_engine.numerics.arrays import Estimator, Floats
from ipt_engine.numerics.special_values import find_sentinels, find_spike
from ipt_engine.tables import Kind
from ipt_engine.tables.facts import Facts

_NUMERIC: dict[str, Any] = {"kinds": frozenset({Kind.NUMERIC}), "monotone": True}


def flag(x: Floats, find: Any) -> Curve:
    values = find(x)
    return lambda x: np.isin(x, values).astype(float)


def _flagged(values: Floats | float) -> list[str]:
    listed = " or ".join(f"{value:.10g}" for value in np.atleast_1d(values) if np.isfinite(value))
    return [f" is {listed or 'no special value'}"]


def fill_flagged(x: Floats, find: Any) -> Curve:
    codes = find(x)
    others = x[np.isfinite(x) & ~np.isin(x, codes)]
    median = np.median(others) if len(others) else 0.0
    return lambda x: np.where(np.isnan(x) | np.isin(x, codes), median, x)


def _has_sentinel(facts: Facts) -> bool:
    return len(find_sentinels(facts.cells)) > 0


@method("imputation", Stage.IMPUTATION, applies=_has_sentinel, adds="sentinel_flag", **_NUMERIC)
def sentinel() -> Estimator:
    """Treat a code such as −999 as missing, fill it with the median, and flag it."""
    return Curves(fill_flagged, {"find": find_sentinels})


@method("imputation", Stage.BESIDE, applies=lambda facts: False, scaled=True, **_NUMERIC)
def sentinel_flag() -> Estimator:
    """Add a column that marks a code such as −999. It comes with `sentinel`."""
    return Curves(flag, {"find": find_sentinels}, _flagged)


@method(
    "non-linear",
    Stage.BESIDE,
    applies=lambda facts: not np.isnan(find_spike(facts.cells)),
    scaled=True,
    **_NUMERIC,
)
def spike_flag() -> Estimator:
    """Add a column that marks the one very common value, such as zero."""
    return Curves(flag, {"find": find_spike}, _flagged)
