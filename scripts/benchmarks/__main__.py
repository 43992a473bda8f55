"""Measure the product beside its peers, and print Markdown tables."""

from importlib import import_module
from importlib.metadata import PackageNotFoundError
from pathlib import Path

import click

from scripts.benchmarks.protocol.models import MODELS
from scripts.benchmarks.protocol.suites import SUITES, Dataset, read_suite
from scripts.benchmarks.scores import CACHE, Case, gather_scores
from scripts.benchmarks.skill import by_split, by_table
from scripts.benchmarks.skill_tables import print_comparison, print_summaries, print_tables
from scripts.benchmarks.systems import NAMES, find_system

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
DB = click.option("--db", type=FILE, help="A meta-database in place of the shipped one.")


@click.group(help=__doc__, context_settings={"show_default": True, "max_content_width": 110})
def main() -> None:
    pass


def _list_option(name: str, default: str | None, text: str, choices=None):
    def parse(context, parameter, given: str | None) -> list[str]:
        words = list(dict.fromkeys(given.split(","))) if given else []
        if choices:
            return [click.Choice(choices).convert(word, parameter, context) for word in words]
        return words

    return click.option(name, default=default, callback=parse, metavar="A,B", help=text)


def _datasets(folders: dict[str, Path | None], split: str, rows, tables, every: int) -> list[Dataset]:
    datasets = []
    for suite, folder in folders.items():
        if not folder:
            raise click.UsageError(f"the suite {suite} needs --{'raw' if suite == 'raw' else 'corpus'}")
        if not (folder / "manifest.csv").exists():
            raise click.UsageError(f"{folder} has no manifest.csv")
        if suite == "published" and split == "train":
            raise click.UsageError("the suite published is only for reporting, so it needs --split test")
        found = read_suite(suite, folder, split, rows)
        datasets += [each for each in found if not tables or each.name in tables][::every]
    if not datasets or (every == 1 and set(tables) - {each.name for each in datasets}):
        lacking = ", ".join(sorted(set(tables) - {each.name for each in datasets}))
        raise click.UsageError(f"the {split} split of these suites has no table {lacking}".rstrip())
    return datasets


@main.command()
@click.option("--raw", type=FOLDER, help="The folder of raw tables, for the suite raw.")
@click.option("--corpus", type=FOLDER, help="The folder of clean tables, for the suites clean and published.")
@click.option("--split", type=click.Choice(["train", "test"]), default="train", help="Develop on train.")
@_list_option("--suites", None, f"Of {', '.join(SUITES)}; by default raw and clean, as given.", SUITES)
@_list_option("--models", "linear", f"Of {', '.join(MODELS)}.", list(MODELS))
@_list_option("--systems", "default,suggest", f"Of {', '.join(NAMES)}. The baseline always runs.")
@_list_option("--tables", None, "Only the tables with these names.")
@click.option("--every", type=click.IntRange(1), default=1, metavar="N", help="Only every Nth table.")
@click.option("--rows", type=click.IntRange(20), help="Cut each table to this many rows.")
@click.option("--first-split", is_flag=True, help="Only one split of each table.")
@click.option("--each-step", is_flag=True, help="Also leave out each of our steps in turn, at a fit each.")
@DB
@click.option("--jobs", type=click.IntRange(1), default=1, help="Cases at once, each on one core.")
@click.option("--per-table", is_flag=True, help="Also list every table, with its seconds and steps.")
@click.option("--csv", type=click.Path(dir_okay=False), help="Write a row for each split to this file.")
@click.option("--compare", type=FILE, help="Compare the errors with those in a file such as --csv writes.")
@click.option("--cache", type=Path, default=CACHE, show_default=".benchmark", help="Where scores are kept.")
def skill(
    raw, corpus, split, suites, models, systems, tables, every, rows, first_split, db, jobs, cache, **output
) -> None:
    """Score systems on rows that they have not seen, against a fixed baseline."""
    folders = {"raw": raw, "clean": corpus, "published": corpus}
    suites = suites or [suite for suite in ("raw", "clean") if folders[suite]]
    if not suites:
        raise click.UsageError("give a folder of tables with --raw or --corpus")
    datasets = _datasets({suite: folders[suite] for suite in suites}, split, rows, tables, every)
    try:
        chosen = [
            find_system(name, db, output["each_step"]) for name in dict.fromkeys(["baseline", *systems])
        ]
        for system in chosen:
            system.version()
    except (ValueError, PackageNotFoundError) as error:
        raise click.UsageError(str(error)) from error
    cases = [
        Case(system, model, dataset, seed)
        for model in models
        for dataset in datasets
        for seed in dataset.seeds[: 1 if first_split else None]
        for system in chosen
    ]
    splits = by_split(gather_scores(cases, cache, jobs))
    if output["csv"]:
        splits.to_csv(output["csv"], index=False)
    if output["per_table"]:
        print_tables(by_table(splits))
    print_summaries(by_table(splits))
    if output["compare"]:
        print_comparison(splits, output["compare"])


