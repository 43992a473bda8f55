"""The options that say which file to read, and how."""

from __future__ import annotations

import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ipt_engine.messages.errors import InputError
from recommender.cli.options import bundle

if TYPE_CHECKING:
    from ipt_engine.tables import Limits, Schema, Table


@dataclass(frozen=True)
class GivenLimits:
    max_bytes: int | None
    max_rows: int | None
    max_columns: int | None
    max_classes: int | None

    def resolved(self) -> Limits:
        from ipt_engine.tables import Limits

        return Limits(**{name: limit for name, limit in asdict(self).items() if limit is not None})


@dataclass(frozen=True)
class GivenFile:
    file: Path
    target: str | None
    group: str | None
    ignore: tuple[str, ...]
    keep: tuple[str, ...]
    kinds: tuple[str, ...]
    separator: str | None
    encoding: str | None
    decimal: str | None
    header: bool | None
    skip_rows: int | None
    sheet: str | None
    day_first: bool | None

    def read(self, limits: GivenLimits, any_target: bool = False, like: Schema | None = None) -> Table:
        from ipt_engine.tables import ReadOptions, read_table

        options = ReadOptions(
            separator=self.separator,
            encoding=self.encoding,
            decimal=self.decimal,
            header=self.header,
            skip_rows=self.skip_rows,
            sheet=self.sheet,
            day_first=self.day_first,
            kinds=dict(map(_column_and_kind, self.kinds)),
            keep=self.keep,
            ignore=self.ignore,
            group=self.group,
            earlier=like,
        )
        source = sys.stdin.buffer if str(self.file) == "-" else self.file
        return read_table(source, self.target, options, limits.resolved(), any_target=any_target)


def _column_and_kind(given: str) -> tuple[str, str]:
    column, equals, kind = given.rpartition("=")
    if not equals:
        raise InputError(f"--kind takes COL=KIND, such as zip=categorical, not {given!r}.")
    return column, kind.strip().lower()


limit_options = bundle(
    "limits",
    GivenLimits,
    *(
        click.option(f"--max-{what}", type=click.IntRange(1), metavar="N", help=f"Accept this many {what}.")
        for what in ("bytes", "rows", "columns", "classes")
    ),
)

file_options = bundle(
    "source",
    GivenFile,
    click.argument("file", type=click.Path(path_type=Path, allow_dash=True)),
    click.option("--target", metavar="COL", help="The column to predict.  [default: the last]"),
    click.option("--group", metavar="COL", help="Not a feature; a search never splits a group's rows."),
    click.option("--ignore", metavar="COL", multiple=True, help="Not a feature. Repeatable."),
    click.option("--keep", metavar="COL", multiple=True, help="Restore a left-out column. Repeatable."),
    click.option(
        "--kind",
        "kinds",
        metavar="COL=KIND",
        multiple=True,
        help="numeric, categorical, boolean, date, text or identifier. Repeatable.",
    ),
    click.option("--separator", metavar="CHAR", help="One character, 'tab' or 'space'."),
    click.option("--encoding", metavar="NAME", help="Such as utf-8 or cp1250."),
    click.option("--decimal", metavar="MARK", help="'.' or ','."),
    click.option("--header/--no-header", default=None, help="Whether the first row holds the names."),
    click.option("--skip-rows", type=int, metavar="N", help="Lines above the table."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option("--day-first/--month-first", default=None, help="How to read a date such as 01/02/2024."),
)
