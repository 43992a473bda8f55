"""The Markdown tables that `scripts/benchmark skill` prints."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from scripts.benchmarks.markdown import print_table
from scripts.benchmarks.ours import RECIPES
from scripts.benchmarks.skill import RUN, skill

# A table counts as harmed if its skill is below this.
HARMED = -3.0
# A cold search counts as having gained if it is this far ahead of the default.
GAINED = 1.0
LONG = 10_000
# Files of errors have five significant digits.
_ROUNDING = 1e-4


def _shown(value: float, form: str) -> str:
    return "" if pd.isna(value) else format(value, form)


def _share(values: pd.Series) -> str:
    return f"{values.mean():.0%} of {values.count()}" if values.count() else ""


def summary(tables: pd.DataFrame) -> dict[str, object]:
    """Of one system with one model. Every table weighs the same, however many splits it has."""
    skills = tables.skill.dropna()
    return {
        "tables": len(skills),
        "skill": _shown(skills.mean(), ".1f"),
        "standard error": _shown(skills.sem(), ".1f"),
        "median": _shown(skills.median(), ".1f"),
        "worst": _shown(skills.min(), ".1f"),
        "harmed": _shown((skills < HARMED).mean(), ".0%"),
        "failures": tables.failures.sum(),
        "accuracy": _shown(tables.accuracy.mean(), ".3f"),
        "median steps": _shown(tables.steps.dropna().median(), ".3g"),
        "median seconds": _shown(tables.seconds.median(), ".2f"),
    }


def conduct(tables: pd.DataFrame) -> dict[str, object]:
    """Brevity, the promised range and log loss. Each share is of the tables that have the figure."""
    changes = tables.loss_change.dropna()
    # By the same measure as for skill: a loss that is more than 3% above the baseline's.
    worse = changes > -HARMED / 100 * (tables.log_loss - tables.loss_change).dropna()
    return {
        "median columns changed": _shown(tables.changed.dropna().median(), ".0%"),
        "steps that help": _share(tables.helping),
        "gain in range": _share(tables.in_range),
        f"over {LONG:,} rows": _share(tables.in_range[tables.rows > LONG]),
        "median change in log loss": _shown(changes.median(), "+.3f"),
        "log loss harmed": _share(worse),
    }


def leads(tables: pd.DataFrame) -> list[dict[str, object]]:
    """Of `suggest` over the best fixed recipe and over its own parts, table by table, on one suite."""
    rows = []
    for model, run in tables.groupby("model", sort=False):
        skills = run.pivot(index="dataset", columns="system", values="skill")
        recipes = skills.filter(RECIPES).mean().dropna().nlargest(1).index
        for rival in skills.filter([*recipes, "evidence", "no-map"]) if "suggest" in skills else ():
            lead = skills.suggest - skills[rival]
            rows.append(
                {
                    "model": model,
                    "over": f"{rival}, the best fixed recipe" if rival in RECIPES else rival,
                    "lead": _shown(lead.mean(), ".1f"),
                    "standard error": _shown(lead.sem(), ".1f"),
                    "ahead, behind": f"{(lead > 0).sum()}, {(lead < 0).sum()}",
                }
            )
    return rows


def searches(tables: pd.DataFrame) -> list[dict[str, object]]:
    """What each search adds to the suggestion, table by table, and how true its score is, on one suite."""
    rows = []
    for (model, system), run in tables[tables.scored.notna()].groupby(["model", "system"], sort=False):
        suggested = tables[(tables.model == model) & (tables.system == "suggest")].set_index("dataset").skill
        lead = run.set_index("dataset").skill - suggested
        rows.append(
            {
                "model": model,
                "system": system,
                "over suggest": f"{lead.mean():.1f} ± {lead.sem():.1f}" if lead.count() else "",
                "score given": _share(run.scored),
                "within two errors": _share(run.holds),
                f"over {LONG:,} rows": _share(run.holds[run.rows > LONG]),
                "overstated": f"{run.overstated.mean():.1f} ± {run.overstated.sem():.1f}",
            }
        )
    return rows


def warm_starts(tables: pd.DataFrame) -> list[dict[str, object]]:
    """Each warm search against each cold one, on the tables where the cold one gains on the default."""
    rows = []
    for model, run in tables.groupby("model", sort=False):
        skills = run.pivot(index="dataset", columns="system", values="skill")
        colds = skills.filter(like="search-cold:") if "default" in skills else ()
        for cold, warm in product(colds, skills.filter(like="search:")):
            lead = (skills[warm] - skills[cold])[skills[cold] - skills.default > GAINED]
            found = {"median lead": _shown(lead.median(), ".1f"), "not behind": _share(lead >= 0)}
            rows.append({"model": model, "warm": warm, "cold": cold, **found})
    return rows


def print_summaries(tables: pd.DataFrame) -> None:
    for suite, rows in tables.groupby("suite", sort=False):
        runs = rows.groupby(["model", "system"], sort=False)
        print_table(
            f"Skill on `{suite}`",
            [{"model": model, "system": system, **summary(run)} for (model, system), run in runs],
        )
        print_table(
            f"Brevity, range and log loss on `{suite}`",
            [
                {"model": model, "system": name, **conduct(run)}
                for (model, name), run in runs
                if name != "baseline"
            ],
        )
        for title, table in (
            ("The lead of `suggest`", leads),
            ("Searches", searches),
            ("Warm starts", warm_starts),
        ):
            if found := table(rows):
                print_table(f"{title} on `{suite}`", found)
    if failures := tables.dropna(subset="failure").groupby("failure").ngroups:
        causes = tables.groupby("failure").agg(
            runs=("dataset", "size"), **{name: (name, "first") for name in (*RUN, "dataset")}
        )
        commonest = causes.nlargest(10, "runs").reset_index()
        print_table(f"The commonest of {failures} causes of failure", commonest.to_dict("records"))


def print_tables(tables: pd.DataFrame) -> None:
    forms = {"skill": ".1f", "error": ".5g", "accuracy": ".3f", "seconds": ".2f", "steps": ".3g"}
    for (suite, model, system), run in tables[tables.system != "baseline"].groupby(RUN, sort=False):
        rows = [
            {
                "table": row["dataset"],
                **{name: _shown(row[name], form) for name, form in forms.items()},
                "first split": row["failure"] if row["failures"] else row["sequence"],
            }
            for row in run.sort_values("skill").to_dict("records")
        ]
        print_table(f"`{system}` with `{model}` on `{suite}`, worst first", rows)


def print_comparison(splits: pd.DataFrame, file: Path) -> None:
    """With the errors in a CSV file that has the columns suite, model, system, dataset, split and error."""
    key = [*RUN, "dataset", "split"]
    both = splits.merge(pd.read_csv(file)[[*key, "error"]].rename(columns={"error": "theirs"}), on=key)
    both["differs"] = ~np.isclose(both.error, both.theirs, rtol=_ROUNDING, atol=1e-12)
    both["their skill"] = list(map(skill, both.theirs, both.baseline, strict=True))
    rows = [
        dict(zip(RUN, names, strict=True))
        | {"splits": len(run), "equal": (~run.differs).sum()}
        | run.groupby("dataset")[["skill", "their skill"]].mean().mean().map("{:.2f}".format).to_dict()
        for names, run in both.groupby(RUN, sort=False)
    ]
    print_table(f"The {len(both)} errors that {file.name} also has", rows)
    if both.differs.any():
        differing = both.loc[both.differs, [*key, "error", "theirs"]]
        print_table("Those that differ", differing.round(6).to_dict("records"))
