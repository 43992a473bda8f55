"""Text, and levels that are phrases: their n-grams, their length and their tags."""

import re
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ipt_engine.methods.base import WordTransformer
from ipt_engine.methods.curves import Applied
from ipt_engine.methods.parameters import Choice, Integer
from ipt_engine.methods.registry import Stage, also_beside, method
from ipt_engine.numerics.arrays import Estimator, Matrix
from ipt_engine.tables import Kind
from ipt_engine.tables.facts import Facts

_TEXT, _WORDS = frozenset({Kind.TEXT}), frozenset({Kind.TEXT, Kind.CATEGORICAL})
_UNIT = Choice(("words", "characters"))


def _tfidf(unit: str, terms: int) -> Estimator:
    from ipt_engine.methods.vectorizers import Tfidf

    analyzer, lengths = ("word", (1, 2)) if unit == "words" else ("char_wb", (3, 4))
    return Tfidf(analyzer=analyzer, ngram_range=lengths, max_features=terms, sublinear_tf=True)


class Ngrams(WordTransformer):
    """TF-IDF weights of each column's commonest words or runs of characters."""

    def __init__(self, unit: str = "words", terms: int = 500) -> None:
        self.unit = unit
        self.terms = terms

    def _learn(self, texts: Any) -> tuple[Any, list[str]]:
        weigh, terms, _ = self._weights(texts)
        return weigh, [f" has {term!r}" for term in terms]

    def _weights(self, texts: Any) -> tuple[Any, list[str], Matrix]:
        """What weighs any texts, its terms, and the weights of the texts that it learned from."""
        from sklearn.feature_extraction.text import TfidfTransformer

        from ipt_engine.methods.ngram_counts import CharacterCounts, WordCounts

        counter = WordCounts() if self.unit == "words" else CharacterCounts()
        # The extra text keeps the vocabulary from being empty.
        counts = counter.learn([*texts[:: 1 + len(texts) // 20_000], "empty"], self.terms)
        weights = (tfidf := TfidfTransformer(sublinear_tf=True)).fit_transform(counts)[:-1]
        return partial(_weighed, counter, tfidf), counter.terms, weights


def _weighed(counter: Any, tfidf: Estimator, texts: Any) -> Matrix:
    return tfidf.transform(counter.count(texts), copy=False)


def _is_phrases(facts: Facts) -> bool:
    """Many levels with words in them, so that levels that share a word may be alike."""
    letters = [sum(map(str.isalpha, cell)) for cell in facts.values[:200]]
    return facts.distinct > 30 and sum(letters) >= 4 * len(letters)


@method(
    "encoding",
    Stage.COLUMN,
    kinds=_TEXT,
    scaled=True,
    reads_words=True,
    parameters={"unit": _UNIT, "terms": Integer(30, 5000, 500, log=True)},
    width=lambda parameters, given, classes: parameters["terms"],
    shown=_tfidf,
)
def text_ngrams(unit: str, terms: int) -> Estimator:
    """Weigh the commonest words or runs of characters by TF-IDF."""
    return Ngrams(unit, terms)


also_beside(
    text_ngrams,
    _WORDS,
    "Add the TF-IDF weights of the commonest words or runs of characters.",
    applies=_is_phrases,
)


class TextComponents(Ngrams):
    """The n-grams' first principal components."""

    def __init__(self, unit: str = "words", terms: int = 3000, components: int = 20) -> None:
        super().__init__(unit, terms)
        self.components = components

    def _learn(self, texts: Any) -> tuple[Any, list[str]]:
        from sklearn.utils.extmath import randomized_svd

        distinct = pd.unique(texts)
        weigh, _, weights = self._weights(distinct[:: 1 + len(distinct) // 5000])
        axes = randomized_svd(weights, self.components, n_iter=3, random_state=0)[2].T
        return partial(projected, weigh, axes), [f" component {axis + 1}" for axis in range(axes.shape[1])]


def projected(weigh: Any, axes: Matrix, texts: Any) -> Matrix:
    return weigh(texts) @ axes


@method(
    "encoding",
    Stage.COLUMN,
    kinds=_TEXT,
    scaled=True,
    reads_words=True,
    parameters={"unit": _UNIT, "components": Integer(2, 100, 20, log=True)},
    width=lambda parameters, given, classes: parameters["components"],
)
def text_components(unit: str, components: int) -> Estimator:
    """Reduce the TF-IDF weights to a few principal components, which suits trees."""
    return TextComponents(unit, components=components)


also_beside(
    text_components,
    _WORDS,
    "Add a few principal components of the words or runs of characters.",
    applies=_is_phrases,
)


class TextLength(WordTransformer):
    """The logarithm of one more than the number of characters."""

    def _learn(self, texts: Any) -> tuple[Any, list[str]]:
        return log_lengths, [""]


def log_lengths(texts: Any) -> Matrix:
    lengths = np.frompyfunc(len, 1, 1)(texts).astype(float)
    return np.log1p(lengths).reshape(len(texts), -1)


@method("encoding", Stage.BESIDE, kinds=_TEXT, reads_words=True, shown=partial(Applied, log_lengths))
def text_length() -> Estimator:
    """Add the text's length, as a logarithm."""
    return TextLength()


def split_tags(text: str) -> list[str]:
    parts = re.split("[,;|]", text.lower())
    return [tag for part in parts if (tag := part.strip(" []{}()'\""))]


def _tag_counts(most: int) -> Estimator:
    from ipt_engine.methods.vectorizers import TagCounts

    return TagCounts(analyzer=split_tags, binary=True, max_features=most, dtype=float)


class Tags(WordTransformer):
    """A 0/1 column for each of the commonest items in lists such as "wifi, parking"."""

    def __init__(self, most: int = 50) -> None:
        self.most = most

    def _learn(self, texts: Any) -> tuple[Any, list[str]]:
        vectorizer = _tag_counts(self.most).fit(texts)
        return vectorizer.transform, [f" lists {tag!r}" for tag in vectorizer.get_feature_names_out()]


def is_tags(facts: Facts) -> bool:
    """Lists of short items, of which there are far fewer than there are lists."""
    lists = [split_tags(cell) for cell in facts.values[:500]]
    tags = {tag for each in lists for tag in each}
    listed = sum(len(each) > 1 for each in lists)
    return listed >= max(5, 0.3 * len(lists)) and len(tags) <= 0.3 * sum(map(len, lists))


@method(
    "encoding",
    Stage.BESIDE,
    kinds=_WORDS,
    applies=is_tags,
    scaled=True,
    reads_words=True,
    parameters={"most": Integer(5, 500, 50, log=True)},
    width=lambda parameters, given, classes: parameters["most"],
    shown=_tag_counts,
)
def tags(most: int) -> Estimator:
    """Add a 0/1 column for each of the commonest items in a list."""
    return Tags(most)
