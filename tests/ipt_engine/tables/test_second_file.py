"""A second file is read by its own evidence first, and gives one row for each row of data."""

import numpy as np
import pandas as pd
import pytest

from ipt_engine.export import export_script
from ipt_engine.messages.errors import InputError
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import ReadOptions, read_like, read_table
from ipt_engine.tables.second_file import open_like
from tests.ipt_engine.reading.people import workbook

pytestmark = pytest.mark.filterwarnings("error", "ignore:The default load_merged_cells")

N = 60
RANDOM = np.random.default_rng(0)
LABELS = RANDOM.choice(["no", "yes"], N)
NUMBERS = pd.DataFrame({"a": RANDOM.uniform(1, 99, N).round(2), "b": RANDOM.integers(1000, 9000, N)})
GRADES = pd.DataFrame(
    {
        "grade": RANDOM.choice(["Poor", "Average", "Good", "Total"], N),
        "u": RANDOM.random(N).round(2),
        "v": RANDOM.random(N).round(2),
    }
)
DAYS = pd.date_range("2021-01-03", periods=N, freq="9D")


def trained(frame, options=None, **saving):
    return read_table(frame.assign(y=LABELS).to_csv(index=False, **saving).encode(), "y", options)


def typed(text, schema):
    return schema.transformer().transform(read_like(text.encode(), schema))


def days(moments):
    return [(pd.Timestamp(moment) - pd.Timestamp(0)).days for moment in moments]


@pytest.fixture(params=["read_like", "exported"])
def rows_of(request, tmp_path):
    def read(content, schema):
        (tmp_path / "new").write_bytes(content.encode() if isinstance(content, str) else content)
        if request.param == "read_like":
            return read_like(tmp_path / "new", schema)
        script = {"__name__": "exported"}
        exec(export_script(Sequence(schema)), script)
        return script["read_rows"](tmp_path / "new")

    return read


@pytest.mark.parametrize("saving", [{}, {"sep": ";", "decimal": ","}, {"decimal": ","}, {"sep": "\t"}])
@pytest.mark.parametrize(
    "text",
    [
        "a;b\n50,25;1.234\n7;2.000\n",
        "a\tb\n50,25\t1.234\n7\t2.000\n",
        'a,b\n50.25,"1,234"\n7,"2,000"\n',
        "a;b\n50.25;1,234\n7;2,000\n",
        "a;b\n50,25 €;1.234 €\n7 €;2.000 €\n",
        "a;b\n" + "7;2.000\n" * 300 + "50,25;1.234\n7;2.000\n",
        '[{"a": "50,25", "b": "1.234"}, {"a": "7", "b": "2.000"}]',
    ],
    ids=range(7),
)
def test_one_column_shows_the_decimal_mark_of_another(text, saving):
    assert typed(text, trained(NUMBERS, **saving).schema).to_numpy()[-2:].tolist() == [
        [50.25, 1234],
        [7, 2000],
    ]


@pytest.mark.parametrize("text", ["a;b\n5;1.234\n", "a\tb\n5\t1.234\n", "a\tb\n5\t1,234\n"])
@pytest.mark.parametrize("scale", [1, 1000])
def test_the_training_rows_settle_a_mark_that_the_file_does_not_show(text, scale):
    table = trained(NUMBERS.assign(b=NUMBERS.b / scale))
    frame = open_like(text.encode(), table.schema, training=table.raw).frame
    assert table.schema.transformer().transform(frame).b[0] == 1234 / scale


def test_a_mark_that_nothing_settles_is_refused():
    with pytest.raises(InputError, match=r"'1.234' may mark thousands or decimals.$"):
        read_like(b"a;b\n5;1.234\n", trained(NUMBERS).schema)


@pytest.mark.parametrize(("first", "second"), [("%m/%d/%Y", "%d/%m/%Y"), ("%d/%m/%Y", "%m/%d/%Y")])
@pytest.mark.parametrize("last", [13, 14])
def test_a_few_unmistakable_dates_show_the_order_of_all_in_every_column(first, second, last):
    schema = trained(pd.DataFrame({"start": DAYS.strftime(first), "stop": DAYS[::-1].strftime(first)})).schema
    start, stop = pd.date_range("2022-03-01", periods=last), pd.DatetimeIndex(["2022-04-02"] * last)
    text = pd.DataFrame({"start": start, "stop": stop}).to_csv(index=False, date_format=second)
    assert typed(text, schema).to_dict("list") == {"start": days(start), "stop": days(stop)}


COUNTS = {
    "seconds": lambda day: day * 86_400,
    "milliseconds": lambda day: day * 86_400_000,
    "nanoseconds": lambda day: day * 86_400 * 10**9,
    "spreadsheet": lambda day: day + 25_569,
    "digits": lambda day: int(pd.Timestamp(day, unit="D").strftime("%Y%m%d")),
    "text": lambda day: pd.Timestamp(day, unit="D").strftime("%d/%m/%Y"),
}


@pytest.mark.parametrize("first", COUNTS)
@pytest.mark.parametrize("second", COUNTS)
def test_dates_kept_as_numbers_are_read_in_their_own_unit(first, second):
    frame = pd.DataFrame({"when": map(COUNTS[first], days(DAYS))})
    schema, new = (
        trained(frame, ReadOptions(kinds={"when": "date"})).schema,
        days(["1995-06-20", "2024-02-29"]),
    )
    assert typed("when\n" + "".join(f"{COUNTS[second](day)}\n" for day in new), schema).when.tolist() == new


