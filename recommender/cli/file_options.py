"""The options that say which file to read, and how."""

import sys
from dataclasses import asdict, dataclass
from pathlib import Path

import click

from ipt_engine.messages.errors import InputError
from ipt_engine.reading.options import FileOptions, Limits
from recommender.cli.options import bundle, task_option
lazy from ipt_engine.tables import ReadOptions, Schema, Table, read_table
lazy from ipt_engine.tables.target import Task


@dataclass(frozen=True, kw_only=True)
class GivenFile(FileOptions):
    file: Path
    target: str | None
    task: str | None
    group: str | None
    ignore: tuple[str, ...]
    keep: tuple[str, ...]
    kinds: tuple[str, ...]

    def read(
        self,
        limits: Limits,
        any_target: bool = False,
        like: Schema | None = None,
        likely_task: Task | None = None,
    ) -> Table:

        given = {name: value for name, value in vars(self).items() if name not in ("file", "target")}
        given.update(kinds=dict(map(_column_and_kind, self.kinds)), earlier=like, likely_task=likely_task)
        source = sys.stdin.buffer if str(self.file) == "-" else self.file
        return read_table(source, self.target, ReadOptions(**given), limits, any_target=any_target)


def _column_and_kind(given: str) -> tuple[str, str]:
    column, equals, kind = given.rpartition("=")
    if not equals:
        raise InputError(f"--kind takes COL=KIND, such as zip=categorical, not {given!r}.")
    return column, kind.strip().lower()


limit_options = bundle(
    "limits",
    Limits,
    *(
        click.option(
            f"--{name.replace('_', '-')}",
            type=click.IntRange(1),
            default=most,
            metavar="N",
            show_default=True,
        )
        for name, most in asdict(Limits()).items()
    ),
)

file_options = bundle(
    "source",
    GivenFile,
    click.argument("file", type=click.Path(path_type=Path, allow_dash=True)),
    click.option("--target", metavar="COL", help="The column to predict.  [default: the last]"),
    task_option,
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
