"""`ipt rules` and `ipt map`: what the meta-database has learned."""

from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ipt_engine.messages.errors import InputError, unknown
from ipt_engine.writing.replacement import replacing
from recommender.cli.console import note, print_json, print_lines
from recommender.cli.options import INPUT, db_option, json_option, task_option
from recommender.cli.outputs import writing

if TYPE_CHECKING:
    from metadb.rules.knowledge import Knowledge

_FOLDER = click.Path(file_okay=False, path_type=Path)
_model = click.option("--model", default="linear", show_default=True, metavar="NAME", help="The model.")
_scoring = click.option("--scoring", metavar="NAME", help="The metric.  [default: accuracy]")


def _open(db: Path | None, model: str, scoring: str | None, task: str | None) -> tuple["Knowledge", str, str]:
    from ipt_engine.models.catalogue import resolve_model
    from ipt_engine.models.scoring import resolve_scoring
    from ipt_engine.question import likely_task
    from ipt_engine.tables.target import Task
    from metadb.rules.knowledge import load_knowledge
    from metadb.store.records import METRICS

    asked = Task(task or likely_task(model, scoring) or Task.CLASSIFICATION)
    kin = resolve_model(model).for_task(asked).family
    if asked is Task.REGRESSION or kin.native:
        what = asked if asked is Task.REGRESSION else kin.name
        raise InputError(f"There are no rules for {what}. `ipt search` measures steps on your own table.")
    knowledge, family = load_knowledge(db), kin.name_for(asked)
    metric = resolve_scoring("accuracy" if scoring is None else scoring).name
    if family in knowledge.families and not knowledge.knows(family, metric):
        raise unknown(
            f"metric for {family}", scoring, [each for each in METRICS if knowledge.knows(family, each)]
        )
    return knowledge, family, metric


def _save(figures: dict[str, Any], folder: Path) -> list[str]:
    paths = [folder / f"{name}.png" for name in figures]
    with writing(folder, announce=False):
        folder.mkdir(parents=True, exist_ok=True)
    for path, figure in zip(paths, figures.values(), strict=True):
        with writing(path, announce=False), replacing(path) as file:
            figure.savefig(file, format="png", dpi=110)
    return list(map(str, paths))


@click.command()
@_model
@_scoring
@task_option
@db_option
@click.option("--out", type=_FOLDER, help="Also draw each method's tree into this folder.")
@json_option
def rules(
    model: str, scoring: str | None, task: str | None, db: Path | None, out: Path | None, as_json: bool
) -> None:
    """Show when each method helps a column, and what makes each recipe pay."""
    from recommender.views.pictures import tree_picture
    from recommender.views.rulebook import rulebook, rulebook_text

    knowledge, family, metric = _open(db, model, scoring, task)
    book = rulebook(knowledge, family, metric)
    if out:
        trees = {
            f"{family}-{rule.method}": tree_picture(rule, family, metric)
            for rule in knowledge.column_rules(family)
        }
        note(f"Drew {len(_save(trees, out))} trees into {out}.")
    if as_json:
        print_json(book)
    else:
        print_lines(rulebook_text(book).split("\n"))


@click.command("map")
@click.argument("file", type=INPUT, required=False)
@click.option("--target", metavar="COL", help="FILE's target column.  [default: the last]")
@_model
@_scoring
@task_option
@db_option
@click.option("--out", type=_FOLDER, default="map", show_default=True, help="The folder to draw into.")
@json_option
def draw_map(
    file: Path | None,
    target: str | None,
    model: str,
    scoring: str | None,
    task: str | None,
    db: Path | None,
    out: Path,
    as_json: bool,
) -> None:
    """Draw the map's clusters, its meta-features, where each method wins, and where FILE's columns fall."""
    from ipt_engine.question import likely_task
    from ipt_engine.tables import ReadOptions, read_table
    from metadb.metafeatures.attributes import describe_attributes
    from metadb.metafeatures.sample import draw_sample
    from metadb.rules.attribute_map import SIDE
    from recommender.views.pictures import feature_picture, method_picture, u_matrix_picture

    options = ReadOptions(task=task, likely_task=likely_task(model, scoring))
    table = read_table(file, target, options) if file else None
    knowledge, family, metric = _open(db, model, scoring, task if table is None else table.target.task)
    som, placed = knowledge.map, defaultdict(list)
    if table is not None:
        located = som.locate(describe_attributes(draw_sample(table)))[0]
        for column, cell in zip(table.schema.kinds, located.tolist(), strict=True):
            placed[cell].append(column)
    figures = {
        "clusters": u_matrix_picture(som, placed),
        "meta-features": feature_picture(som),
        f"methods-{family}": method_picture(som, knowledge.column_rules(family), family, metric),
    }
    paths = _save(figures, out)
    if as_json:
        cells = {column: divmod(cell, SIDE) for cell, columns in placed.items() for column in columns}
        print_json(
            {"pictures": paths, "clusters": som.clusters.reshape(SIDE, SIDE).tolist(), "columns": cells}
        )
    else:
        print_lines(paths)
