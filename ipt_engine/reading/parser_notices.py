"""Notice what the parser of delimited text has quietly mended."""

import re

import pandas as pd

from ipt_engine.reading.cells import holds_numbers, plain_spelling
from ipt_engine.reading.delimited import read_delimited
from ipt_engine.reading.layout import HEAD_ROWS
from ipt_engine.reading.options import Reading

_CELLS_EXAMINED = 100
_PADDED = re.compile(rb"(?<![\w.:/-])0\d{2,}(?![\w.:/-])")
_HEAD_BYTES = 50_000


def repair_notices(text: bytes, reading: Reading, frame: pd.DataFrame) -> list[str]:
    """Parsers pad a short row, and let a stray quote swallow the rows up to the next one, without a word."""
    separator, gaps = reading.separator or " ", frame.shape[1] - 1
    if separator == " " or gaps < 1:
        return []
    notices = []
    if frame.iloc[:, -1].hasnans:
        # The last row may be a note, which is reported as such.
        rows = len(frame) - 1 + reading.header + reading.units_rows
        last_line = text.rfind(b"\n", 0, -1) + 1
        if text.count(separator.encode(), 0, last_line) < rows * gaps:
            notices.append(
                f"Some rows have fewer than {gaps + 1} fields. Their last columns were taken as missing, so "
                "check that no field in the middle is lost."
            )
    if reading.quote.encode() in text:
        for name, cells in frame.loc[:, [dtype.kind == "O" for dtype in frame.dtypes]].items():
            for cell in cells[cells.astype(str).str.contains("\n", regex=False)].head(_CELLS_EXAMINED):
                lines = cell.split("\n")
                if len(lines) > 2 and all(line.count(separator) == gaps for line in lines[1:-1]):
                    swallowed = f"A stray quote in column {name!r} seems to swallow {len(lines) - 1:,} rows"
                    return [*notices, f"{swallowed} after {lines[0][:40]!r}. Remove it from the file."]
    return notices


def padded_columns(text: bytes, reading: Reading, frame: pd.DataFrame) -> list[str]:
    """Numbers whose leading zeros the parser has dropped, judging by the first rows. Postcodes are such."""
    if not _PADDED.search(text, 0, _HEAD_BYTES):
        return []
    head = read_delimited(text, **reading.delimited(), verbatim=frame.columns, most_rows=HEAD_ROWS)
    numbers = head.loc[:, [holds_numbers(dtype) for dtype in frame.dtypes]].astype("str")
    return [plain_spelling(name) for name, cells in numbers.items() if cells.str.fullmatch(r"0\d{2,}").any()]
