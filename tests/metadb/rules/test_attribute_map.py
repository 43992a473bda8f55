import numpy as np
import pandas as pd
import pytest

from ipt_engine.tables import make_table
from metadb.metafeatures.attributes import PLAIN_FEATURES, describe_attributes
from metadb.metafeatures.sample import draw_sample
from metadb.rules.attribute_map import CLUSTERS, AttributeMap, train_map
from metadb.rules.cluster_names import name_clusters

COLUMNS = ("income", "height", "town", "V12")


def described(seed):
    rng = np.random.default_rng(seed)
    income, height = rng.lognormal(size=300), rng.normal(size=300)
    town = rng.choice(list("abcdefghijklmnopqrst"), 300)
    frame = pd.DataFrame(dict(zip(COLUMNS, (income, height, town, rng.normal(size=300)), strict=True)))
    return describe_attributes(draw_sample(make_table(frame, rng.integers(2, size=300))))


@pytest.fixture(scope="module")
def som():
    names = [f"set {seed}: {column}" if seed < 6 else "" for seed in range(12) for column in COLUMNS]
    return AttributeMap.load(
        train_map(np.concatenate([described(seed) for seed in range(12)]), names).stored()
    )


def test_a_new_column_falls_in_a_cluster_whose_name_is_true_of_it(som):
    income, height, town, _ = (som.names[som.clusters[cell]] for cell in som.locate(described(99))[0])
    assert income.startswith("numbers, skewed")
    assert height.startswith("numbers")
    assert "skewed" not in height
    assert town.startswith("categories of many levels")
    assert len(set(som.names)) == CLUSTERS


def test_precedents_are_named_columns_of_different_datasets_and_their_names_mean_something(som):
    for column, cell in zip(("income", "height"), som.locate(described(99))[0], strict=False):
        assert {name.split(": ")[1] for name in som.precedents[cell]} == {column}
    assert all(len({name.split(": ")[0] for name in names if name}) == 3 for names in som.precedents)


@pytest.mark.parametrize(("names", "expected"), [(["a: V1", "", "", ""], ["a: V1"]), ([""] * 4, [])])
def test_a_small_corpus_gives_the_precedents_that_it_has(names, expected):
    assert train_map(described(0), names).precedents[0].tolist() == expected


def test_clusters_that_no_words_tell_apart_are_numbered():
    first, second = name_clusters(np.zeros((2, len(PLAIN_FEATURES))))
    assert second == f"{first} (2)"
