"""One small table, in every way that people save it."""

import bz2
import gzip
import io
import lzma
import unicodedata
import zipfile

import numpy as np
import openpyxl
import pandas as pd

ROWS = 24
RANDOM = np.random.default_rng(0)
PEOPLE = pd.DataFrame(
    {
        "id": range(1, ROWS + 1),
        "town": RANDOM.choice(["Köln", "São Paulo", "Oslo"], ROWS),
        "joined": pd.date_range("2023-01-05", periods=ROWS, freq="11D").strftime("%Y-%m-%d"),
        "income": RANDOM.normal(2000, 1800, ROWS).round(2),
        "age": [np.nan, *RANDOM.integers(20, 70, ROWS - 1)],
        "churn": RANDOM.choice(["no", "yes"], ROWS),
    }
)
CSV = PEOPLE.to_csv(index=False, lineterminator="\n")
HEADER, BODY = CSV.split("\n", 1)


def saved(frame=PEOPLE, **arguments):
    return frame.to_csv(index=False, lineterminator="\n", **arguments)


def respelled(column, spell, **arguments):
    return saved(PEOPLE.assign(**{column: PEOPLE[column].map(spell)}), **arguments)


def dates(form):
    return respelled("joined", lambda day: pd.Timestamp(day).strftime(form))


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def workbook(**sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append([None if pd.isna(cell) else cell for cell in row])
    book.save(buffer)
    return buffer.getvalue()


GRID = [list(PEOPLE), *PEOPLE.assign(joined=pd.to_datetime(PEOPLE.joined)).to_numpy().tolist()]
ARFF_HEADER = """% people
@RELATION people
@attribute id integer [1, 24]
@attribute 'town' {Köln, 'São Paulo', Oslo}
@attribute joined date 'yyyy-MM-dd'
@attribute income real
@attribute age numeric
@attribute churn{no,yes}
"""
VARIANTS = {
    "plain": CSV,
    "crlf": CSV.replace("\n", "\r\n"),
    "cr": CSV.replace("\n", "\r"),
    "semicolons": saved(sep=";"),
    "tabs": saved(sep="\t"),
    "pipes": saved(sep="|"),
    "aligned with spaces": saved(sep=" ", na_rep="?").replace(" 20", "    20"),
    "space after separator": CSV.replace(",", ", "),
    "all quoted": saved(quoting=1),
    "trailing separator": CSV.replace("\n", ",\n"),
    "trailing separator in rows only": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "sep line": "sep=;\n" + saved(sep=";"),
    "title": "Customers, 2023\n\n" + CSV,
    "padded title": "Report,,,,,\n,,,,,\n" + CSV,
    "export details": "# Exported: today\nSource,CRM\n" + CSV,
    "group names": "Who,,,Money,,\n" + CSV,
    "units": f"{HEADER}\n,,,EUR,years,\n{BODY}",
    "total": CSV + "Total,,,48000.5,900,12\n",
    "code fence": f"```csv\n{CSV}```\n",
    "empty rows": f"{HEADER}\n\n,,,,,\n{BODY},,,,,\n  \n",
    "repeated header": CSV.replace("\n9,", f"\n{HEADER}\n9,"),
    "spaces in names": CSV.replace("town,", " town ,"),
    **{
        f"missing as {marker}": saved(na_rep=marker)
        for marker in ("?", "NA", "n/a", "<null>", "N/a ", "-", "#DIV/0!")
    },
    "decimal comma": saved(sep=";", decimal=","),
    "quoted decimal comma": saved(decimal=","),
    "thousands commas": respelled("income", "{:,.2f}".format),
    "thousands points": respelled(
        "income", lambda v: f"{v:,.2f}".translate({44: 46, 46: 44}), sep=";", decimal=","
    ),
    "thousands spaces": respelled(
        "income", lambda v: f"{v:,.2f}".translate({44: 160, 46: 44}), sep=";", decimal=","
    ),
    "accounting": respelled("income", lambda v: f"${v:,.2f}" if v > 0 else f"(${-v:,.2f})"),
    "typographic minus": respelled("income", lambda v: str(v).replace("-", "−")),
    "full-width digits": respelled("income", lambda v: "".join(chr(ord(c) + 0xFEE0) for c in str(v))),
    **{
        f"dates as {f}": dates(f)
        for f in ("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d %b %Y", "%B %d, %Y", "%Y/%m/%d")
    },
    "NUL in a cell": CSV.replace("Oslo", "Os\0lo", 1),
    "decomposed accents": unicodedata.normalize("NFD", CSV),
    "careless levels": CSV.replace("Oslo", " OSLO ", 1).replace("yes", "Yes ", 1),
    **{encoding: CSV.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")},
    "gzip": gzip.compress(CSV.encode()),
    "bz2": bz2.compress(CSV.encode()),
    "xz": lzma.compress(CSV.encode()),
    "zip": zipped(**{"people.csv": CSV, "__MACOSX/._people.csv": "x"}),
    "parquet": PEOPLE.to_parquet(),
    "parquet with an index": PEOPLE.set_index("id").to_parquet(),
    **{f"json {o}": PEOPLE.to_json(orient=o) for o in ("records", "columns", "split")},
    "json lines": PEOPLE.to_json(orient="records", lines=True),
    "json with NUL": PEOPLE.to_json(orient="records").replace("Oslo", "Oslo\\u0000", 1),
    "wrapped json": '{"count": 24, "rows": ' + PEOPLE.to_json(orient="records") + "}",
    "xlsx": workbook(data=GRID),
    "xlsx with notes": workbook(notes=[["Read me"]], data=[["Title"], [], *([None, *row] for row in GRID)]),
    "arff": ARFF_HEADER + "@data\n" + saved(header=False, na_rep="?").replace("São Paulo", "'São Paulo'"),
    "keel": ARFF_HEADER + "@outputs churn\n@data\n" + saved(header=False, na_rep="<null>").replace(",", ", "),
}


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content
