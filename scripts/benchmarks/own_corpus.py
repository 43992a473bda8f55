"""Whether a build on a user's related tables improves the advice on others of their kind. All are synthetic.

A lender has a small table for each region. Its amounts act through their logarithms, and a check that was
skipped tells of the outcome. Each such effect is too faint to prove on one table, and in the public corpus
most evidence of that strength is chance.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.stats import sem

from metadb.builder import BuildSettings, build, open_workers
from metadb.sources import read_folder
from metadb.store import SHIPPED
from scripts.benchmarks.markdown import print_table
from scripts.benchmarks.ours import suggested
from scripts.benchmarks.protocol.baseline import baseline
from scripts.benchmarks.protocol.measuring import error_and_accuracy
from scripts.benchmarks.protocol.models import make_model
from scripts.benchmarks.protocol.suites import Rows
from scripts.benchmarks.skill import skill

TASKS = ("classification", "regression")
ROWS, TEST_ROWS = 500, 5000
_COLUMNS = 8
# The regions that are left out are numbered from here.
_LEFT_OUT = 1000


def region(number: int, task: str, rows: int) -> Rows:
    """Each region has its own weights and price level."""
    random = np.random.default_rng([number, TASKS.index(task)])
    weights, level = random.uniform(0.2, 0.45, (3, _COLUMNS)), random.uniform(5, 8)
    logarithms, checks = random.standard_normal((2, rows, _COLUMNS))
    skipped = random.random((rows, _COLUMNS)) < 0.2
    risk = logarithms @ weights[0] + (checks * ~skipped) @ weights[1] / 2 + (skipped - 0.2) @ weights[2] * 1.5
    risk += 1.5 * random.standard_normal(rows)
    amounts = pd.DataFrame(np.exp(level + 0.8 * logarithms).round(2)).add_prefix("amount ")
    results = pd.DataFrame(np.where(skipped, np.nan, 50 + 10 * checks).round(1)).add_prefix("check ")
    return Rows(amounts.join(results), risk if task == "regression" else (risk > 0).astype(int), task)


def _own_database(folder: Path, regions: int, models: list[str], base: Path, jobs: int, fresh: bool) -> Path:
    """With the options that `ipt build` has by default."""
    for task in TASKS:
        for number in range(regions):
            table = region(number, task, ROWS)
            table.X.assign(outcome=table.y).to_parquet(folder / f"{task}-{number}.parquet")
    with open_workers(jobs) as workers:
        settings = BuildSettings(tuple(models), fresh=fresh)
        report = build(db := folder / "own.sqlite", read_folder(folder), settings, workers, base=base)
    print(f"Runs added: {report.runs}, in {report.seconds:g} s. Failures: {len(report.failures)}.")
    return db


def _skills(number: int, task: str, family: str, databases: tuple[Path, ...]) -> list[float]:
    table = region(number, task, ROWS + TEST_ROWS)
    train, test = map(table.take, np.split(np.arange(len(table.y)), [ROWS]))
    fits = [suggested(train, make_model(family, task), db=db) for db in databases]
    usual = error_and_accuracy(baseline(train, make_model(family, task)).pipeline, test)[0]
    return [skill(error_and_accuracy(each.pipeline, test)[0], usual) for each in fits]


def main(
    models: list[str], regions: int, left_out: int, db: Path | None, jobs: int, fresh: bool = False
) -> None:
    rows, base = [], db or SHIPPED
    with TemporaryDirectory() as folder:
        databases = base, _own_database(Path(folder), regions, models, base, jobs, fresh)
        for family in models:
            for task in TASKS:
                before, after = np.transpose(
                    [_skills(_LEFT_OUT + number, task, family, databases) for number in range(left_out)]
                )
                rows.append(
                    {
                        "model": family,
                        "task": task,
                        "shipped": f"{before.mean():.1f}",
                        "with the user's tables": f"{after.mean():.1f}",
                        "lead": f"{np.mean(after - before):.1f} ± {sem(after - before):.1f}",
                        "better, worse": f"{np.sum(after > before)}, {np.sum(after < before)}",
                    }
                )
    print_table(f"Skill on {left_out} regions left out, after a build on {regions} others", rows)
