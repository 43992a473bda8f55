"""`ipt rules`: what the meta-database has learned."""

from pathlib import Path

import click

from ipt_engine.messages.errors import unknown
from recommender.cli.console import note, print_json, print_lines
from recommender.cli.knowledge import FOLDER, model_option, open_knowledge, save_pictures
from recommender.cli.options import db_option, json_option
lazy from ipt_engine.models.families import ModelFamily
lazy from ipt_engine.models.scoring import resolve_scoring
lazy from ipt_engine.tables.target import Task
lazy from metadb.rules.knowledge import Knowledge, load_knowledge
lazy from metadb.store.records import METRICS
lazy from recommender.views.pictures import tree_picture
lazy from recommender.views.rulebook import rulebook, telling_rules
lazy from recommender.views.rulebook_text import rulebook_text

_scoring = click.option("--scoring", metavar="NAME", help="Also list the stacked recipes, in this metric.")


def _recipe_metric(knowledge: Knowledge, family: ModelFamily, scoring: str | None) -> str:

    asked = resolve_scoring(scoring or "accuracy")
    known = [each for each in METRICS if knowledge.has_recipes(family.name_for(Task.CLASSIFICATION), each)]
    if known and asked.name not in known and asked.task is not Task.REGRESSION:
        raise unknown(f"metric for {family.name}", scoring, known)
    return asked.name


@click.command()
@model_option
@_scoring
@db_option
@click.option("--out", type=FOLDER, help="Also draw each method's tree into this folder.")
@json_option
def rules(model: str, scoring: str | None, db: Path | None, out: Path | None, as_json: bool) -> None:
    """Show what has paid on each kind of column, and how much evidence each method needs."""

    knowledge, family = open_knowledge(db, model)
    own = load_knowledge(db)
    book = rulebook(knowledge, family, _recipe_metric(own, family, scoring), own)
    if out:
        trees = {
            f"{family.name}-{rule.kind}-{rule.name}".replace(" ", "-"): tree_picture(rule, family.name)
            for rule in telling_rules(knowledge, family.name)
        }
        note(f"Drew {len(save_pictures(trees, out))} trees into {out}.")
    if as_json:
        print_json(book)
    else:
        print_lines(rulebook_text(book, stacked=scoring is not None).split("\n"))
