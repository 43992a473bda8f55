"""`ipt map`: pictures of the map of attributes."""

from collections import defaultdict
from pathlib import Path

import click

from recommender.cli.console import print_json, print_lines
from recommender.cli.knowledge import FOLDER, model_option, open_knowledge, save_pictures
from recommender.cli.options import INPUT, db_option, json_option, task_option
lazy from ipt_engine.question import likely_task
lazy from ipt_engine.tables import ReadOptions, read_table
lazy from metadb.metafeatures.attributes import describe_attributes
lazy from metadb.metafeatures.sample import draw_sample
lazy from metadb.rules.attribute_map import SIDE
lazy from recommender.views.pictures import feature_picture, method_picture, u_matrix_picture


@click.command("map")
@click.argument("file", type=INPUT, required=False)
@click.option("--target", metavar="COL", help="FILE's target column.  [default: the last]")
@model_option
@click.option("--scoring", metavar="NAME", help="A metric, which can tell FILE's task.")
@task_option
@db_option
@click.option("--out", type=FOLDER, default="map", show_default=True, help="The folder to draw into.")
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

    options = ReadOptions(task=task, likely_task=likely_task(model, scoring))
    table = read_table(file, target, options) if file else None
    knowledge, family = open_knowledge(db, model)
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
    paths = save_pictures(figures, out)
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
