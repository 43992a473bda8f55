"""`ipt rules` and `ipt map`: what the meta-database has learned."""

from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ipt_engine.messages.errors import unknown
from ipt_engine.writing.replacement import replacing
from recommender.cli.console import note, print_json, print_lines
from recommender.cli.options import INPUT, db_option, json_option, task_option
from recommender.cli.outputs import writing

if TYPE_CHECKING:
    from ipt_engine.models.families import ModelFamily
    from metadb.rules.knowledge import Knowledge

_FOLDER = click.Path(file_okay=False, path_type=Path)
_model = click.option("--model", default="linear", show_default=True, metavar="NAME", help="The model.")
_scoring = click.option("--scoring", metavar="NAME", help="Also list the stacked recipes, in this metric.")


def _open(db: Path | None, model: str) -> tuple["Knowledge", "ModelFamily"]:
    from ipt_engine.models.catalogue import resolve_model
    from metadb.rules.knowledge import knowledge_for

    family = resolve_model(model).family
    knowledge, notices = knowledge_for(family.name, db)
    for notice in notices:
        note(notice)
    return knowledge, family


def _recipe_metric(knowledge: "Knowledge", family: "ModelFamily", scoring: str | None) -> str:
    from ipt_engine.models.scoring import resolve_scoring
    from ipt_engine.tables.target import Task
    from metadb.store.records import METRICS

    asked = resolve_scoring(scoring or "accuracy")
    known = [each for each in METRICS if knowledge.has_recipes(family.name_for(Task.CLASSIFICATION), each)]
    if known and asked.name not in known and asked.task is not Task.REGRESSION:
        raise unknown(f"metric for {family.name}", scoring, known)
    return asked.name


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
@db_option
@click.option("--out", type=_FOLDER, help="Also draw each method's tree into this folder.")
@json_option
def rules(model: str, scoring: str | None, db: Path | None, out: Path | None, as_json: bool) -> None:
    """Show what has paid on each kind of column, and how much evidence each method needs."""
    from metadb.rules.knowledge import load_knowledge
    from recommender.views.pictures import tree_picture
    from recommender.views.rulebook import rulebook, rulebook_text, telling_rules

    knowledge, family = _open(db, model)
    own = load_knowledge(db)
    book = rulebook(knowledge, family, _recipe_metric(own, family, scoring), own)
    if out:
        trees = {
            f"{family.name}-{rule.kind}-{rule.name}".replace(" ", "-"): tree_picture(rule, family.name)
            for rule in telling_rules(knowledge, family.name)
        }
        note(f"Drew {len(_save(trees, out))} trees into {out}.")
    if as_json:
        print_json(book)
    else:
        print_lines(rulebook_text(book, stacked=scoring is not None).split("\n"))


@click.command("map")
@click.argument("file", type=INPUT, required=False)
@click.option("--target", metavar="COL", help="FILE's target column.  [default: the last]")
@_model
@click.option("--scoring", metavar="NAME", help="A metric, which can tell FILE's task.")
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
    knowledge, family = _open(db, model)
    som, placed = knowledge.map, defaultdict(list)
    if table is not None:
        located = som.locate(describe_attributes(draw_sample(table)))[0]
        for column, cell in zip(table.schema.kinds, located.tolist(), strict=True):
            placed[cell].append(column)
    figures = {
        "clusters": u_matrix_picture(som, placed),
        "meta-features": feature_picture(som),
        f"methods-{family.name}": method_picture(som, knowledge.neighbourhoods(family.name), family.name),
    }
    paths = _save(figures, out)
    if as_json:
        cells = {column: divmod(cell, SIDE) for cell, columns in placed.items() for column in columns}
        print_json(
            {
                "pictures": paths,
                "clusters": som.clusters.reshape(SIDE, SIDE).tolist(),
                "names": som.names,
                "columns": cells,
            }
        )
    else:
        print_lines(paths)
