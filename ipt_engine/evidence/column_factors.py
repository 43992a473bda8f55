"""The few columns that should have another form, or count for more or less, in the distances between rows."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ipt_engine.evidence.changes import Change
from ipt_engine.evidence.distance_blocks import blocks_of, first_guess, variance
from ipt_engine.evidence.neighbourhoods import NearestRows, Pairs
from ipt_engine.evidence.sample import FOLDS, Sample
from ipt_engine.numerics.arrays import Floats
from ipt_engine.numerics.matrices import without_twin
from ipt_engine.tables import Kind
from ipt_engine.tables.target import Target

# The constants were chosen on the training tables, where none of them mattered much.
_ASKED_ROWS, _ROUNDS, _MOST_OUTPUTS = 900, 2, 12
# In an instant answer a third of the columns may change, and in a narrow table this many.
_FEWEST_CHANGED = 3
# The log evidence that another form needs, and more for each row asked. A number's new shape and an added
# column win by chance more often than a category's encoding does, and need a multiple of that.
_PRICE, _PRICE_PER_ROW, _RESHAPED, _ADDED = 0.5, 0.001, 3, 2
# A form that the default lacks starts at this share of its guessed weight. One that wins its slot takes
# over this share of what its rivals weighed.
_UNPROVEN, _INHERITED = 0.4, 0.85
# Blocks that weigh less than this share of the leading ones hardly choose any neighbours.
_RESOLUTION = 0.05
# A column keeps the common weight if half the squared log ratio to its own is below this.
_NEAR_ENOUGH = 0.1


def takes_factor(form: Change) -> bool:
    return not form.is_addition or "weight" in form.steps[0].declaration.parameters


def column_factors(sample: Sample, forms: Sequence[Change]) -> dict[Change, float]:
    """The `forms` to take, each with a multiplier, the weightiest first. Other columns stay as they are.

    A form without steps is a column as the default has it, and comes before that column's other forms.
    """
    # The last splits first: on a long table these ask about other rows than the trial of the result does.
    wanted = int(_ASKED_ROWS * min(sample.depth, 3))
    count = len(sample.splits) if sample.schema.order_by else -(-wanted * FOLDS // len(sample))
    splits, Y = sample.splits[::-1][:count], _outcomes(sample.target)
    blocks, pairs = blocks_of(sample, forms, splits), []
    for split, its_blocks in zip(splits, blocks, strict=True):
        train, test = sample.folds.rows(split)
        asked = np.random.default_rng(0).permutation(len(test))[: wanted // len(splits)]
        pairs.append(Pairs(its_blocks, asked, Y[train], Y[test]))
    variances = np.array([variance(block.train) for block in blocks[0]])
    weights = guess = first_guess(blocks[0], variances, pairs[0].known) * np.array(
        [*(_UNPROVEN if form.methods else 1 for form in forms), 1]
    )
    for _ in range(_ROUNDS):
        weights = NearestRows(pairs, weights).improved(weights, guess)
    most = max(len(sample.schema.kinds) // (3 if sample.depth == 1 else 1), _FEWEST_CHANGED)
    weights = _one_form_each(sample, forms, NearestRows(pairs, weights), weights, variances, most)
    return _few_factors(forms, weights, variances, most)


def _outcomes(target: Target) -> Floats:
    """The target with a variance of 1: its wildest values pulled in, or its classes in a few columns."""
    if target.is_quantity:
        Y = target.y.clip(*np.quantile(target.y, [0.003, 0.997]))[:, None]
    else:
        Y = without_twin(target.matrix)
        if Y.shape[1] > _MOST_OUTPUTS:
            # A random projection keeps the distances between the classes, roughly.
            Y = Y @ np.random.default_rng(0).normal(size=(Y.shape[1], _MOST_OUTPUTS))
    return np.asarray((Y - Y.mean(axis=0)) / (np.sqrt(Y.var(axis=0).sum()) or 1))


def _one_form_each(
    sample: Sample,
    forms: Sequence[Change],
    near: NearestRows,
    weights: Floats,
    variances: Floats,
    most: int,
) -> Floats:
    """Each slot goes to the form that fits best, and to the default unless that is worth its price."""
    slots, won = defaultdict(list), []
    for place, form in enumerate(forms):
        slots[form.slot].append(place)
    weights, price = weights.copy(), _PRICE + _PRICE_PER_ROW * len(near)
    for places in (places for places in slots.values() if forms[places[-1]].methods):
        first, pooled = forms[places[0]], weights[places] @ variances[places]
        # In a slot that the default leaves empty, having no form is the first option.
        options = [np.zeros(len(places))] if first.methods else []
        options += [
            alone * (own + _INHERITED * (pooled / spread - own) if spread > 0.01 else own)
            for alone, own, spread in zip(
                np.eye(len(places)), weights[places], variances[places], strict=True
            )
        ]
        misfits = []
        for option in options:
            weights[places] = option
            misfits.append(near.misfit(weights)[0])
        gains = misfits[0] - np.array(misfits)
        is_number = sample.schema.kinds.get(str(first.column)) is Kind.NUMERIC
        pays = gains.max() > price * (_ADDED if first.methods else _RESHAPED if is_number else 1)
        weights[places] = options[gains.argmax() if pays else 0]
        if pays:
            won.append((gains.max(), places, options[0]))
    changed: set[str] = set()
    for _, places, default in sorted(won, key=lambda each: -each[0]):
        if len(more := changed.union(forms[places[0]].inputs)) <= most:
            changed = more
        else:
            weights[places] = default
    return weights


def _few_factors(
    forms: Sequence[Change], weights: Floats, variances: Floats, most: int
) -> dict[Change, float]:
    """Only ratios matter, so most columns can share one weight. It is put where the fewest must differ."""
    taken = [place for place, form in enumerate(forms) if form.methods and weights[place]]
    changed = {name for place in taken for name in forms[place].inputs}
    plain = [place for place, form in enumerate(forms) if not form.methods and weights[place]]
    fixed = [*(place for place in taken if not takes_factor(forms[place])), len(forms)]
    masses = weights * variances
    floor = _RESOLUTION * (masses @ masses) / (masses.sum() or 1) or 1

    def sharing(level: float) -> tuple[float, float, list[int]]:
        costs = np.log((masses + floor) / (level * variances + floor)) ** 2 / 2
        apart = sorted((place for place in plain if costs[place] > _NEAR_ENOUGH), key=lambda at: -costs[at])
        free = [place for place in apart if forms[place].column in changed]
        moved = free + [place for place in apart if place not in free][: most - len(changed)]
        return float(costs[plain + fixed].sum() - np.sum(costs[moved] - _NEAR_ENOUGH)), level, moved

    _, level, moved = min(
        map(sharing, np.geomspace(weights[plain + fixed].min(), weights[plain + fixed].max(), 12))
    )
    places = sorted(taken + moved, key=lambda at: -abs(masses[at] - level * variances[at] * (at in moved)))
    return {forms[place]: float(np.sqrt(weights[place] / level)) for place in places}
