"""What a search should try first: the changes that the evidence favours, or could not afford to weigh."""

from collections.abc import Iterator
from itertools import chain, zip_longest

from ipt_engine.evidence import candidates, for_any
from ipt_engine.evidence.candidates import FEW_LEVELS, MOST_ENCODED_CLASSES, applies
from ipt_engine.evidence.changes import Change, Move, deriving, on
from ipt_engine.evidence.draft import Draft
from ipt_engine.evidence.sample import Sample
from ipt_engine.evidence.screening import Screening
from ipt_engine.methods.step import Step
from ipt_engine.models.families import LINEAR
from ipt_engine.tables import Kind

# How many of the most telling columns get moves of their own, and how many screened changes are kept.
_MOST_NAMED, _MOST_SCREENED = 12, 60


def leads_of(draft: Draft, screening: Screening) -> tuple[Move, ...]:
    """The likeliest first. The lists take turns, so that a short search sees the best of each."""
    sample, family = draft.sample, draft.sample.question.model.family
    ranked = [name for name in screening.ranked() if name not in sample.schema.clocks]
    screened = sorted(screening.leads, key=lambda change: -screening.leads[change].evidence)
    for_family = _for_linear if family is LINEAR else _for_trees if family.order_only else _for_distances
    lists = (
        _for_any(draft),
        for_family(sample, ranked),
        (move for move in draft.tried if len(move) > 1),
        ((change,) for change in screened[:_MOST_SCREENED] if family is LINEAR or _adds_a_column(change)),
        _of_levels(sample, ranked),
    )
    in_turns = filter(None, chain.from_iterable(zip_longest(*lists)))
    singly = ((change,) for move in draft.tried for change in move[:_MOST_NAMED])
    moves = (tuple(draft.usable(move)) for move in chain(in_turns, singly))
    return tuple(move for move in dict.fromkeys(moves) if not set(move) <= draft.shares.keys())


def _adds_a_column(change: Change) -> bool:
    """Only a linear model needs curves and multipliers, but any can use a column that it lacked."""
    added = change.derived or change.is_addition
    return bool(added) and all(step.method not in ("splines", "add_codes", "pair") for step in change.methods)


def _for_any(draft: Draft) -> Iterator[Move]:
    sample = draft.sample
    yield from ((scale,) for scale in for_any.usable_scales(draft))
    for name, facts in sample.facts.items():
        if name is not None and sample.schema.kinds[name] is Kind.DATE:
            yield from ((on("cycle", name, cycle),) for cycle in facts.cycles)
    for name in sample.schema.clocks:
        yield from ((on("drift", name, Step.of("latest_level", periods=count)),) for count in (12, 30))
        if applies("trend", sample.facts[name]):
            yield (on("drift", name, "trend"),)


def _of_levels(sample: Sample, ranked: list[str]) -> Iterator[Move]:
    """Other encodings of the categories, and their pairs."""
    linear = sample.question.model.family is LINEAR
    if sample.target.outputs > MOST_ENCODED_CLASSES and not linear:
        return
    names = _categories(sample, ranked, 3)
    long = [name for name in names if sample.facts[name].distinct > FEW_LEVELS]
    encoded = Step.of("weight", factor=0.3) if linear else Step.of("target")
    pairs = [
        (deriving(pair.kind, "pair", pair.inputs, encoded),)
        for pair in candidates.category_pairs(_categories(sample, ranked, 1)[:5], sample)
    ]
    methods = ("add_target", "add_frequency") if linear else ("target", "add_frequency")
    singles = [(on("many-levels", name, method),) for method in methods for name in long[:4]]
    worded = "add_text_ngrams" if linear else "add_text_components"
    words = [
        (on("text", name, Step.of(worded, unit=for_any.unit_of(sample, name))),)
        for name in long[:3]
        if applies(worded, sample.facts[name])
    ]
    grouped = [
        (deriving("interaction", "against_group", (number, group)),)
        for number in _amounts(sample, ranked)[:3]
        for group in names[:2]
    ]
    yield tuple(on("many-levels", name, "target") for name in names)
    yield tuple(for_any.repeated_texts(sample))
    if len(words) > 1 and not linear:
        yield tuple(chain.from_iterable(words))
    yield from filter(None, chain.from_iterable(zip_longest(pairs, singles, grouped, words)))


