"""Build the shipped meta-database: `python -m scripts.build_shipped CORPUS RAW`."""

import sqlite3
from contextlib import closing
from pathlib import Path

import click

from metadb.rules.recipes import PORTFOLIO
from metadb.sources import read_folders
from metadb.store import SHIPPED
from metadb.store.encoding import EFFECT_COLUMNS
from metadb.store.provenance import CARRIED, ORIGINAL, Versions
from metadb.store.writing import open_writer
from recommender.cli.build import build

# The options of `ipt build`. Its models are all six families.
ROWS = 4000
EVALUATIONS = 20
COLUMNS = 3
FULL_SHARE = 0.15
TIMEOUT = 900
SEED = 0
# Each dataset also gets a copy with planted faults. The other families would cost too much.
FAULTS_FOR = ("linear", "tree", "knn")


def carry_over(source: Path, path: Path) -> None:
    """Make `path` from the measurements of the stacked recipes in `source`, which a build does not repeat.

    Their tables get other labels, so that new runs of the same datasets and models are made beside them.
    """
    stacked = [(model, recipe.name) for model, recipes in PORTFOLIO.items() for recipe in recipes]
    # Renamed at the end, or a second call would take an unfinished file for one to resume.
    draft = path.with_name(f"{path.name}.draft")
    draft.unlink(missing_ok=True)
    with open_writer(draft, Versions.current(), source):
        pass
    with closing(sqlite3.connect(draft)) as db:
        db.execute("CREATE TEMP TABLE stacked (model, name, PRIMARY KEY (model, name))")
        db.executemany("INSERT INTO stacked VALUES (?, ?)", stacked)
        db.commit()
        db.executescript(f"""
            PRAGMA foreign_keys = ON;
            DELETE FROM variants WHERE label NOT GLOB '{CARRIED}*'
                AND EXISTS (SELECT 1 FROM variants WHERE label GLOB '{CARRIED}*');
            UPDATE variants SET label = '{CARRIED}' || iif(label = '{ORIGINAL}', '', '-' || label)
                WHERE label NOT GLOB '{CARRIED}*';
            DELETE FROM probes WHERE NOT EXISTS (
                SELECT 1 FROM runs JOIN stacked USING (model) JOIN changes USING (name)
                WHERE runs.id = run AND changes.id = change AND kind = 'recipe'
            );
            DELETE FROM runs WHERE id NOT IN (SELECT run FROM probes);
            UPDATE runs SET evaluations = 0, {", ".join(f"{column} = NULL" for column in EFFECT_COLUMNS)};
            DELETE FROM variants WHERE id NOT IN (SELECT variant FROM runs);
            DELETE FROM datasets WHERE id NOT IN (SELECT dataset FROM variants);
            DELETE FROM failures;
            DELETE FROM learned;
            DELETE FROM state;
            INSERT INTO state (id, revision) VALUES (1, 1);
            PRAGMA foreign_keys = OFF;  -- Each check would read all the probes.
            DELETE FROM changes WHERE id NOT IN (SELECT change FROM probes);
            DELETE FROM software WHERE id NOT IN (SELECT software FROM runs);
            DELETE FROM attributes;
            VACUUM;
        """)
    draft.replace(path)


@click.command(context_settings={"show_default": True})
@click.argument("corpus", type=click.Path(exists=True, file_okay=False))
@click.argument("raw", type=click.Path(exists=True, file_okay=False))
@click.option("--db", type=click.Path(dir_okay=False, path_type=Path), default="new-shipped.sqlite")
@click.option("--every", type=click.IntRange(1), default=1, help="Take one in this many of the datasets.")
@click.option("--jobs", type=click.IntRange(1), help="Worker processes.  [default: one per core]")
def main(corpus: str, raw: str, db: Path, every: int, jobs: int | None) -> None:
    """Build from the train splits of the folders CORPUS and RAW. Run it again to resume.

    When it has finished, copy the file to metadb/shipped.sqlite.
    """
    names = [source.dataset.name for source in read_folders([corpus, raw]).sources]
    if not db.exists():
        carry_over(SHIPPED, db)
    options = {
        "db": db,
        "rows": ROWS,
        "evaluations": EVALUATIONS,
        "columns": COLUMNS,
        "full-share": FULL_SHARE,
        "timeout": TIMEOUT,
        "seed": SEED,
        "jobs": jobs,
    }
    given = [f"--{name}={value}" for name, value in options.items() if value is not None]
    only = [f"--only={name}" for name in names[::every] if every > 1]
    for stage in (["--no-learn"], ["--faults=1", *(f"--model={name}" for name in FAULTS_FOR)]):
        build.main([corpus, raw, "--fresh", *given, *only, *stage], standalone_mode=False)


if __name__ == "__main__":
    main()
