"""The product as systems, through its public interface."""

from functools import partial

from recommender import search, suggest
from scripts.benchmarks.protocol.measuring import Fitted
from scripts.benchmarks.protocol.models import scorable
from scripts.benchmarks.protocol.suites import Rows


def _told(train: Rows) -> dict[str, object]:
    known = {"groups": train.groups, "order_by": train.order_by}
    return {name: value for name, value in known.items() if value is not None}


def _fitted(sequence, train: Rows, model) -> Fitted:
    pipeline = sequence.to_pipeline(scorable(model)).fit(train.X, train.y)
    return Fitted(pipeline, len(list(sequence)), str(sequence))


def default(train: Rows, model, **options) -> Fitted:
    answer = suggest(train.X, train.y, model=model, readable=True, **_told(train), **options)
    return _fitted(next(each.sequence for each in answer if each.sequence.is_default), train, model)


def suggested(train: Rows, model, **options) -> Fitted:
    return _fitted(
        suggest(train.X, train.y, model=model, **_told(train), **options)[0].sequence, train, model
    )


def searched(train: Rows, model, **options) -> Fitted:
    return _fitted(search(train.X, train.y, model=model, **_told(train), **options).sequence, train, model)


INSTANT = {
    "default": default,
    "suggest": partial(suggested, readable=True),
    "suggest-stacked": partial(suggested, readable=False),
}
# These are named with their seconds, as in `search:10`.
BUDGETED = {
    "search": partial(searched, readable=True),
    "search-stacked": partial(searched, readable=False),
    "search-cold": partial(searched, readable=True, warm_start=False),
}
