"""`ipt export`: a saved sequence as a script."""

from dataclasses import replace
from pathlib import Path

import click

from recommender.cli.options import INPUT, OUTPUT, saved_model_option
from recommender.cli.outputs import check_outputs, save_text
lazy from ipt_engine.export import export_script
lazy from recommender.cli.sequence_file import load_saved


@click.command()
@click.argument("file", type=INPUT, metavar="SEQUENCE.json")
@saved_model_option
@click.option("--out", type=OUTPUT, metavar="SCRIPT.py", help="Save the script instead of printing it.")
def export(file: Path, model: str | None, out: Path | None) -> None:
    """Write a saved sequence as a scikit-learn script that runs without this package."""
    check_outputs({"--out": out}, [file])

    saved = load_saved(file)
    sequence = saved.sequence
    if not sequence.origin.scoring and isinstance(scoring := saved.options.get("scoring"), str):
        # Files of format 1 name their metric only among the options.
        sequence = replace(sequence, origin=replace(sequence.origin, scoring=scoring))
    script = export_script(sequence, saved.model_name(model))
    if out:
        save_text(script, out)
    else:
        # Bytes, because Python source is UTF-8 whatever the terminal's encoding.
        click.echo(script.encode(), nl=False)
