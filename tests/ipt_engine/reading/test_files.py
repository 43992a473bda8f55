"""Each way of saving a table gives the same table, or a message that names the cause."""

import gzip
import io
import json
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from ipt_engine.export import export_script
from ipt_engine.messages.errors import InputError
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import Kind, Limits, ReadOptions, Schema, read_like, read_table
from ipt_engine.tables.from_files import labelled_rows
from tests.ipt_engine.reading.people import (
    ARFF_HEADER,
    BODY,
    CSV,
    HEADER,
    PEOPLE,
    VARIANTS,
    as_bytes,
    respelled,
    saved,
    zipped,
)


def test_the_plain_file_gives_its_own_values():
    table = read_table(CSV.encode())
    assert [column.kind for column in table.columns] == [
        "identifier", "categorical", "date", "numeric", "numeric", "categorical",
    ]  # fmt: skip
    assert [column.missing for column in table.columns] == [0, 0, 0, 0, 1, 0]
    assert table.typed().joined[0] == 19362
    assert table.typed().income.tolist() == PEOPLE.income.tolist()
    assert table.classes[table.y].tolist() == PEOPLE.churn.tolist()
    assert "last column, 'churn'" in " ".join(table.notices)
    assert "identifier: 'id'" in " ".join(table.notices)


@pytest.mark.filterwarnings("error", "ignore:The default load_merged_cells")
@pytest.mark.parametrize("variant", VARIANTS)
def test_every_way_of_saving_gives_the_same_table_also_in_exported_code(variant, tmp_path):
    path = tmp_path / "people"
    path.write_bytes(as_bytes(VARIANTS[variant]))
    clean, table = read_table(CSV.encode()), read_table(path, "Churn")
    assert [(c.name, c.kind, c.missing) for c in table.columns] == [
        (c.name, c.kind, c.missing) for c in clean.columns
    ]
    schema = Schema.from_dict(json.loads(json.dumps(table.schema.to_dict())))
    assert schema == table.schema == pickle.loads(pickle.dumps(schema))
    script = {"__name__": "exported"}
    exec(export_script(Sequence(schema), None), script)
    expected = Sequence(clean.schema).to_pipeline().fit_transform(clean.raw)
    np.testing.assert_allclose(script["build_pipeline"]().fit_transform(script["read_rows"](path)), expected)
    for X, y in [
        (table.raw, table.classes[table.y]),
        script["read"](path),
        labelled_rows(read_like(path, schema), schema),
        labelled_rows(read_like(CSV.encode(), schema), schema),
    ]:
        pd.testing.assert_frame_equal(schema.transformer().transform(X), clean.typed())
        assert y.tolist() == PEOPLE.churn.tolist()


def test_exported_code_needs_no_project_and_quotes_the_users_text(tmp_path):
    target = "it's \"); raise SystemExit(3) #"
    (tmp_path / "a.csv").write_text(saved(PEOPLE.rename(columns={"churn": target})), encoding="utf-8")
    code = export_script(Sequence(read_table(tmp_path / "a.csv").schema))
    assert "ipt_engine" not in code
    (tmp_path / "exported.py").write_text(code, encoding="utf-8")
    command = [sys.executable, "-c", "from exported import read; print(read('a.csv')[0].shape)"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout == "(24, 5)\n"


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        (BODY, ["0", "1", "2", "3", "4", "5"], 24),
        ("1,2,0\n3,4,1\n5,7,0\n", ["0", "1", "2"], 3),
        ("1,2,0,\n3,4,1,\n5,7,0,\n", ["0", "1", "2"], 3),
        ("1,5;2,5;a\n3,5;4,5;b\n5,5;7,5;a\n", ["0", "1", "2"], 3),
        ("x,u,a\ny,u,b\nx,v,a\ny,v,b\n", ["0", "1", "2"], 4),
        ("shape,size,class\n" + "x,u,a\ny,u,b\nx,v,a\ny,v,b\n", ["shape", "size", "class"], 4),
        ("2019,2020,label\n" + "1,2,a\n3,4,b\n5,7,a\n2,2,b\n", ["2019", "2020", "label"], 4),
        ("0,1,2\n" + "1.5,2,0\n3,4,1\n5,7,0\n", ["0", "1", "2"], 3),
        ("#,x,y\n1.5,2,0\n3,4,1\n5,7,0\n", ["#", "x", "y"], 3),
        (",a,y\n0,1.5,p\n1,2.5,q\n2,4,p\n", ["Unnamed: 0", "a", "y"], 3),
        ('"a","y"\n"r1",1.5,"p"\n"r2",2.5,"q"\n"r3",4,"p"\n', ["row", "a", "y"], 3),
        ("a,a,a ,y\n1,2,3,p\n4,5,6,q\n7,8,9,p\n", ["a", "a.1", "a.2", "y"], 3),
        ("a,y\n'x, 1',p\n'z, 2',q\nw,p\n", ["a", "y"], 3),
    ],
)
def test_the_header_is_told_from_data(text, names, rows):
    table = read_table(text.encode())
    assert ([column.name for column in table.columns], len(table)) == (names, rows)


