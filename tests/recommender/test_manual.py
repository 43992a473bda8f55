"""The manual's examples run as they are written."""

import doctest
import re
import runpy
from importlib import import_module

import pandas as pd
import pytest

from ipt_engine.methods import all_methods
from metadb.store import SHIPPED, summary
from recommender import Sequence
from tests.recommender.manual import beside_the_examples, curl, follow, run_python
from tests.recommender.running import ROOT
from tests.recommender.service.serving import serving

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md")), ROOT / "examples" / "README.md"]


@pytest.fixture(autouse=True)
def folder(tmp_path):
    with beside_the_examples(ROOT, tmp_path):
        yield tmp_path


def test_the_quick_start(folder):
    names, served, requests = follow(ROOT / "docs/quick-start.md")
    assert pd.read_csv("predictions.csv")["prediction"].tolist() == names["new"]["churned"].tolist()
    sales = {step.method for _, step in Sequence.load("sales.json")}
    assert {"weekday", "log_target"} <= sales
    assert "trend" not in sales
    assert "branch" not in names["result"].sequence.schema.kinds
    assert runpy.run_path("found.py")["build_pipeline"]()[-1].n_estimators == 40

    with serving(folder, "--workers", 1, *served) as server:
        held, answer = (curl(line, server) for line in requests)
    assert f'"datasets": {summary(SHIPPED).datasets + 1},'.encode() in held
    assert b'"suggestions": [{"rank": 1' in answer


@pytest.mark.parametrize(
    ("page", "holds"),
    [
        ("README.md", "model.score(X, y) > 0.95"),
        ("docs/python.md", "model.score(X, y) > 0.95"),
        ("docs/methods.md", "pipeline.score(X, y) > 0.6"),
        ("docs/findings.md", "len(problem.faults) == 2"),
        ("docs/reading.md", "len(typed) == 12"),
        ("docs/building.md", "len(table.runs) == 6"),
        ("docs/adding-a-method.md", "own.steps('proline')[0].method == 'arcsinh'"),
    ],
)
def test_a_pages_python(page, holds):
    assert eval(holds, run_python(ROOT / page))


def test_the_command_line_page():
    follow(ROOT / "docs/command-line.md")
    truth = pd.read_csv("examples/wine.csv")["cultivar"]
    assert (pd.read_csv("predictions.csv")["prediction"] == truth).mean() > 0.95


def test_the_guide_to_findings_names_only_real_methods_as_cures():
    rows = re.findall(r"^\| `.*?\|.*?\|(.*)", (ROOT / "docs/findings.md").read_text(encoding="utf-8"), re.M)
    cures = set(re.findall(r"`(\w+)`", " ".join(rows)))
    assert cures - {method.name for method in all_methods()} == {"tree"}  # The one model that a cell names.


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_the_docstrings_examples():
    sources = (path for package in ("ipt_engine", "recommender") for path in (ROOT / package).rglob("*.py"))
    files = [path.relative_to(ROOT) for path in sources if ">>>" in path.read_text(encoding="utf-8")]
    results = [doctest.testmod(import_module(".".join(path.with_suffix("").parts))) for path in files]
    assert (sum(each.failed for each in results), min(each.attempted for each in results) > 0) == (0, True)


def test_leongs_scorer_drops_noise():
    example = runpy.run_path(str(ROOT / "examples" / "leong_scorer.py"))
    assert example["net_hits"]([1, 1, 0, 0, 1], [1, 1, 1, 0, 0]) == 1
    result = example["result"]
    assert result.score > result.baseline_score
    assert sum(int(column) >= 4 for column, _ in result.sequence) >= 4
