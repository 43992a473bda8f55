"""The programs in the manual of version 0.1.0 still run."""

import runpy
import shlex

import pandas as pd
import pytest

from tests.promises.release import MANUAL
from tests.recommender.manual import beside_the_examples, blocks, curl, follow, run_python
from tests.recommender.running import ROOT, succeed
from tests.recommender.service.serving import serving


@pytest.fixture(autouse=True)
def folder(tmp_path):
    with beside_the_examples(MANUAL, tmp_path):
        yield tmp_path


def released(page, *languages):
    """The released page, unless today's manual has the same code and tables, and so its own test runs it."""

    def program(manual):
        path = manual / page
        code = path.exists() and (blocks(path, *languages) if languages else path.read_bytes())
        return code, {table.name: table.read_bytes() for table in manual.glob("examples/*.csv")}

    (code, tables), (todays_code, todays_tables) = program(MANUAL), program(ROOT)
    if code == todays_code and tables.items() <= todays_tables.items():
        pytest.skip("Today's manual has the same program.")
    return MANUAL / page


def test_the_quick_start(folder):
    names, served, requests = follow(released("docs/quick-start.md", "python", "sh"))
    assert pd.read_csv("predictions.csv")["prediction"].tolist() == names["new"]["churned"].tolist()
    assert "branch" not in names["result"].sequence.schema.kinds
    assert runpy.run_path("found.py")["build_pipeline"]()[-1].n_estimators == 40
    with serving(folder, "--workers", 1, *served) as server:
        held, answer = (curl(line, server) for line in requests)
    assert b'"datasets": ' in held
    assert b'"suggestions": [{"rank": 1' in answer


@pytest.mark.parametrize(
    ("page", "holds"),
    [
        ("README.md", "model.score(X, y) > 0.95 and result.score > 0.9"),
        ("docs/python.md", "min(model.score(X, y), pipeline.score(X, y)) > 0.95"),
        ("docs/methods.md", "pipeline.score(X, y) > 0.6"),
        ("docs/reading.md", "len(typed) == 12"),
        ("docs/building.md", "len(table.features.attributes) == len(table.features.columns) > 0"),
        ("docs/adding-a-method.md", "own.steps('proline')[0].method == 'arcsinh'"),
    ],
)
def test_a_pages_python(page, holds):
    assert eval(holds, run_python(released(page, "python")))


def test_the_command_line_page():
    follow(released("docs/command-line.md", "sh"))
    truth = pd.read_csv("examples/wine.csv")["cultivar"]
    assert (pd.read_csv("predictions.csv")["prediction"] == truth).mean() > 0.95


def test_leongs_scorer():
    result = runpy.run_path(str(released("examples/leong_scorer.py")))["result"]
    assert result.score > result.baseline_score
    assert {step.method for _, step in result.sequence} == {"drop"}


@pytest.mark.parametrize("page", ["building.md", "deploying.md"])
def test_commands_that_need_a_network_or_minutes_are_still_understood(page):
    lines = [line for _, code in blocks(MANUAL / "docs" / page, "sh") for line in code.splitlines()]
    commands = [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("ipt ")]
    # An unknown option is refused before --help is looked at.
    assert {succeed(*command, "--help").stdout.split()[0] for command in commands} == {"Usage:"}
