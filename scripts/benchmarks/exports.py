"""How long the script of each table's top suggestion is, and whether it is tidy and predicts the same."""

import subprocess
import sys
import tempfile
from pathlib import Path
from types import ModuleType

import numpy as np
import pandas as pd
from ruff import find_ruff_bin

from recommender import ReadOptions, export_script, read_table, suggest
from scripts.benchmarks.markdown import print_table
from scripts.benchmarks.protocol.suites import Dataset, read_suite

ROWS = 1000


def is_tidy(script: Path) -> bool:
    commands = (
        [find_ruff_bin(), *check, "--isolated", "--no-cache", script]
        for check in (["format", "--check"], ["check"])
    )
    return not any(subprocess.run(command, capture_output=True).returncode for command in commands)


def measure(dataset: Dataset, model: str, folder: Path) -> dict[str, object]:
    """Both learn from three rows in four. Their difference is in standard deviations of the predictions."""
    file, frame = folder / dataset.path.name, pd.read_parquet(dataset.path)
    frame.sample(dataset.rows, random_state=0).sort_index().reset_index(drop=True).to_parquet(file)
    table = read_table(file, options=ReadOptions(group=dataset.group, task=dataset.task))
    sequence = suggest(table, model=model, order_by=dataset.order_by)[0].sequence
    text = export_script(sequence, model)
    (path := folder / f"{dataset.name.replace('-', '_')}.py").write_text(text, encoding="utf-8")
    script = sys.modules["script"] = ModuleType("script")
    exec(text, vars(script))

    (X, y), train = script.read(file), np.arange(len(table)) % 4 > 0
    fitted = script.build_pipeline().fit(X[train], y[train])
    expected = sequence.to_pipeline(model).fit(table.raw[train], table.target.labels[train])
    answer = "predict_proba" if hasattr(expected, "predict_proba") else "predict"
    theirs, ours = getattr(fitted, answer)(X), getattr(expected, answer)(table.raw)
    difference = abs(theirs - ours).max() / ours.std() if ours.dtype.kind == "f" else np.mean(theirs != ours)
    return {"table": dataset.name, "lines": text.count("\n"), "tidy": is_tidy(path), "difference": difference}


def main(corpus: Path, model: str, keep: Path | None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        datasets = read_suite("raw", corpus, "train", ROWS)
        found = pd.DataFrame(measure(each, model, keep or Path(scratch)) for each in datasets)
    quartiles = found["lines"].quantile([0, 0.25, 0.5, 0.75, 1])
    summary = {
        "tables": len(found),
        **dict(
            zip(
                ("fewest lines", "lower quartile", "median", "upper quartile", "most"),
                map("{:g}".format, quartiles),
                strict=True,
            )
        ),
        "tidy": found["tidy"].sum(),
        "largest difference": f"{found['difference'].max():.0e}",
    }
    print_table(f"Scripts for {model}", [summary])
    if len(odd := found[~found["tidy"] | ~(found["difference"] < 1e-6)]):
        print_table("Untidy or different", odd.to_dict("records"))
