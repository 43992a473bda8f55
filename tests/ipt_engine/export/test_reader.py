"""A script reads what is written as its training table was, and fails on the rest."""

import gzip

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from ipt_engine.export import export_script
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import ReadOptions, make_table, read_table
from tests.ipt_engine.shops import assert_tidy, loaded, script_of

HEADER = "customer_id;size;town;day;label"
ROWS = [f"{n:05};{n % 7},5;{['Köln', 'Jena'][n % 2]};{n % 28 + 1:02}/03/2021;{n % 3}" for n in range(40)]
LABELS = ["no", "yes", "no"] * 20


@pytest.fixture(scope="module")
def shop():
    text = "\n".join(["Export", "", HEADER, *ROWS])
    return script_of(
        Sequence(read_table(text.encode("cp1252"), options=ReadOptions(encoding="cp1252")).schema)
    )


def saved(folder, text, encoding="utf-8"):
    (folder / "rows.csv").write_text(text, encoding=encoding)
    return folder / "rows.csv"


@pytest.mark.parametrize("titles", ["", "Export\n\n", "Export;;;\nby size and town\n\n\n"])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_new_rows_need_no_target_and_may_have_other_titles(shop, tmp_path, titles, encoding):
    path = saved(tmp_path, f"{titles}customer_id;size;town;day\n00002;2,5;Köln;03/03/2021\n;;;\n", encoding)
    assert shop.read_rows(path).to_numpy().tolist() == [["00002", 2.5, "Köln", "03/03/2021"]]
    with pytest.raises(KeyError, match="label"):
        shop.read(path)


@pytest.mark.parametrize(
    "rows",
    [
        [HEADER.replace(";", ","), "1,2.5,Jena,03/03/2021,0"],
        ROWS,
        [HEADER, "1;2.5;Jena;03/03/2021;0"],
        [HEADER, "1;0.125;Jena;03/03/2021;0"],
        [HEADER, "1;2,5 kg;Jena;03/03/2021;0"],
        [HEADER, "1;2,5;Jena;03/25/2021;0"],
        [HEADER, *ROWS, "1;2,5;Jena;Nord;03/03/2021;0"],
        [HEADER, *ROWS, "Total;137,0;;;39"],
    ],
    ids=["commas", "no header", "point", "three decimals", "unit", "month first", "long row", "total"],
)
def test_a_file_that_is_saved_otherwise_is_an_error(shop, tmp_path, rows):
    with pytest.raises((ValueError, AssertionError)):
        shop.clean(shop.read_rows(saved(tmp_path, "\n".join(rows))))


@pytest.mark.parametrize("titles", [[], ["Export", ""]])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_nul_is_skipped_or_refused_and_never_ends_a_cell(titles, encoding, pack, tmp_path):
    text = "\n".join([*titles, HEADER, *ROWS])
    script = script_of(Sequence(read_table(pack(text.encode(encoding))).schema))
    (path := tmp_path / "rows").write_bytes(pack(text.encode(encoding)))
    expected = script.read_rows(path)
    path.write_bytes(pack(text.replace("3,5;Jena", "3\0,5;Je\0na").encode(encoding)))
    if pack is bytes and encoding != "cp1252":
        with pytest.raises(AssertionError, match="NUL"):
            script.read_rows(path)
    else:
        pd.testing.assert_frame_equal(script.read_rows(path), expected)


def test_totals_go_where_the_training_file_had_them_and_no_other_row_does(tmp_path):
    text = "\n".join([HEADER, *ROWS])
    script = script_of(Sequence(read_table(f"{text}\nTotal (40 rows);135,0;;;39\n".encode()).schema))
    assert len(script.read_rows(saved(tmp_path, text))) == 40
    assert len(script.read_rows(saved(tmp_path, f"{HEADER}\n{ROWS[0]}\nTotal (1 rows);0,5;;;0"))) == 1


def test_an_infinity_among_decimal_commas_is_a_gap(tmp_path):
    path = saved(tmp_path, "\n".join([HEADER, *ROWS, "00040;inf;Jena;03/03/2021;1"]))
    script = script_of(Sequence(read_table(path).schema))
    assert script.clean(script.read_rows(path))["size"].isna().tolist() == [False] * 40 + [True]