def _for_linear(sample: Sample, ranked: list[str]) -> Iterator[Move]:
    numbers, gentle = _amounts(sample, ranked), (Step.of("splines", pieces=4), Step.of("weight", factor=0.3))
    yield from ((on("penalty", None, Step.of("scale", factor=factor)),) for factor in (0.4, 2.5))
    yield tuple(on("curve", name, *gentle) for name in numbers)
    for name in _categories(sample, ranked, FEW_LEVELS)[:4]:
        yield from ((_weighted(name, factor),) for factor in (0.4, 2))
    if len(ranked) > 1:
        for count, pieces in ((20, 1), (100, 3)):
            yield (on("interaction", None, Step.of("products", features=count, pieces=pieces)),)
    for name in (name for name, kind in sample.schema.kinds.items() if kind is Kind.TEXT):
        other = "words" if for_any.unit_of(sample, name) == "characters" else "characters"
        yield (on("text", name, Step.of("add_text_ngrams", unit=other, terms=5000, weight=0.5)),)
    yield from ((on("curve", name, Step.of("splines", pieces=8), gentle[1]),) for name in numbers[:6])


def _for_distances(sample: Sample, ranked: list[str]) -> Iterator[Move]:
    yield from _without_the_least(ranked)
    yield tuple(on("skew", name, "quantile") for name in _amounts(sample, ranked))
    named = ranked[:_MOST_NAMED]
    yield tuple(_weighted(name, 2) for name in ranked[: len(ranked) // 3])
    for telling, faint in zip(named, reversed(named), strict=True):
        yield from ((_weighted(telling, 2.5),), (on("faint", faint, "drop"),))
    yield from ((_weighted(name, 0.4),) for name in named)


def _for_trees(sample: Sample, ranked: list[str]) -> Iterator[Move]:
    fewer = list(_without_the_least(ranked))
    if not sample.question.model.family.fits_noise:
        yield from _for_ensembles(sample, ranked)
        yield from fewer[:1]
        return
    numbers = _amounts(sample, ranked)

    def binned(names: list[str], bins: int) -> Move:
        return tuple(on("fine-grained", name, Step.of("supervised_bins", bins=bins)) for name in names)

    coarse = (binned(numbers, 6), binned(numbers[1:], 3), binned(numbers[2:], 2))
    yield from filter(None, chain.from_iterable(zip_longest(fewer, coarse)))
    for name in reversed(ranked[:_MOST_NAMED]):
        yield (on("minor", name, "drop"),)
        yield binned([name] if name in numbers else [], 4)


def _for_ensembles(sample: Sample, ranked: list[str]) -> Iterator[Move]:
    """Many trees can use more features than the evidence could afford to try."""
    for name in [name for name, kind in sample.schema.kinds.items() if kind is Kind.TEXT][:3]:
        yield (on("text", name, Step.of("add_text_ngrams", terms=300)),)
    # Names that sort together, such as models and postcodes, are often alike.
    yield tuple(on("many-levels", name, "ordinal") for name in _categories(sample, ranked, FEW_LEVELS))


def _without_the_least(ranked: list[str]) -> Iterator[Move]:
    """Ever fewer columns."""
    kept = len(ranked)
    while (kept := int(0.6 * kept)) >= 1:
        yield tuple(on("minor", name, "drop") for name in ranked[kept:])


def _weighted(name: str, factor: float) -> Change:
    return on("telling" if factor > 1 else "faint", name, Step.of("weight", factor=factor))


def _amounts(sample: Sample, ranked: list[str]) -> list[str]:
    numbers = (name for name in ranked if sample.schema.kinds[name] is Kind.NUMERIC)
    return [name for name in numbers if sample.facts[name].distinct > 6 and sample.is_amount(name)]


def _categories(sample: Sample, ranked: list[str], fewest: int) -> list[str]:
    """Those with more levels than `fewest`."""
    names = (name for name in ranked if sample.schema.kinds[name] is Kind.CATEGORICAL)
    return [name for name in names if sample.facts[name].distinct > fewest]
