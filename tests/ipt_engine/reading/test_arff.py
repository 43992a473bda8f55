"""Against Weka's description of the format."""

from dataclasses import replace

import pandas as pd
import pytest

from ipt_engine.reading.arff import read_arff
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import read_table
from tests.ipt_engine.shops import exported

HEADER = "@relation r\n@attribute a numeric\n@attribute s string\n@attribute y {p,q}\n@data\n"


def rows(text):
    return read_arff(text.encode()).to_numpy().tolist()


@pytest.mark.parametrize(
    "ending",
    [
        *("%c", " % c", "% a, b", " % it's", "%{", ", {2}", ",{1.0E-4}", " {1e+3}", ", { .5 }"),
        *(", {2} % heavy", ",{1.0E-4}%a,'b", " % {2}"),
    ],
)
@pytest.mark.parametrize("row", ["1.5,'5% off',q", "1.5 '5% off' 'q'", "{0 1.5,1 '5% off',2 q}"])
def test_a_comment_or_a_weight_may_end_any_row(row, ending):
    assert rows(HEADER + row + ending) == [[1.5, "5% off", "q"]]


def test_a_comment_may_end_any_line_of_the_header():
    text = "@relation r%c\n@attribute 'a%' numeric%c\n@attribute y {p q} % {r}\n"
    text += "@attribute d date 'd/M/yyyy' % it's a day\n@attribute e date% ISO\n@data% rows\n"
    frame = read_arff(f"{text}{{0 2,2 3/4/2024}}".encode())
    days = [pd.Timestamp(day, tz="UTC") for day in ("2024-04-03", "1970-01-01")]
    assert frame.to_dict("records") == [{"a%": 2, "y": "p", "d": days[0], "e": days[1]}]


def test_unquoted_signs_of_other_writers_stay_in_names_and_levels():
    text = (
        "@attribute fat% real\n@attribute who string\n@attribute y {5%, 9%}\n@data\n1,o'neil,5%\n2,b,9% % c"
    )
    assert read_arff(text.encode()).to_dict("list") == {
        "fat%": [1, 2],
        "who": ["o'neil", "b"],
        "y": ["5%", "9%"],
    }
    assert rows(HEADER + "1,5%,p") == [[1, "5%", "p"]]


@pytest.mark.parametrize(
    ("form", "cell", "moment"),
    [
        ("d/M/yyyy", "1/2/2024", "2024-02-01"),
        ("M/d/yy", "1/2/24", "2024-01-02"),
        ("dd.MM.y", "01.02.2024", "2024-02-01"),
        ("yyyyMMdd", "20240201", "2024-02-01"),
        ("yyyy-DDD", "2024-032", "2024-02-01"),
        ("EEE, d MMMM yyyy h:mm a", "Thu, 1 February 2024 3:04 PM", "2024-02-01 15:04"),
        ("d MMM yyyy 'at' H'h'm", "1 Feb 2024 at 3h4", "2024-02-01 03:04"),
        ("yyyy-MM-dd'T'HH:mm:ss.SSSXXX", "2024-02-01T03:04:05.678+01:00", "2024-02-01 02:04:05.678"),
    ],
)
def test_the_declared_format_settles_a_date(form, cell, moment):
    assert rows(f'@attribute d date "{form}"\n@data\n"{cell}"') == [[pd.Timestamp(moment, tz="UTC")]]


@pytest.mark.parametrize("form", ["yyyy-ww", "d/d/yyyy", "G"])
def test_a_date_in_a_format_without_an_equivalent_stays_text(form):
    assert rows(f"@attribute d date {form}\n@data\n2024-05") == [["2024-05"]]


def dated(name, years):
    cells = "".join(f"3/2/{year % 100:02},{'pq'[row // 5 % 2]}\n" for row, year in enumerate(years))
    return f"@attribute {name} date d/M/yy\n@attribute y {{p,q}}\n@data\n{cells}".encode()


def years_of(typed):
    return (
        pd.to_datetime(typed.iloc[:, 0], unit="D").dt.strftime("%Y-%m-%d").str.removesuffix("-02-03").tolist()
    )


@pytest.mark.parametrize(
    ("name", "years"), [("born", [1935, 1955, 1980, 2004]), ("day", [1955, 1956]), ("expires", [2055, 2075])]
)
def test_a_year_of_two_digits_gets_its_century_from_the_first_table(name, years):
    table = read_table(dated(name, years * 10))
    assert years_of(table.typed()) == list(map(str, years * 10))
    sequence = Sequence.from_json(Sequence(table.schema).to_json())
    for typing in (sequence.schema.transformer(), exported(sequence, None)[0]):
        assert years_of(typing.transform(read_arff(dated(name, years[:1])))) == [str(years[0])]


def test_a_schema_that_names_no_century_reads_two_digits_as_it_always_did():
    table = read_table(dated("born", [1955, 1999] * 10))
    assert years_of(replace(table.schema, forms=()).transformer().transform(table.raw))[:2] == [
        "2055",
        "1999",
    ]
