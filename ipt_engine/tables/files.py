"""Read a file into a table, and a second file in the same way."""

import io
from pathlib import Path
from typing import IO, Any, TypeAlias

import pandas as pd

from ipt_engine.errors import InputError
from ipt_engine.tables.labels import file_labels
from ipt_engine.tables.options import Limits, Reading, ReadOptions
from ipt_engine.tables.schema import Schema
from ipt_engine.tables.table import Table, assemble, find_column
from ipt_engine.tables.typed import clean_names

Source: TypeAlias = str | Path | bytes | IO[bytes]


def _load(source: Source) -> tuple[pd.DataFrame, Reading]:
    try:
        data = Path(source).read_bytes() if isinstance(source, str | Path) else source
    except OSError as error:
        raise InputError(f"Cannot read {str(source)!r}: {error.strerror}.") from error
    data = data if isinstance(data, bytes) else data.read()
    parquet = data[:4] == b"PAR1"
    frame = (pd.read_parquet if parquet else pd.read_csv)(io.BytesIO(data))
    return frame.set_axis(clean_names(frame.columns), axis=1), Reading("parquet" if parquet else "csv")


def read_table(
    source: Source,
    target: str | None = None,
    options: ReadOptions | None = None,
    limits: Limits | None = None,
    name: str | None = None,
    *,
    any_target: bool = False,
) -> Table:
    frame, reading = _load(source)
    names = frame.columns.tolist()
    chosen = names[-1] if target is None else find_column(target, names, "target column")
    notices = [f"The target is the last column, {chosen!r}. Choose another with --target."] * (target is None)
    labels = frame.pop(chosen)
    return assemble(
        frame,
        labels,
        options or ReadOptions(),
        limits or Limits(),
        any_target,
        reading,
        names.index(chosen),
        notices,
    )


def read_like(
    source: Source, schema: Schema, name: str | None = None, limits: Limits | None = None
) -> pd.DataFrame:
    return _load(source)[0]


def labelled_rows(frame: pd.DataFrame, schema: Schema) -> tuple[pd.DataFrame, Any]:
    """The rows of a `read_like` frame that have a label, without the target, and their cleaned labels."""
    codes, classes = file_labels(frame[schema.target])
    return frame.drop(columns=schema.target)[codes >= 0].reset_index(drop=True), classes[codes[codes >= 0]]


def reading_code(schema: Schema) -> str:
    return (
        f"import pandas as pd\n\n\ndef read(path):\n    X = pd.read_csv(path).dropna(subset={schema.target!r})\n"
        f"    return X, X.pop({schema.target!r})\n"
    )
