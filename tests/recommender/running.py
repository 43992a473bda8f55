"""The `ipt` command, run in this process."""

import json
from pathlib import Path

from click.testing import CliRunner

from recommender.cli import main

ROOT = Path(__file__).parents[2]
WINE = ROOT / "examples" / "wine.csv"
SALES = ROOT / "examples" / "sales.csv"


def run(*arguments, input=None):
    return CliRunner().invoke(main, [str(each) for each in arguments], input=input, catch_exceptions=False)


def succeed(*arguments, input=None):
    result = run(*arguments, input=input)
    assert result.exit_code == 0, result.stderr
    return result


def document(*arguments, input=None):
    return json.loads(succeed(*arguments, "--json", input=input).stdout)


def refusal(*arguments):
    result = run(*arguments)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1), result.output
    return result.stderr