def _section(name: str, entry: str, text: str, *parameters) -> None:
    """Imported when it runs: these reach into the product, and one that breaks must not stop the others."""
    module, function = entry.split(":")

    def run(**given) -> None:
        getattr(import_module(f"scripts.benchmarks.{module}"), function)(**given)

    for parameter in reversed(parameters):
        parameter(run)
    main.command(name, help=text)(run)


QUICK = click.option("--quick", is_flag=True, help="Only the smaller tables.")
CORPUS = click.argument("corpus", type=FOLDER)
_section("diagnoses", "diagnoses:main", "Name and cure planted faults.")
_section("latency", "speed:latency", "Time suggestions.")
_section("judging", "speed:judging", "Time the judging of candidates, against cross_val_score.", QUICK)
_section("budgets", "speed:budgets", "Check the search's time and memory.", QUICK)
_section("predicting", "predicting:predicting", "Time predictions, against pipelines by hand.", QUICK)
_section(
    "fitting",
    "fitting:main",
    "Time and weigh the top suggestion's pipeline, against the default's.",
    QUICK,
    _list_option("--models", "linear,boosting,knn,tree", f"Of {', '.join(MODELS)}.", list(MODELS)),
    click.option("--raw", type=FOLDER, help="Also these tables, with all their rows, if they have no text."),
    click.option("--split", type=click.Choice(["train", "test"]), default="train"),
    click.option("--every", type=click.IntRange(1), default=6, metavar="N", help="Only every Nth of them."),
    DB,
)
_section(
    "own-corpus",
    "own_corpus:main",
    "Build on related tables, and score on others of their kind.",
    _list_option("--models", "linear", f"Of {', '.join(MODELS)}.", list(MODELS)),
    click.option("--regions", type=click.IntRange(1), default=12, help="Tables of each task to build on."),
    click.option("--left-out", type=click.IntRange(2), default=10, help="Tables of each task to score on."),
    DB,
    click.option("--jobs", type=click.IntRange(1), default=1, help="Worker processes of the build."),
    click.option("--fresh", is_flag=True, help="Learn from those tables alone."),
)
_section("scale", "scale:scale", "Time every operation as the table grows.", QUICK)
_section("reading", "reading:main", "Time the reader, against pandas.")
_section("service", "service:main", "Time the HTTP service.")
_section("building", "building:main", "Time a build with two workers against one.")
_section(
    "exports",
    "exports:main",
    "Count the lines of exported scripts, and check them.",
    CORPUS,
    click.option("--model", default="linear"),
    click.option("--keep", type=FOLDER, help="Leave the scripts and their tables here."),
)
_section("theses", "theses:main", "Measure the claims of the three theses.", CORPUS)
_section("pairs", "pairs:main", "Measure Reis's two meta-models.", DB)

if __name__ == "__main__":
    main(prog_name="scripts/benchmark")
