"""`ipt rules` and `ipt map`: what the meta-database has learned."""

from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ipt_engine.messages.errors import unknown
from ipt_engine.writing.replacement import replacing
from recommender.cli.console import note, print_json, print_lines
from recommender.cli.options import INPUT, db_option, json_option
from recommender.cli.outputs import writing

if TYPE_CHECKING:
    from metadb.rules.knowledge import Knowledge

_FOLDER = click.Path(file_okay=False, path_type=Path)
_model = click.option(
    "--model", default="logistic", show_default=True, metavar="NAME", help="The classifier."
)
_scoring = click.option(
    "--scoring", default="accuracy", show_default=True, metavar="NAME", help="The metric."
)


def _open(db: Path | None, model: str, scoring: str) -> tuple["Knowledge", str, str]:
    from ipt_engine.models.catalogue import resolve_model
    from ipt_engine.models.scoring import resolve_scoring
    from ipt_engine.tables.target import Task
    from metadb.rules.knowledge import load_knowledge
    from metadb.store.records import METRICS

    knowledge, family, metric = (
        load_knowledge(db),
        resolve_model(model).family.name_for(Task.CLASSIFICATION),
        resolve_scoring(scoring).name,
    )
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
@db_option
@click.option("--out", type=_FOLDER, help="Also draw each method's tree into this folder.")
@json_option
def rules(model: str, scoring: str, db: Path | None, out: Path | None, as_json: bool) -> None:
    """Show when each method helps a column, and what makes each recipe pay."""
    from recommender.views.pictures import tree_picture
    from recommender.views.rulebook import rulebook, rulebook_text

    knowledge, family, metric = _open(db, model, scoring)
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
@db_option
@click.option("--out", type=_FOLDER, default="map", show_default=True, help="The folder to draw into.")
@json_option
def draw_map(
    file: Path | None, target: str | None, model: str, scoring: str, db: Path | None, out: Path, as_json: bool
) -> None:
    """Draw the map's clusters, its meta-features, where each method wins, and where FILE's columns fall."""
    from ipt_engine.tables import read_table
    from metadb.metafeatures.measures import characterise
    from metadb.rules.attribute_map import SIDE
    from recommender.views.pictures import feature_picture, method_picture, u_matrix_picture

    knowledge, family, metric = _open(db, model, scoring)
    som, placed = knowledge.map, defaultdict(list)
    if file:
        features = characterise(read_table(file, target))
        for column, cell in zip(features.columns, som.locate(features.attributes)[0].tolist(), strict=True):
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
