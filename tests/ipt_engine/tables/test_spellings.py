"""Labels and codes keep their spelling, and columns their information, from a file as from a DataFrame."""

import csv
import datetime
import io

import numpy as np
import pandas as pd
import pytest

from ipt_engine.export import export_script
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import ReadOptions, Schema, make_table, read_like, read_table
from ipt_engine.tables.from_files import labelled_rows
from tests.ipt_engine.reading.people import workbook

pytestmark = pytest.mark.filterwarnings("error", "ignore:The default load_merged_cells")

N = 120
RANDOM = np.random.default_rng(0)
NOISE, Y = RANDOM.normal(size=N).round(3), RANDOM.choice(["no", "yes"], N)
SIZES = RANDOM.permutation(np.arange(N) / 10 + 1.05).round(2)
LONG = [str(2**60 + each) for each in range(3)]
SAVED = {
    "csv": lambda frame: frame.to_csv(index=False).encode(),
    "semicolons": lambda frame: frame.to_csv(index=False, sep=";", decimal=",").encode(),
    "all quoted": lambda frame: frame.to_csv(index=False, quoting=csv.QUOTE_ALL).encode(),
    "words quoted": lambda frame: frame.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC).encode(),
    "parquet": lambda frame: frame.to_parquet(),
    "json": lambda frame: frame.to_json(orient="records").encode(),
    "xlsx": lambda frame: workbook(data=[list(frame), *frame.to_numpy().tolist()]),
}


def cycle(*values):
    return [values[row % len(values)] for row in range(N)]


def table_of(frame, way, **options):
    if way == "frame":
        return make_table(frame.drop(columns="y"), frame.y, ReadOptions(**options))
    return read_table(SAVED[way](frame), options=ReadOptions(**options))


def beside_noise(values, name="a"):
    return pd.DataFrame({name: values, "noise": NOISE, "y": Y})


@pytest.mark.parametrize("way", ["frame", *SAVED])
@pytest.mark.parametrize(
    "labels",
    [
        ("1.1", "1.10", "1.2"),
        ("001", "010"),
        ("1", "01"),
        ("1E5", "2E5"),
        ("NA", "EMEA", "APAC"),
        ("Na", "Cl", "K"),
    ],
    ids="-".join,
)
def test_labels_keep_their_spelling(labels, way, tmp_path):
    frame = pd.DataFrame({"noise": NOISE, "y": cycle(*labels)})
    table = table_of(frame, way)
    assert table.classes[table.y].tolist() == cycle(*labels)
    path, script = tmp_path / "again", {"__name__": "exported"}
    path.write_bytes(SAVED.get(way, SAVED["csv"])(frame))
    exec(export_script(Sequence(table.schema)), script)
    assert script["read"](path)[1].tolist() == cycle(*labels)
    assert labelled_rows(read_like(SAVED["csv"](frame), table.schema), table.schema)[1].tolist() == cycle(
        *labels
    )


@pytest.mark.parametrize("width", [1, 300])
@pytest.mark.parametrize("first", ["100", "2"])
def test_spellings_below_the_first_rows_are_kept_in_a_table_of_any_width(first, width):
    labels = [first] * 250 + ["010", "", "001", "NA"] * 5
    frame = pd.DataFrame(np.random.default_rng(1).normal(size=(270, width))).add_prefix("x").assign(y=labels)
    table = table_of(frame, "csv")
    assert (table.classes.tolist(), table.unlabelled) == (["001", "010", first], 10)


def test_long_labels_beside_a_gap_stay_apart():
    table = table_of(pd.DataFrame({"noise": NOISE, "y": cycle(*LONG, None)}), "csv")
    assert list(map(str, table.classes)) == LONG


def test_plain_labels_are_numbers_in_a_second_file_too():
    data = SAVED["csv"](pd.DataFrame({"noise": NOISE, "y": cycle(-1, 1)}))
    assert read_like(data, read_table(data).schema).y.tolist() == cycle(-1, 1)


