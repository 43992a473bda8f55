"""What changes between the earliest and the latest third of a table in time."""

from collections.abc import Iterator

import numpy as np

from ipt_engine.evidence.findings.figures import apart, share
from ipt_engine.evidence.findings.finding import Finding
from ipt_engine.evidence.findings.sample import SurveyedRows, sentences
from ipt_engine.numerics.arrays import Floats, Integers
from ipt_engine.tables.kinds import NUMBERS, Kind

# A shift of the mean, in deviations within a period, and of a level's share of the rows.
_SHIFT, _SHARE_SHIFT = 0.5, 0.15
# Standard errors that either must also reach, which matters on short tables.
_SURE = 4.5
_PLACES = ("in the earliest third of the rows", "in the latest")
_EARLY, _LATE = 0, 1


def find(sample: SurveyedRows) -> Iterator[Finding]:
    if sample.schema.order_by is None:
        return
    periods = _periods(sample)
    for name, kind in sample.kinds.items():
        if name in sample.schema.clocks:
            drifts = True
        elif kind in NUMBERS and not sample.holds_codes(name):
            drifts = _shifts(sample.values(name), periods)
        else:
            drifts = kind is not Kind.TEXT and _levels_shift(sample, name, periods)
        if drifts:
            yield Finding((name,), "drift", drift(sample, name, periods))
    if _shifts(sample.outcome(periods), periods):
        yield Finding((sample.schema.target,), "drift", drift(sample, sample.schema.target, periods))


def _periods(sample: SurveyedRows) -> Integers:
    """Early, late or -1 for each row. Without an order, the rows are taken as they come."""
    moments = np.arange(len(sample), dtype=float)
    if sample.schema.order_by is not None:
        moments = sample.schema.order_transformer().transform(sample.table.raw).to_numpy(float)[:, 0]
    if np.isnan(moments).all():
        return np.full(len(sample), -1)
    first, last = np.nanquantile(moments, [1 / 3, 2 / 3])
    late = moments >= last if last > first else moments > last
    return np.asarray(np.where(late, _LATE, np.where(moments <= first, _EARLY, -1)))


def _split(values: Floats, periods: Integers) -> list[Floats]:
    return [values[(periods == period) & np.isfinite(values)] for period in (_EARLY, _LATE)]


def _shifts(values: Floats, periods: Integers) -> bool:
    early, late = _split(values, periods)
    if (rows := min(len(early), len(late))) < 10:
        return False
    spread = np.sqrt((early.var() + late.var()) / 2)
    return bool(abs(early.mean() - late.mean()) > max(_SHIFT, _SURE * np.sqrt(2 / rows)) * spread + 1e-12)


def _levels_shift(sample: SurveyedRows, name: str, periods: Integers) -> bool:
    rows = min((periods == _EARLY).sum(), (periods == _LATE).sum())
    change = max(_unseen(sample, name, periods)[1], float(np.ptp(_moved(sample, name, periods)[1])))
    return bool(rows and change > max(_SHARE_SHIFT, _SURE * np.sqrt(0.5 / rows)))


def _counts(sample: SurveyedRows, name: str, periods: Integers) -> list[Integers]:
    codes, levels = sample.levels(name)
    return [
        np.bincount(codes[(periods == each) & (codes >= 0)], minlength=len(levels) or 1)
        for each in (_EARLY, _LATE)
    ]


def _unseen(sample: SurveyedRows, name: str, periods: Integers) -> tuple[float, float]:
    """The share of late rows with a new level, and by how much that is more than rare levels would give."""
    early, late = _counts(sample, name, periods)
    unseen = late[early == 0].sum() / max(int(late.sum()), 1)
    return unseen, unseen - (early == 1).sum() / max(int(early.sum()), 1)


def _moved(sample: SurveyedRows, name: str, periods: Integers) -> tuple[int, Floats]:
    """The level whose share of the rows changes most, and its two shares."""
    sizes = [[max(int((periods == period).sum()), 1)] for period in (_EARLY, _LATE)]
    shares = np.array(_counts(sample, name, periods)) / sizes
    code = int(np.ptp(shares, axis=0).argmax())
    return code, shares[:, code]


def drift(sample: SurveyedRows, name: str, periods: Integers | None = None) -> str:
    periods = _periods(sample) if periods is None else periods
    if name == sample.schema.target:
        return sentences("changes with time", sample.compare(periods, dict(enumerate(_PLACES))))
    if name in sample.schema.clocks:
        span = " to ".join(apart(sample.in_order(name)[[0, -1]], sample.writer(name)))
        return sentences(
            f"moves with time, from {sample.about}{span}, so later rows will lie outside that range",
            sample.compare(periods, dict(enumerate(_PLACES))),
        )
    if sample.kinds[name] in NUMBERS and not sample.holds_codes(name):
        parts = _split(sample.values(name), periods)
        if not all(map(len, parts)):
            return "Has no values in the earliest third of the rows, or none in the latest."
        subject = "its average is"
        early, late = apart([float(part.mean()) for part in parts], sample.writer(name))
    else:
        (unseen, excess), (code, shares) = _unseen(sample, name, periods), _moved(sample, name, periods)
        if excess > np.ptp(shares):
            return sentences(
                f"changes with time: {sample.about}{share(unseen)} of its values in the latest third "
                "of the rows are levels that the earliest third does not have"
            )
        subject, (early, late) = f"the share of {sample.level(name, code)} is", apart(shares, share, 2)
    return sentences(
        f"changes with time: {subject} {sample.about}{early} {_PLACES[0]} and {late} {_PLACES[1]}"
    )
