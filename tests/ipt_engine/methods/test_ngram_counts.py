import pickle

import numpy as np
import pytest

from ipt_engine.methods.text import Ngrams, _tfidf

ODD = [
    "",
    " ",
    "a",
    "I a",
    "İstanbul ΟΔΟΣ Straße",
    "a\0b a\0c",
    "tab\there\n\nnew\xa0line",
    "x_1 x_1 x_1",
    "日本 語",
]


def texts(seed, rows):
    random = np.random.default_rng(seed)
    words = ["".join(random.choice(list("abAé1_-'"), random.integers(1, 6))) for _ in range(300)]
    return np.array([*ODD, *(" ".join(random.choice(words, size)) for size in range(rows))], dtype=object)


def assert_as_scikit_learn(unit, terms, train):
    ours, theirs = pickle.loads(pickle.dumps(Ngrams(unit, terms).fit(train[:, None]))), _tfidf(unit, terms)
    theirs.fit_transform(train)
    assert list(ours.get_feature_names_out()) == [f"x0 has {t!r}" for t in theirs.get_feature_names_out()]
    for new in (train, texts(1, 40), train[:1]):
        np.testing.assert_array_equal(ours.transform(new[:, None]).toarray(), theirs.transform(new).toarray())


@pytest.mark.parametrize("unit", ["words", "characters"])
@pytest.mark.parametrize("terms", [30, 500, 100_000])
@pytest.mark.parametrize("train", [texts(0, 60), texts(0, 0)[:2]], ids=["many ties", "no words"])
def test_terms_and_weights_are_those_of_scikit_learn(unit, terms, train):
    assert_as_scikit_learn(unit, terms, train)


def test_an_alphabet_may_be_so_large_that_four_characters_overflow_64_bits():
    signs = "".join(map(chr, range(0x20000, 0x2F000)))
    assert_as_scikit_learn("characters", 30, np.array([signs, signs[-9:]], dtype=object))
