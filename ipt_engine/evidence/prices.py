"""What a change costs its reader."""

from ipt_engine.evidence.changes import Change

# A step that is harder to read must be surer and better: by this much evidence, and this share of it, for
# each column that it makes. A multiplier counts as five columns.
_PRICE_OF_A_COLUMN, _SHARE_OF_A_COLUMN, _COLUMNS_OF_A_MULTIPLIER = 0.15, 0.008, 5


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
