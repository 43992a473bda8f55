"""The manual's examples run as they are written."""

import re
import runpy
import shlex
import shutil

import pandas as pd

from tests.recommender.running import ROOT, succeed


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.S)


def test_the_python_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "manual"}
    exec("\n".join(blocks("python.md", "python")), names)
    assert names["model"].score(names["X"], names["y"]) > 0.95


def test_the_command_line_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
    for line in blocks("command-line.md", "sh")[0].splitlines():
        succeed(*shlex.split(line)[1:])
    truth = pd.read_csv("examples/wine.csv")["cultivar"]
    assert (pd.read_csv("predictions.csv")["prediction"] == truth).mean() > 0.95


def test_leongs_scorer_drops_noise():
    example = runpy.run_path(str(ROOT / "examples" / "leong_scorer.py"))
    assert example["net_hits"]([1, 1, 0, 0, 1], [1, 1, 1, 0, 0]) == 1
    result = example["result"]
    assert result.score > result.baseline_score
    assert sum(int(column) >= 4 for column, _ in result.sequence) >= 4