def test_birth_dates_that_lost_their_century_in_the_second_file_are_in_the_past():
    schema = trained(pd.DataFrame({"born": (DAYS - pd.Timedelta(days=20_000)).strftime("%Y-%m-%d")})).schema
    assert typed("born\n13/01/55\n02/03/01\n", schema).born.tolist() == days(["1955-01-13", "2001-03-02"])


@pytest.mark.parametrize(
    "last", ["Average,0.5,0.5", "Total,1.0,1.0", "Average,,", "Mean,0.3,0.9", "Total Recall,0.3,", "NA,NA,NA"]
)
def test_a_level_that_sounds_like_a_footer_is_data(rows_of, last):
    assert len(rows_of(f"grade,u,v\nPoor,0.1,0.2\nGood,0.9,0.8\n{last}\n", trained(GRADES).schema)) == 3


def test_a_level_seen_only_in_the_last_training_row_is_data():
    assert len(trained(GRADES.assign(grade=["Poor", "Good"] * 29 + ["Poor", "Average"]))) == N


SHOPS = pd.DataFrame({"shop": RANDOM.choice(["north", "south"], N), "n": NUMBERS.b, "w": GRADES.u})
SHOPS["y"] = (LABELS == "yes").astype(int)
SUMS, MEANS = (",".join(f"{each:.2f}" for each in SHOPS.iloc[:, 1:].agg(how)) for how in ("sum", "mean"))


@pytest.mark.parametrize(
    "footer",
    [
        f",{SUMS}",
        f",{MEANS}",
        f"Total (60 rows),{SUMS}",
        f"Totals for 2023,{SUMS}",
        f"Yhteensä,{SUMS}",
        f"Average,{MEANS}",
        f",,,\nTOTAL:,{SUMS}\nAverage,{MEANS}\nMax,9000,1,1\nSource: our books,,,",
        f'Total,"{SHOPS.n.sum():,}",,',
        "Exported by Anna on Monday,,,",
        ",,,",
        '"","","",""\n,,,',
    ],
    ids=range(11),
)
def test_a_footer_is_neither_a_class_nor_predicted(rows_of, footer):
    text = f"{SHOPS.to_csv(index=False)}{footer}\n"
    table = read_table(text.encode())
    assert (len(table), table.unlabelled, table.classes.tolist()) == (N, 0, [0, 1])
    assert table.schema.transformer().transform(rows_of(text, table.schema)).equals(table.typed())


def test_subtotals_are_left_out():
    parts = [
        part.to_csv(index=False, header=False)
        + f"{name} Total,{part.n.sum()},{part.w.sum():.2f},{part.y.sum()}\n"
        for name, part in SHOPS.groupby("shop")
    ]
    table = read_table("".join(["shop,n,w,y\n", *parts, f"Grand Total,{SUMS}\n"]).encode())
    assert (len(table), table.classes.tolist()) == (N, [0, 1])


@pytest.mark.parametrize("last", [",4000,0.5,1", "west,99999,7.5,1", "Total Wine,4000,0.5,1", "north,,,"])
def test_an_odd_last_row_is_data(last):
    table = read_table(f"{SHOPS.to_csv(index=False)}{last}\n".encode())
    assert len(table) + table.unlabelled == N + 1


def test_a_row_of_separators_is_no_row_but_one_of_marked_gaps_is():
    rows = read_like(b"a,b\n1.5,2\n,\n?,?\n\n2.5,\n,\n", trained(NUMBERS).schema)
    assert rows.a.fillna(0).tolist() == [1.5, 0, 2.5]


def test_an_empty_row_of_a_sheet_is_no_row(rows_of):
    schema = read_table(
        workbook(data=[["a", "b", "y"], *NUMBERS.assign(y=LABELS).to_numpy().tolist()])
    ).schema
    assert len(rows_of(workbook(data=[["a", "b"], [1.5, 2], [], [2.5, 3]]), schema)) == 2


def test_the_first_row_is_data_where_only_the_first_file_had_units(rows_of):
    text = NUMBERS.assign(y=LABELS).to_csv(index=False).replace("\n", "\nkg,EUR,\n", 1)
    schema = read_table(text.encode()).schema
    assert (len(rows_of(text, schema)), len(rows_of(NUMBERS.to_csv(index=False), schema))) == (N, N)


@pytest.mark.parametrize("first", ["c0,<0.5", "c0,pending"])
def test_an_odd_first_row_is_no_row_of_units(first):
    schema = trained(pd.DataFrame({"id": [f"c{row}" for row in range(N)], "a": NUMBERS.a})).schema
    assert len(read_like(f"id,a\n{first}\nc1,2\nc2,3\nc3,4\nc4,5\n".encode(), schema)) == 5


@pytest.mark.parametrize("names", ["a,b,y", "0,1,2"])
def test_a_header_is_no_row_where_the_first_file_had_none(names):
    schema = read_table(NUMBERS.assign(y=LABELS).to_csv(index=False, header=False).encode()).schema
    assert typed(f"{names}\n1.5,2,no\n", schema).to_numpy().tolist() == [[1.5, 2]]