def test_new_rows_of_a_file_with_no_header_get_their_names(tmp_path):
    schema = read_table(b"a,1.5,7\nb,2.5,9\na,4,8\nb,3,3\n", "0").schema
    rows = script_of(Sequence(schema)).read_rows(saved(tmp_path, "0.5,6\n"))
    assert rows.to_dict("records") == [{"1": 0.5, "2": 6}]


def spelled(form, *others):
    return [*others, *map(form.format, np.arange(60 - len(others)) * 37.5 + 1)]


DAYS = pd.date_range("2021-01-13", periods=60, freq="11D")
COLUMNS = {
    "money": spelled("${:,.2f}", "($1,200.00)", "-", "n/a"),
    "percent": spelled("{}%"),
    "units": spelled("{} kg", "2 lbs", "500 g"),
    "bounds": spelled("{}", "<0.5", "100+", "refused"),
    "durations": [f"{n}:{n % 60:02}:00" for n in range(60)],
    "single precision": np.linspace(0.1, 9, 60, dtype="float32"),
    "huge": [1e300, *np.linspace(0.1, 9, 59)],
    "huge in words": spelled("${}", "$1e300"),
    "NULs": ["a \0", "a", "b\0c", "bc"] * 15,
    "infinite": [np.inf, *np.linspace(0.1, 9, 59)],
    "nullable": pd.array([None, *range(3, 600, 10)][:60], dtype="Int64") ** 2 % 47,
    "timestamps": DAYS,
    "zoned": DAYS.tz_localize("Europe/Prague"),
    "dates": ["unknown", *DAYS[1:].strftime("%d %b %Y")],
    "two formats": [*DAYS[:30].strftime("%d/%m/%Y"), *DAYS[30:].strftime("%d/%m/%Y %H:%M")],
    "levels": ["Red", " red", "None", "?", None, "İzmir"] * 10,
    "codes": pd.Categorical(["01", "02", "10", None] * 15),
    "versions": ["1.1", "1.10", "1.2"] * 20,
    "regions": ["NA", "EMEA", "APAC", None] * 15,
    "cased": ["AA", "Aa", "aa"] * 20,
    "truths": ["Y", "yes", "N", "false", None] * 12,
}
# For these, pandas has no plain way.
EMBEDDED = ("durations", "two formats")


@pytest.mark.parametrize("name", COLUMNS)
def test_cells_are_read_as_the_pipeline_reads_them_from_a_frame_and_from_a_file(name, tmp_path):
    X = pd.DataFrame({"x": COLUMNS[name]})
    path = saved(tmp_path, X.assign(y=LABELS).to_csv(index=False))
    for table in (make_table(X, LABELS), read_table(path)):
        text = export_script(sequence := Sequence(table.schema), None)
        rows = loaded(text).read_rows(path) if table.schema.reading else X
        expected = sequence.to_pipeline().fit_transform(table.raw)
        assert_allclose(loaded(text).build_pipeline().fit_transform(rows), expected, atol=1e-12)
        assert ("def to_numbers(" in text) == (name in EMBEDDED)
    assert_tidy(text)


@pytest.mark.parametrize(
    "names", [range(3), [" a", "b  c", "d"], ["a", "e\u0301", ""]], ids=["numbers", "spaces", "others"]
)
def test_a_frame_needs_no_tidier_names_than_the_training_frame_had(names):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)), columns=names)
    sequence = Sequence(make_table(X, LABELS).schema)
    expected = sequence.to_pipeline("logistic").fit(X, LABELS).predict_proba(X)
    for rows in (X, X.to_numpy())[: 1 + (names == range(3))]:
        assert_allclose(script_of(sequence).build_pipeline().fit(rows, LABELS).predict_proba(rows), expected)


@pytest.mark.parametrize("odd", ["{0} - {1}", "about {0} Guntha"])
def test_many_odd_cells_among_numbers_need_no_embedded_reader(odd):
    cells = [odd.format(n, n + 20) if n % 25 == 0 else str(n) for n in [*range(510, 1010)] * 2]
    X = pd.DataFrame({"area": cells, "rooms": np.arange(1000) % 5})
    sequence = Sequence((table := make_table(X, np.arange(1000) % 2)).schema)
    assert "parse_number" not in export_script(sequence, "linear")
    assert_allclose(script_of(sequence).clean(X)["area"], table.typed()["area"])
