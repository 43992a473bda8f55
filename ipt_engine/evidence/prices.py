"""What a change costs its reader."""

from ipt_engine.evidence.changes import Change
from ipt_engine.evidence.claims import Claim

# A step that is harder to read must be surer and better: by this much evidence, and this share of it, for
# each column that it makes. A multiplier counts as five columns.
_PRICE_OF_A_COLUMN, _SHARE_OF_A_COLUMN, _COLUMNS_OF_A_MULTIPLIER = 0.15, 0.008, 5
# In shares of the error: what each further change of a group must remove, and what changing all the columns
# would have to, beyond a few and a third of the table. A screened change has its own finding, and costs less.
_PRICE_OF_A_CHANGE, _PRICE_OF_ALL, _FEW_COLUMNS = 0.001, {"tried": 0.15, "screened": 0.1}, 3


def price_of_length(claim: Claim, columns: int) -> float:
    """The share of the error that it must remove to be worth a longer answer, with so many columns in all."""
    before, after = (
        max(len({name for change in changes for name in change.inputs}), columns / 3, _FEW_COLUMNS)
        for changes in (claim.before, claim.after)
    )
    return (
        _PRICE_OF_A_CHANGE * (len(claim.changes) - 1) + _PRICE_OF_ALL[claim.kind] * (after - before) / columns
    )


def burden(change: Change) -> int:
    """How hard its steps are to read, in columns."""
    burdens = {"quantile": 6, "codes": 8, "weight": _COLUMNS_OF_A_MULTIPLIER, "signed_log": 2}
    return sum(
        4 + int(step.parameters[0][1]) if step.method == "splines" else burdens.get(step.method, 1)
        for step in change.steps
    )


def price(change: Change, evidence: float) -> float:
    """In units of evidence. Between changes of equal worth the simpler wins."""
    return (burden(change) - bool(change.steps)) * (_SHARE_OF_A_COLUMN * evidence + _PRICE_OF_A_COLUMN)