def test_na_is_a_class_where_it_is_declared_or_quoted():
    labels = cycle("NA", "Europe", "Asia")
    frame = pd.DataFrame({"noise": NOISE, "y": labels})
    arff = "@relation r\n@attribute noise real\n@attribute y {NA,Europe,Asia}\n@data\n"
    for table in (
        table_of(frame.astype({"y": "category"}), "frame"),
        table_of(frame, "words quoted"),
        read_table((arff + frame.to_csv(index=False, header=False) + "1,?\n").encode()),
    ):
        assert table.classes[table.y].tolist() == labels
        assert Sequence(table.schema).to_pipeline("logistic").fit(frame, labels).classes_.tolist() == [
            "Asia",
            "Europe",
            "NA",
        ]


@pytest.mark.parametrize(
    "labels", [("yes", "no"), ("YES", "NO"), ("LOW", "HIGH"), ("A", "B"), (0, 1), ('"ALL"', '"AML"')]
)
def test_na_is_a_gap_among_words_and_where_only_it_is_bare(labels):
    text = "noise,y\n" + "".join(f"{x},{y}\n" for x, y in zip(NOISE, cycle(*labels, "NA"), strict=True))
    table = read_table(text.encode())
    assert (len(table.classes), table.unlabelled) == (2, N // 3)


@pytest.mark.parametrize("way", ["frame", *SAVED])
@pytest.mark.parametrize(
    ("codes", "kinds"),
    [
        (("NA", "US", "DE"), {}),
        (("1.1", "1.10", "1.2"), {}),
        (tuple(LONG), {}),
        (("01234", "00501", "90210"), {"a": "categorical"}),
        (("1", "01", "001"), {"a": "categorical"}),
        (("1E5", "1A5", "2E3"), {}),
    ],
    ids=range(6),
)
def test_codes_are_the_same_levels_from_any_source_and_in_any_batch(codes, kinds, way):
    frame = beside_noise(cycle(*codes, None))
    table = table_of(frame, way, kinds=kinds)
    levels, step = [code.lower() for code in codes], table.schema.transformer()
    assert (table.typed().a.fillna("").tolist(), table.columns[0].missing) == (cycle(*levels, ""), N // 4)
    for row, level in enumerate(levels):
        one = frame[row : row + 1]
        assert step.transform(one).a.tolist() == [level]
        assert step.transform(read_like(SAVED["csv"](one), table.schema)).a.tolist() == [level]


def test_codes_that_another_reader_made_numbers_are_the_same_levels():
    frame = beside_noise(cycle("01234", "00501"))
    table = table_of(frame, "csv", kinds={"a": "categorical"})
    assert (
        table.schema.transformer()
        .transform(pd.read_csv(io.BytesIO(SAVED["csv"](frame))))
        .equals(table.typed())
    )


@pytest.mark.parametrize("way", ["csv", "parquet", "json"])
def test_long_whole_numbers_beside_a_gap_stay_apart(way):
    frame = beside_noise(pd.array(cycle(*map(int, LONG), None), "Int64"))
    assert table_of(frame, way).typed().a.fillna("").tolist() == cycle(*LONG, "")


@pytest.mark.parametrize("place", [slice(0, 300), slice(4321, 4322)])
def test_namibia_is_found_wherever_its_rows_are(place):
    countries = np.random.default_rng(1).choice(["US", "DE", "FR"], 9000)
    countries[place] = "NA"
    frame = pd.DataFrame({"a": countries, "y": np.arange(9000) % 2})
    assert table_of(frame, "csv").typed().a.str.upper().tolist() == countries.tolist()


def test_identifiers_keep_their_zeros_under_a_name_written_otherwise():
    schema = table_of(beside_noise(range(N), "shop_id"), "csv").schema
    assert read_like(b" Shop ID ,noise\n007,1\n", schema).shop_id.tolist() == ["007"]


@pytest.mark.parametrize("way", ["csv", "parquet"])
def test_a_schema_of_the_first_version_reads_as_it_did(way):
    stored = {"target": "y", "kinds": {"a": "categorical", "b": "numeric"}, "names": ["a", "b"]}
    schema = Schema.from_dict(stored)
    frame = pd.DataFrame(
        {"a": ["NA", "US", "1.10", "DE"], "b": ["<1", *"234"], "y": ["001", "1", "010", "NA"]}
    )
    X, y = labelled_rows(read_like(SAVED[way](pd.concat([frame, *[frame[1:3]] * 5])), schema), schema)
    assert y[:4].tolist() == [1, 1, 10, 1]
    assert schema.transformer().transform(X)[:3].fillna(0).to_numpy().tolist() == [
        [0, 0],
        ["us", 2],
        ["1.1", 3],
    ]


SECONDS = RANDOM.permutation(N) * 660.0
WRITTEN = {
    "unit": ([f"{size} kg" for size in SIZES], SIZES),
    "unit without a space": ([f"{size}°C" for size in SIZES], SIZES),
    "unit and comma": ([f"{size} m²".replace(".", ",") for size in SIZES], SIZES),
    "whole numbers and a symbol": ([f"{n % 17}kW" for n in range(N)], cycle(*range(17))),
    "whole numbers and a word": ([f"{n % 17} beds" for n in range(N)], cycle(*range(17))),
    "fractions and an unknown symbol": ([f"{size}x" for size in SIZES], SIZES),
    "few with a unit": (cycle("1 month", "36 months"), cycle(1, 36)),
    "two units": ([f"{s} kg" if row % 4 else f"{s * 1000:.0f} g" for row, s in enumerate(SIZES)], SIZES),
    "bounds": (
        [str(s) if row % 10 else "<0.5" for row, s in enumerate(SIZES)],
        np.where(np.arange(N) % 10, SIZES, 0.5),
    ),
    "bounds and unit": (
        cycle("< 1 year", *(f"{n} years" for n in range(2, 12)), "12+ years"),
        cycle(*range(1, 13)),
    ),
    "a word for gaps": (
        [str(s) if row % 5 else "refused" for row, s in enumerate(SIZES)],
        np.where(np.arange(N) % 5, SIZES, np.nan),
    ),
    "durations": ([str(pd.Timedelta(seconds=3 * each)) for each in SECONDS], 3 * SECONDS),
    "times of day": ([f"{each // 3600:.0f}:{each % 3600 // 60:02.0f}" for each in SECONDS], SECONDS),
}


@pytest.mark.parametrize("way", ["frame", "csv"])
@pytest.mark.parametrize("written", WRITTEN)
def test_written_measures_are_numbers(written, way):
    cells, numbers = WRITTEN[written]
    np.testing.assert_allclose(table_of(beside_noise(cells), way).typed().a.astype(float), numbers)


@pytest.mark.parametrize(
    "cells", [("2D", "3D"), ("1st", "2nd", "3rd"), ("<5", "5", ">5"), ("08:00", "12:00"), ("12 Oak", "3 Elm")]
)
def test_a_few_words_with_digits_are_levels(cells):
    assert table_of(beside_noise(cycle(*cells)), "frame").schema.kinds["a"] == "categorical"


@pytest.mark.parametrize("way", ["frame", "csv"])
@pytest.mark.parametrize(
    "codes",
    [
        [f"{n}x" for n in range(15)],
        [f"{n} B" for n in range(15)],
        [f"{n}{'xab'[n % 3]}" for n in range(15)],
        [f"{n}{ending}" for n in range(12) for ending in ("", "a")],
        [*(f"{n}.5k" for n in range(1, 9)), *(f"{n}00" for n in range(1, 9))],
    ],
    ids=lambda codes: codes[1],
)
def test_an_ending_that_is_no_unit_keeps_codes_apart(codes, way):
    cells = cycle(*codes)
    assert table_of(beside_noise(cells), way).typed().a.tolist() == [cell.lower() for cell in cells]


def test_an_unknown_ending_is_dropped_only_for_a_column_that_the_user_calls_numeric():
    frame = beside_noise([f"{row % 15}x" for row in range(N)])
    assert table_of(frame, "csv", kinds={"a": "numeric"}).typed().a.tolist() == cycle(*range(15))
    table = table_of(beside_noise(["7k", "9k", *(str(row % 15) for row in range(N - 2))]), "csv")
    assert table.typed().a.isna().tolist() == [True] * 2 + [False] * (N - 2)
    assert "2 unreadable values" in " ".join(table.notices)


def test_new_rows_in_another_unit_are_converted_or_pointed_out():
    step = table_of(beside_noise(WRITTEN["unit"][0]), "csv").schema.transformer()
    assert step.transform(pd.DataFrame({"a": ["500 g", "2 KG", 3], "noise": 0})).a.tolist() == [0.5, 2, 3]
    with pytest.warns(UserWarning, match="'5 m'"):
        step.transform(pd.DataFrame({"a": ["5 m"], "noise": 0}))


@pytest.mark.parametrize(
    "held", [lambda s: datetime.timedelta(seconds=s), lambda s: np.timedelta64(int(s), "s")]
)
def test_durations_held_as_objects_are_seconds(held):
    frame = beside_noise(pd.Series([None, *map(held, SECONDS[1:])], dtype=object))
    table = table_of(frame, "frame")
    np.testing.assert_array_equal(table.typed().a, [np.nan, *SECONDS[1:]])
    assert (
        table.schema.transformer().transform(read_like(SAVED["csv"](frame), table.schema)).a[1] == SECONDS[1]
    )


def days(moments):
    return [(moment - pd.Timestamp(0)).days for moment in moments]


def test_mixed_date_orders_are_dates():
    moments = pd.date_range("2020-01-01", periods=N, freq="5D")
    layouts = [day.strftime("%d.%m.%Y" if row % 3 else "%m/%d/%Y") for row, day in enumerate(moments)]
    assert table_of(beside_noise(layouts), "csv").typed().a.tolist() == days(moments)
    slashes = [day.strftime("%m/%d/%Y" if day.day > 23 else "%d/%m/%Y") for day in moments]
    table = table_of(beside_noise(slashes), "csv")
    assert table.typed().a.tolist() == days(moments)
    assert "'06/01/2020' is read as 6 January" in " ".join(table.notices)
    assert table_of(beside_noise(slashes), "csv", day_first=False).typed().a[1] == 18_414


@pytest.mark.parametrize(
    ("name", "first", "last"),
    [
        ("a", 1940, 2004),
        ("a", 1950, 1962),
        ("dob", 1926, 2023),
        ("a", 2015, 2033),
        ("a", 1985, 1999),
        ("expires", 2031, 2058),
    ],
)
def test_two_digit_years_land_in_their_century(name, first, last):
    moments = pd.date_range(f"{first}-01-13", f"{last}-12-01", N).normalize()
    frame = beside_noise(moments.strftime("%d/%m/%y"), name)
    table = table_of(frame, "csv")
    assert table.typed()[name].tolist() == days(moments)
    assert table.schema.transformer().transform(frame[:1])[name].tolist() == days(moments[:1])


@pytest.mark.parametrize("before", [1.0, np.nan])
def test_a_column_that_did_not_vary_in_an_earlier_table_is_judged_again(before):
    earlier = table_of(beside_noise(before).assign(b=before), "frame", ignore=["b"]).schema
    later = table_of(
        beside_noise(SIZES).assign(b=SIZES), "frame", earlier=Schema.from_dict(earlier.to_dict())
    )
    assert list(later.schema.kinds) == ["a", "noise"]
