"""The values and the names that the readable methods give, on rows small enough to work out by hand."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import logit

from ipt_engine.methods.numbers_in_words import level_ranks
from ipt_engine.methods.step import Step
from ipt_engine.numerics.matrices import dense
from ipt_engine.pipeline.derived import Derived
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import Kind, Schema

GAP = np.nan


def column(cells):
    return np.array(cells, dtype=object if any(isinstance(cell, str) for cell in cells) else float)[:, None]


def outputs(name, train, new, y=None, **parameters):
    """Each output of the method alone, by its name, for the `new` cells of a column x."""
    method = Step.of(name, **parameters).split_weight()[0].build().fit(column(train), y)
    return dict(
        zip(method.get_feature_names_out(["x"]), dense(method.transform(column(new))).T.tolist(), strict=True)
    )


def sequence_of(kind, *steps, **settings):
    schema = replace(Schema((("x", Kind(kind)),), names=("x",)), **settings)
    return Sequence(schema).with_steps({"x": [Step.of(s) if isinstance(s, str) else s for s in steps]})


def features(sequence, train, new):
    pipeline = sequence.to_pipeline().set_output(transform="pandas")
    pipeline.fit(pd.DataFrame({"x": train}), np.arange(len(train)) % 2)
    return pipeline.transform(pd.DataFrame({"x": new})).to_dict("list")


def test_a_sentinel_is_filled_from_the_real_values_and_flagged():
    train = [*range(41), *[-999] * 30]
    assert outputs("sentinel", train, [-999, GAP, 7, -998]) == {"x": [20, 20, 7, -998]}
    both = features(sequence_of("numeric", "sentinel"), train, [-999, GAP, 20])
    assert both == {"sentinel__x": [0, 0, 0], "sentinel_flag__x is -999": [1, 0, 0]}


def test_a_column_without_a_sentinel_keeps_its_values():
    assert outputs("sentinel", range(41), [-999, 0, 40]) == {"x": [-999, 0, 40]}


def test_a_spike_is_flagged_and_a_gap_is_not():
    assert outputs("spike_flag", [*range(30), *[0] * 20], [0, 1, GAP]) == {"x is 0": [1, 0, 0]}


def test_the_signed_logarithm_is_alike_on_both_sides_of_zero():
    logged = outputs("signed_log", [-50, -2, 1], [-6, 0, 6], offset=1)["x"]
    assert_allclose(logged, [-np.log(4), 0, np.log(4)])


@pytest.mark.parametrize("later", [(), ("log",), ("splines",), ("quantile",)])
def test_a_missing_code_is_a_level_and_an_unseen_one_is_none(later):
    made = features(sequence_of("numeric", "codes", *later), [7, 20, 20, 31, GAP], [20, GAP, 8])
    assert {name.removeprefix("codes__"): values for name, values in made.items()} == {
        "x = 7": [0, 0, 0],
        "x = 20": [1, 0, 0],
        "x = 31": [0, 0, 0],
        "x = nan": [0, 1, 0],
    }


def test_long_codes_keep_names_of_their_own():
    assert list(outputs("codes", [1e15 + 1, 1e15 + 2], [0])) == [
        "x = 1000000000000001",
        "x = 1000000000000002",
    ]


def test_encodings_stand_side_by_side():
    sequence = sequence_of("numeric", "add_codes", "add_frequency", "add_target")
    assert list(features(sequence, [1, 1, 2] * 4, [1])) == [
        "numeric__x",
        "add_codes__x = 1",
        "add_codes__x = 2",
        "add_frequency__x",
        "add_target__x",
    ]


@pytest.mark.parametrize("cells", [["a", "b", "c"], [1, 2, 3]])
def test_an_unseen_level_is_as_rare_as_can_be(cells):
    common, rare, unseen = cells
    counted = outputs("add_frequency", [common] * 4 + [rare] + [GAP] * 2, [common, rare, unseen, GAP])
    assert_allclose(counted["x"], np.log([4, 1, 1, 2]))


def test_rare_and_unseen_levels_are_pooled():
    assert outputs("one_hot", list("aaabbbcd"), list("acz"), min_rows=3) == {
        "x_a": [1, 0, 0],
        "x_b": [0, 0, 0],
        "x_infrequent_sklearn": [0, 1, 1],
    }


SHARES = ["a"] * 30 + ["b"] * 30, [1] * 24 + [0] * 30 + [1] * 6


def test_a_level_gets_its_smoothed_share_and_an_unseen_one_the_overall():
    shares = outputs("add_target", SHARES[0], ["a", "b", "z", GAP], SHARES[1])["x"]
    assert_allclose(shares, [29 / 40, 11 / 40, 0.5, 0.5])


def test_weight_of_evidence_is_the_log_odds_less_the_overall():
    train, y = [*SHARES[0], *"c" * 15], [*SHARES[1], *[0] * 15]
    weights = outputs("weight_of_evidence", train, ["a", "b", "z", GAP], y)["x"]
    assert_allclose(weights, logit([28 / 40, 10 / 40, 0.4, 0.4]) - logit(0.4), atol=1e-9)


@pytest.mark.parametrize("in_time", [False, True])
@pytest.mark.parametrize(
    ("name", "quantity"),
    [("add_target", False), ("add_target", True), ("weight_of_evidence", False)],
)
def test_a_training_row_is_encoded_without_its_own_target(name, quantity, in_time):
    random = np.random.default_rng(0)
    X = random.integers(1000, size=(2000, 1)).astype(str).astype(object)
    y = random.normal(size=2000) if quantity else random.integers(2, size=2000)
    told = {"ordered": in_time} | ({"quantity": True} if quantity else {})
    encoder = Step.of(name).declaration.build(**told)
    assert abs(np.corrcoef(encoder.fit_transform(X, y)[:, 0], y)[0, 1]) < 0.08
    assert np.corrcoef(encoder.transform(X)[:, 0], y)[0, 1] > 0.5


@pytest.mark.parametrize("sign", [1, -1])
def test_monotone_bins_cut_where_the_share_changes_and_give_its_weight(sign):
    x = np.repeat([0, 1, 2, 3], 100)
    y = np.concatenate([np.arange(100) < events for events in (25, 15, 50, 90)]).astype(int)
    new = sign * np.array([-9, 0, 1, 2, 3, 9])
    shares = np.array([40.45 / 201, 50.45 / 101, 90.45 / 101])[[0, 0, 0, 1, 2, 2]]
    assert_allclose(outputs("monotone_bins", sign * x, new, y)["x"], logit(shares) - logit(0.45))
    numbers = outputs("monotone_bins", sign * x, new, y, bins=2, value="number")["x"]
    assert numbers == ([0, 0, 0, 0, 1, 1] if sign == 1 else [1, 1, 1, 1, 0, 0])


def test_monotone_bins_cannot_memorise_a_target_that_is_noise():
    x, y = np.random.default_rng(0).normal(size=(2, 2000))
    values = outputs("monotone_bins", x, x, y)["x"]
    assert abs(np.mean(values * y)) < 0.01
    assert len(set(values)) <= 6


@pytest.mark.parametrize("name", ["text_ngrams", "add_text_ngrams"])
def test_ngrams_are_named_for_their_words(name):
    made = outputs(name, ["late parcel", "thanks", GAP], ["Thanks!", "unheard of", GAP])
    assert made.pop("x has 'thanks'") == [1, 0, 0]
    assert made.keys() >= {"x has 'late'", "x has 'late parcel'"}
    assert not np.any(list(made.values()))


@pytest.mark.parametrize("name", ["text_components", "add_text_components"])
def test_components_put_texts_with_shared_words_together(name):
    train = ["late parcel", "late parcel again", "parcel late", "many thanks", "thanks friend", GAP]
    made = outputs(name, train, ["late", "parcel", "thanks", "unheard", GAP], components=2)
    assert list(made) == ["x component 1", "x component 2"]
    late, parcel, thanks, *unknown = np.array(list(made.values())).T
    assert late @ parcel > 0.1
    assert late @ thanks == pytest.approx(0, abs=1e-6)
    assert not np.any(unknown)


def test_a_text_has_its_length_and_a_gap_none():
    assert_allclose(outputs("text_length", ["a"], ["abc", GAP])["x"], [np.log(4), 0])


def test_tags_are_found_in_any_order_and_punctuation():
    made = outputs("tags", ["wifi, free parking", "['Pool', 'wifi']"], ["pool;WiFi|wifi", "sauna", GAP])
    assert {name: values for name, values in made.items() if any(values)} == {
        "x lists 'pool'": [1, 0, 0],
        "x lists 'wifi'": [1, 0, 0],
    }
    assert "x lists 'free parking'" in made


@pytest.mark.parametrize(
    "levels",
    [
        ["low", "medium", "high"],
        ["Strongly_disagree", "disagree", "neutral", "agree", "strongly agree"],
        ["<10", "10-19", "20-99", "100-999", "1,000+"],
        ["[5,100)", "[100,2000)", "[2000,5000)"],
        ["-20 to -11", "-10 to -1", "0 to 9"],
        ["(0,50]", "(50,100]", "(100,200]", "(200,1000]", "(1000,5000]"],
    ],
    ids=lambda levels: levels[0],
)
def test_ordered_words_get_their_ranks_and_others_the_middle_one(levels):
    ranks = outputs("ordered_words", sorted(levels), [*levels, "other", GAP])["x"]
    assert ranks == [*range(len(levels)), len(levels) // 2, len(levels) // 2]


def test_the_first_number_is_read_and_the_median_stands_in_for_none():
    new = ["flat of 12 rooms, 2 baths", "1,200.5 sq ft", "at -4 °C", "type-7", "studio", GAP]
    assert outputs("number_in_text", ["1 bed", "3 beds", "8 beds"], new) == {"x": [12, 1200.5, -4, 7, 3, 3]}


def test_times_of_day_lie_on_a_clock():
    made = outputs("time_of_day", ["03:00"], ["6:00", "6:00 PM", "12:00 am", "23:59", "noonish", GAP])
    assert_allclose(made["x hours ÷ 12"], [0.5, 1.5, 0, 2, 0.25, 0.25], atol=0.01)
    assert_allclose(made["x sin"], [1, -1, 0, 0, 0.707, 0.707], atol=0.01)
    assert_allclose(made["x cos twice"], [-1, -1, 1, 1, 0, 0], atol=0.01)


def derived(step, train, new):
    """The name and the values of the column that is derived from rows of a and b."""
    made = Derived.of(step, "a", "b")
    adder = made.build().fit(pd.DataFrame(train, columns=["a", "b"]))
    values = adder.transform(pd.DataFrame(new, columns=["a", "b"]))[made.name]
    return made.name, [None if pd.isna(value) else value for value in values]


def test_days_are_counted_from_the_second_date_to_the_first():
    schema = Schema((("a", Kind.DATE), ("b", Kind.DATE)), names=("a", "b"), default="native")
    X = pd.DataFrame(
        {"a": ["2024-03-01", "2024-01-01", None], "b": ["2024-02-01", "2024-01-03", "2024-01-01"]}
    )
    pipeline = Sequence(schema).with_derived(Derived.of("days_between", "a", "b")).to_pipeline()
    assert_allclose(pipeline.fit_transform(X, [0, 1, 0]).filter(like="a − b").squeeze(), [29, -2, GAP])


def test_a_pair_keeps_apart_what_its_inputs_do():
    rows = [("Aa", "x"), ("aa", "x"), (GAP, "x"), ("new", GAP)]
    assert derived("pair", rows[:2], rows) == ("a & b", ["Aa & x", "aa & x", "? & x", "new & ?"])


def test_a_rank_product_is_bounded_and_zero_for_a_gap():
    train = [(n, n**3) for n in range(101)]
    name, values = derived("rank_product", train, [(1e9, 1e9), (-5, 1e9), (50, 7), (75, 25**3), (GAP, 1)])
    assert name == "a × b (ranks)"
    assert_allclose(values, [1, -1, 0, -0.25, 0], atol=0.01)


def test_a_number_is_set_against_its_groups_training_mean_or_else_the_overall():
    train = [(1, "p"), (3, "p"), (11, "q"), (GAP, "q")]
    new = [(10, "p"), (10, "q"), (10, "new"), (10, GAP), (GAP, "p")]
    assert derived("against_group", train, new) == ("a against its b", [8, -1, 5, 5, None])


def test_a_rotation_measures_along_its_axis():
    name, values = derived(Step.of("rotation", degrees=30), [(0, 0)], [(2, 0), (0, 2), (GAP, 1)])
    assert (name, values) == ("a b at 30°", [pytest.approx(3**0.5), pytest.approx(1), None])


def test_a_row_belongs_to_the_nearest_place():
    corners = [(0, 0), (0, 10), (10, 0), (10, 10)]
    assert derived(Step.of("places", count=4), corners * 3, [(1, 8), (99, -5), (GAP, 0)]) == (
        "4 places by a b",
        ["near 0 10", "near 10 0", None],
    )


def test_a_feature_name_shows_each_multiplier():
    weighted = sequence_of("numeric", Step.of("weight", factor=2), Step.of("add_codes", weight=0.5))
    made = features(weighted.with_steps({None: [Step.of("scale", factor=3)]}), [0, 2], [2])
    assert {name.partition("__")[2]: values for name, values in made.items()} == {
        "x × 2 × 3": [6],
        "x = 0 × 0.5 × 3": [0],
        "x = 2 × 0.5 × 3": [1.5],
    }


@pytest.mark.parametrize("levels", [["0-6 months", "7-12 months", "2-5 years"], ["0-500", "500-1k", "1k-5k"]])
def test_ranges_in_mixed_units_are_not_ranked(levels):
    assert level_ranks(levels) == {}
    assert level_ranks(["2-5 years", "under 1 year", "6+ years"])["2-5 years"] == 1


def test_tags_name_only_what_the_column_lists():
    assert list(outputs("tags", ["wifi, pool", "wifi"], ["pool"])) == ["x lists 'pool'", "x lists 'wifi'"]


@pytest.mark.filterwarnings("error")
def test_points_that_nearly_coincide_make_fewer_places_without_a_warning():
    points = [(145.0 + row % 3 + row * 1e-13, 37.0) for row in range(60)]
    _, places = derived(Step.of("places", count=20), points, [(145, 37), (146, 37), (147, 37)])
    assert places == ["near 145 37", "near 146 37", "near 147 37"]
