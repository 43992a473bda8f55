"""`ipt apply`: transformed rows or predictions."""

from pathlib import Path

import click

from ipt_engine.reading.options import Limits
from recommender.cli.console import note
from recommender.cli.file_options import limit_options
from recommender.cli.options import INPUT, OUTPUT, saved_model_option
from recommender.cli.outputs import check_outputs, writing
lazy from ipt_engine.tables.second_file import open_like
lazy from recommender.applying import application
lazy from recommender.cli import row_files
lazy from recommender.cli.sequence_file import load_saved


@click.command()
@click.argument("sequence", type=INPUT, metavar="SEQUENCE.json")
@click.option("--train", type=INPUT, required=True, help="The labelled rows that the steps learn from.")
@click.option("--to", type=INPUT, help="The rows to work on.  [default: the training file's]")
@click.option("--predict", is_flag=True, help="Write predictions, not transformed columns.")
@saved_model_option
@click.option("--out", type=OUTPUT, required=True, help="A .csv, .tsv or .parquet file.")
@limit_options
def apply(
    sequence: Path,
    train: Path,
    to: Path | None,
    predict: bool,
    model: str | None,
    out: Path,
    limits: Limits,
) -> None:
    """Fit a saved sequence on one file, and write the transformed rows or the predictions of another.

    Every row comes out, in order and with its identifiers.
    """
    check_outputs({"--out": out}, [sequence, train, to])

    row_files.check_format(out)
    saved = load_saved(sequence)
    model = saved.model_name(model) if predict else None
    schema = saved.sequence.schema
    training = open_like(train, schema, limits=limits)
    new = open_like(to, schema, limits=limits, training=training.frame) if to else None
    applied = application.apply_sequence(saved.sequence, training.frame, new.frame if new else None, model)
    for path, opened in ((train, training), (to, new)):
        for notice in opened.notices if opened else ():
            note(f"{path}: {notice}")
    for notice in applied.notices:
        note(notice)
    with writing(out):
        row_files.save_rows(applied.blocks(), out)
