"""The first step of every pipeline."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder

from ipt_engine.reading.cells import parse_number
from ipt_engine.tables.typed_columns import TypedColumns

pytestmark = pytest.mark.filterwarnings("error")

RAW = pd.DataFrame(
    {
        "level": ["Red ", "?", "1.0"],
        "id": [1, 2, 3],
        "size": [1e300, -np.inf, 2.5],
        "day": ["1970-01-03", None, "1970-01-01 12:00"],
        "member": ["Yes", "false", None],
        "note": ["Came  late", None, "NA"],
    },
    index=[7, 7, 2],
)
KINDS = {"level": "categorical", "size": "numeric", "day": "date", "member": "boolean", "note": "text"}
STEP = TypedColumns(KINDS, names=list(RAW))
EXPECTED = pd.DataFrame(
    {
        "level": pd.Series(["red", np.nan, "1"], dtype=object),
        "size": [1e30, np.nan, 2.5],
        "day": [2, np.nan, 0.5],
        "member": pd.Series(["true", "false", np.nan], dtype=object),
        "note": pd.Series(["Came late", "", ""], dtype=object),
    }
)


@pytest.mark.parametrize(
    "table",
    [
        RAW,
        RAW.iloc[:, ::-1].assign(extra=0),
        RAW.rename(columns=str.upper),
        RAW.astype("category"),
        RAW.astype({"level": "string[pyarrow]", "size": "Float64"}),
        RAW.to_numpy(),
        RAW.drop(columns="id").to_numpy().tolist(),
        RAW.to_dict("records"),
        pl.from_pandas(RAW),
    ],
)
def test_every_container_gives_the_same_columns(table):
    index = table.index if isinstance(table, pd.DataFrame) else EXPECTED.index
    pd.testing.assert_frame_equal(clone(STEP).fit_transform(table), EXPECTED.set_axis(index))


def test_a_row_does_not_depend_on_the_others():
    rows = [STEP.transform(pd.DataFrame([record])) for record in RAW.to_dict("records")]
    pd.testing.assert_frame_equal(pd.concat(rows, ignore_index=True), EXPECTED)
    assert STEP.transform(RAW.iloc[:0]).shape == (0, 5)


def test_a_level_is_the_same_in_any_type():
    step = TypedColumns({"0": "categorical"})
    for column in ([1, 0], [1.0, 0.0], ["01", "0.0"], np.float32([1, 0])):
        assert step.transform(column)["0"].tolist() == ["1", "0"]
    assert step.transform(np.float32([0.1]))["0"].tolist() == ["0.1"]


@pytest.mark.parametrize(
    "encoder",
    [
        OneHotEncoder(handle_unknown="ignore"),
        OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1),
        SimpleImputer(strategy="most_frequent"),
    ],
)
def test_encoders_accept_a_batch_that_is_all_missing(encoder):
    step = TypedColumns({"level": "categorical"})
    encoder.fit(step.transform(RAW))
    assert encoder.transform(step.transform(pd.DataFrame({"level": [np.nan, np.nan]}))).shape[0] == 2


def test_missing_columns_are_named():
    with pytest.raises(ValueError, match="lacks the column 'size'"):
        STEP.transform(RAW.drop(columns="size"))
    with pytest.raises(ValueError, match="2 unnamed columns, but 6"):
        STEP.transform(np.ones((1, 2)))


@pytest.mark.parametrize(
    ("text", "mark", "value"),
    [("1,234", ".", 1234), ("1,234", ",", 1.234), ("12,34,567.5", ".", 1234567.5), ("1'000", ".", 1000),
     ("12 %", ".", 0.12), ("3,5 €", ",", 3.5), ("7-", ".", -7), ("1,5e3", ",", 1500), ("1,2,3", ".", np.nan),
     ("1_0", ".", np.nan), ("$", ".", np.nan)],
)  # fmt: skip
def test_numbers_as_people_write_them(text, mark, value):
    assert parse_number(text, mark) == pytest.approx(value, nan_ok=True)


@pytest.mark.parametrize(
    ("form", "cells"),
    [
        ("%d.%m.%Y", ["02/01/1970", "04/01/1970"]),
        ("%d.%m.%Y", ["02.01.70", "04.01.70"]),
        ("%m/%d/%Y", ["1-2-1970", "1-4-1970"]),
        ("", ["02.01.1970", "04.01.1970"]),
        ("", ["02/01/1970", "04/01/1970", "31/01/1970"]),
        ("%d/%m/%Y", ["01/02/1970", "01/04/1970", "01/31/1970"]),
    ],
)
def test_dates_written_otherwise_than_in_training_are_read(form, cells):
    typed = TypedColumns({"day": "date"}, {"day": form}).transform(pd.DataFrame({"day": cells}))
    assert typed["day"].tolist() == [1, 3, 30][: len(cells)]


def test_one_stray_date_changes_no_other_row():
    cells = pd.DataFrame({"day": ["02/01/1970"] * 9 + ["01/31/1970"]})
    assert TypedColumns({"day": "date"}, {"day": "%d/%m/%Y"}).transform(cells)["day"].tolist() == [1] * 9 + [
        30
    ]


def test_dates_that_a_spreadsheet_turned_into_numbers_are_read():
    cells = pd.DataFrame({"day": [45_000, "1970-01-02"]})
    assert TypedColumns({"day": "date"}).transform(cells)["day"].tolist() == [19_431, 1]


def test_dates_that_neither_training_nor_their_column_settles_are_refused():
    with pytest.raises(ValueError, match="'day', '02/01/2024' may start with the day or the month"):
        TypedColumns({"day": "date"}).transform(pd.DataFrame({"day": ["02/01/2024", "2024-01-05"]}))


def test_changing_the_typed_table_leaves_the_raw_one_alone():
    raw = pd.DataFrame(np.ones((3, 2)), columns=["a", "b"])
    typed = TypedColumns({"a": "numeric", "b": "numeric"}).transform(raw)
    typed.iloc[0, 0], raw.iloc[1, 1] = 5, 7
    assert (raw.iloc[0, 0], typed.iloc[1, 1]) == (1, 1)
