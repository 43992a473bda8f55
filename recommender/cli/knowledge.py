"""What `ipt rules` and `ipt map` share: the knowledge for a model, and a folder of pictures of it."""

from pathlib import Path
from typing import Any

import click

from ipt_engine.writing.replacement import replacing
from recommender.cli.console import note
from recommender.cli.outputs import writing
lazy from ipt_engine.models.catalogue import resolve_model
lazy from ipt_engine.models.families import ModelFamily
lazy from metadb.rules.knowledge import Knowledge, knowledge_for

FOLDER = click.Path(file_okay=False, path_type=Path)
model_option = click.option("--model", default="linear", show_default=True, metavar="NAME", help="The model.")


def open_knowledge(db: Path | None, model: str) -> tuple[Knowledge, ModelFamily]:

    family = resolve_model(model).family
    knowledge, notices = knowledge_for(family.name, db)
    for notice in notices:
        note(notice)
    return knowledge, family


def save_pictures(figures: dict[str, Any], folder: Path) -> list[str]:
    paths = [folder / f"{name}.png" for name in figures]
    with writing(folder, announce=False):
        folder.mkdir(parents=True, exist_ok=True)
    for path, figure in zip(paths, figures.values(), strict=True):
        with writing(path, announce=False), replacing(path) as file:
            figure.savefig(file, format="png", dpi=110)
    return list(map(str, paths))