def test_sparse_arff_omits_zeros_and_first_levels():
    text = "@relation r\n@attribute a numeric\n@attribute b {7,3}\n@attribute y {p,q}\n"
    text += "@data\n{0 2.5,2 q}\n{1 3}\n{}\n"
    table = read_table(text.encode())
    assert table.typed().to_dict("list") == {"a": [2.5, 0, 0], "b": ["7", "3", "7"]}
    assert table.classes[table.y].tolist() == ["q", "p", "p"]


def test_nested_json_becomes_dotted_columns():
    records = [{"size": {"width": width}, "tags": ["a", width % 2], "y": width > 3} for width in (1, 2, 5, 6)]
    table = read_table(json.dumps(records).encode(), "y")
    assert table.schema.kinds == {"tags": Kind.CATEGORICAL, "size.width": Kind.NUMERIC}


@pytest.mark.parametrize(
    ("text", "option", "answers"),
    [
        ("a,y\n01/02/2024,p\n03/04/2024,q\n05/04/2024,p\n", "day_first", {True: 19754, False: 19724}),
        ("a\ty\n1,234\tp\n5,678\tq\n12\tp\n", "decimal", {",": 1.234, ".": 1234}),
        ("a;y\n1.234;p\n5.678;q\n12;p\n", "decimal", {",": 1234, ".": 1.234}),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it_for_later_files_too(text, option, answers):
    with pytest.raises(InputError, match=f"{option}="):
        read_table(text.encode())
    for choice, first in answers.items():
        table = read_table(text.encode(), options=ReadOptions(**{option: choice}))
        assert table.typed().a[0] == first
        assert table.schema.transformer().transform(read_like(text.encode(), table.schema)).a[0] == first


def test_spreadsheet_day_numbers_are_pointed_out_and_can_be_made_dates():
    data = respelled("joined", lambda day: (pd.Timestamp(day) - pd.Timestamp("1899-12-30")).days).encode()
    assert "ReadOptions(kinds={'joined': 'date'})" in " ".join(read_table(data).notices)
    assert read_table(data, options=ReadOptions(kinds={"joined": "date"})).typed().joined[0] == 19362


def test_leading_zeros_are_pointed_out_until_the_kind_is_given():
    text = "zip,size,y\n" + "".join(f"{n % 9 * 1500:05},0.0{n},{n % 2}\n" for n in range(1, 40))
    assert "written with leading zeros: 'zip'. If" in read_table(text.encode()).notices[-1]
    assert read_table(text.encode(), "y", ReadOptions(kinds={"zip": "categorical"})).notices == ()


def test_other_encodings_take_an_option_that_is_remembered():
    data = CSV.replace("Köln", "Москва").replace("ã", "a").encode("cp1251")
    schema = read_table(data, options=ReadOptions(encoding="cp1251")).schema
    assert "Москва" in read_like(data, schema).town.tolist()


def test_short_rows_and_stray_quotes_are_pointed_out():
    short = CSV.replace("\n9,", "\n")
    assert "fewer than 6 fields" in " ".join(read_table(short.encode()).notices)
    lines = [f"{chr(34) * (row in (3, 9))}note {row % 4}\t{row % 3}\n" for row in range(30)]
    assert "swallow 6 rows after 'note 3" in " ".join(
        read_table("".join(["a\ty\n", *lines]).encode()).notices
    )


def test_one_blank_label_is_counted_and_leaves_the_others_whole_numbers():
    table = read_table(b"a,y\n1.5,1\n2.5,\n3.5,10\n4.5,2\n5.5,1\n")
    assert (table.classes.tolist(), table.classes.dtype.kind) == ([1, 2, 10], "i")
    assert (table.labelled.tolist(), table.unlabelled) == ([0, 2, 3, 4], 1)


def test_a_second_file_keeps_every_row_and_the_spelling_of_identifiers():
    schema = read_table(("Title\n" + saved(sep=";", decimal=",")).encode()).schema
    frame = read_like(b"AGE;id;town;joined;income\n30;007;Oslo;;1,250\n;008;;;\n", schema)
    assert frame.id.tolist() == ["007", "008"]
    assert schema.transformer().transform(frame).loc[0, ["age", "income"]].tolist() == [30, 1.25]
    with pytest.raises(InputError, match="lacks the column 'income'"):
        read_like(b"age;town;joined\n30;Oslo;\n", schema)
    with pytest.raises(InputError, match="lacks the target column 'churn'"):
        labelled_rows(frame, schema)


def test_a_second_file_without_header_or_target_is_matched_by_position():
    schema = read_table(b"p,1.5,2\nq,2.5,4\np,3.5,8\n", "0").schema
    assert read_like(b"9.5,7\n", schema).to_dict("list") == {"1": [9.5], "2": [7]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (HEADER, "no rows of data"),
        ("a\n1\n2\n", "fewer than two columns"),
        (CSV + "25,Oslo,2024-01-01,1,2,3,yes\n", "line 26 has 7 fields where the table has 6"),
        (CSV + '25,"Oslo,2024-01-01,1,2,yes\n', "quote that opens in line 26"),
        ('[{"a": 1},]', "not valid JSON .*line 1"),
        (ARFF_HEADER + "@data\n1,2\n", "line 10 does not hold one value"),
        ('{"columns": ["a", "y"], "data": [[1, 2], [3]]}', "rows differ in length"),
        ("%PDF-1.7", "it is a PDF"),
        (zipped(a="1", b="2"), "holds 2 files"),
        (gzip.compress(CSV.encode())[:-20], "ended before"),
        (PEOPLE.to_parquet()[:-20], "not valid Parquet"),
    ],
    ids=range(12),
)
def test_a_bad_file_is_refused_with_its_cause(content, message):
    with pytest.raises(InputError, match=message):
        read_table(io.BytesIO(as_bytes(content)))


def test_mistaken_names_are_refused_with_the_closest(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv.*No such file"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="Closest: 'churn'"):
        read_table(CSV.encode(), "chrun")
    with pytest.raises(InputError, match="Closest: 'data'"):
        read_table(VARIANTS["xlsx"], options=ReadOptions(sheet="dat"))


@pytest.mark.parametrize("variant", ["plain", "gzip", "zip", "parquet", "xlsx", "arff", "json lines"])
@pytest.mark.parametrize(("limit", "size"), [("bytes", 700), ("rows", 23), ("columns", 5), ("classes", 1)])
def test_limits_name_the_option_that_raises_them(variant, limit, size):
    with pytest.raises(InputError, match=f"max_{limit}="):
        read_table(as_bytes(VARIANTS[variant]), limits=Limits(**{f"max_{limit}": size}))


def damaged(data, random):
    data = bytearray(data)
    pieces = [
        b",",
        b";",
        b'"',
        b"'",
        b"\n",
        b"\r",
        b" ",
        b"\0",
        b"\xff",
        b"{",
        b"]",
        b"#",
        b"1e999",
        b"9" * 40,
        b"\\",
    ]
    for _ in range(random.integers(1, 6)):
        start = random.integers(min(len(data), random.choice([60, 10**6])) + 1)
        end = start + random.choice([0, 1, 1, 5, 50, 10**6], p=[0.3, 0.2, 0.2, 0.15, 0.1, 0.05])
        data[start:end] = (
            pieces[random.integers(len(pieces))]
            if random.random() < 0.7
            else random.bytes(random.integers(3))
        )
    return bytes(data)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(3))
def test_damaged_files_give_a_table_or_one_clear_line(seed):
    random = np.random.default_rng(seed)
    for content in VARIANTS.values():
        data = damaged(as_bytes(content), random)
        try:
            table = read_table(data)
        except InputError as error:
            refusal = str(error)
        else:
            refusal = ""
            assert table.typed().shape == (len(table.y), len(table.schema.kinds))
            assert len(read_like(data, table.schema)) >= len(table)
        assert "\n" not in refusal


def test_stray_spaces_far_down_a_file_change_nothing():
    rows = [f"{row % 97}.5,{'ab'[row % 2]},{'xyz'[row % 3]}" for row in range(15_000)]
    clean, spaced = (
        read_table("\n".join(["size,kind,label", *rows, *last]).encode())
        for last in (["?,a,x", "2.5,b,y"], [" ?, a, x", " 2.5, b, y"])
    )
    pd.testing.assert_frame_equal(spaced.typed(), clean.typed())
    assert spaced.classes[spaced.y].tolist() == clean.classes[clean.y].tolist()
