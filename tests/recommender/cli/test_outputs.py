"""A failed write costs no earlier file, no output replaces an input, and no text steers the terminal."""

import json
import os
import re
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import pandas as pd
import pytest

from recommender import Sequence, read_table
from tests.recommender.running import ROOT, WINE, run

resource = pytest.importorskip("resource")
pytestmark = pytest.mark.usefixtures("folder")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(WINE, "wine.csv")
    Sequence(read_table(WINE).schema).save("s.json", "logistic")
    return tmp_path


def full_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def python(*arguments, stdout=subprocess.DEVNULL, **options):
    # Without -B, a full disk would leave cut-off bytecode among the sources.
    command, environment = [sys.executable, "-B", *arguments], {**os.environ, "PYTHONPATH": str(ROOT)}
    return subprocess.run(
        command, stdout=stdout, stderr=subprocess.PIPE, text=True, env=environment, **options
    )


def ipt(command, **options):
    return python("-m", "recommender", *command.split(), **options)


@pytest.mark.parametrize(
    "command",
    [
        "suggest wine.csv --out out",
        "suggest wine.csv --report out",
        "search wine.csv --cold --evaluations 1 --out out",
        "export s.json --out out",
        "apply s.json --train wine.csv --out out",
        "apply s.json --train wine.csv --predict --out out.parquet",
        "rules --model tree --out out",
        "map --out out",
    ],
)
def test_a_full_disk_leaves_the_earlier_output_and_nothing_else(command, folder):
    assert run(*command.split()).exit_code == 0
    before = files(folder)
    result = ipt(command, preexec_fn=full_disk)
    assert files(folder) == before
    assert result.returncode == 2
    assert re.fullmatch(r"Error: out\S* cannot be written: .*too large\.", result.stderr.splitlines()[-1])


def test_a_sequence_saved_from_python_survives_a_full_disk(folder):
    before, code = files(folder), "from recommender import Sequence; Sequence.load('s.json').save('s.json')"
    assert "File too large" in python("-c", code, preexec_fn=full_disk).stderr
    assert files(folder) == before


@pytest.mark.parametrize(
    "command",
    [
        "suggest wine.csv --out wine.csv",
        "suggest wine.csv --script ./wine.csv",
        "search wine.csv --report wine.csv",
        "export s.json --out s.json",
    ],
)
def test_an_output_that_names_an_input_is_refused(command, folder):
    before, result = files(folder), run(*command.split())
    assert (result.exit_code, "is also an input" in result.stderr) == (2, True)
    assert files(folder) == before


def test_the_file_behind_standard_input_is_an_input():
    with open("wine.csv") as rows:
        done = ipt("suggest - --out wine.csv", stdin=rows)
    assert Path("wine.csv").read_bytes() == WINE.read_bytes()
    assert (done.returncode, "is also an input" in done.stderr) == (2, True)


def test_standard_output_is_appended_to_where_the_shell_says_so():
    Path("log").write_text("before\n")
    with open("log", "a") as log:
        ipt("suggest wine.csv --out /dev/stdout", stdout=log).check_returncode()
    before, _, rest = Path("log").read_text().partition("\n")
    saved, end = json.JSONDecoder().raw_decode(rest)
    assert (before, saved["schema"]["target"]) == ("before", "cultivar")
    assert "proline" in rest[end:]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_behind_standard_output_gets_one_line():
    with open("/dev/full", "w") as full:
        done = ipt("export s.json", stdout=full)
    assert (done.returncode, done.stderr) == (2, "Error: Cannot write: No space left on device.\n")


# The test runner strips the sequences that start with an escape and a bracket, so these are others.
STEERING = "\x1b]0;\x07\x9b\u202e"


@pytest.mark.parametrize(
    "command",
    [
        "suggest {0}.csv --all --out {0}.json --report {0}.html",
        "search {0}.csv --evaluations 2 --all",
        "profile {0}.csv",
        "map {0}.csv --out {0}",
        "rules --model tree --out {0}",
        "export odd.json",
        "apply odd.json --train {0}.csv --to new.csv --predict --out {0}.tsv",
        "suggest {0}.csv --target no{0}",
    ],
)
def test_no_name_level_or_path_steers_the_terminal(command):
    wine = pd.read_csv(WINE).iloc[:, -4:]
    wine.insert(0, "vat", [f"{STEERING}{row % 3}" for row in range(len(wine))])
    wine = wine.assign(cultivar=STEERING + wine["cultivar"].astype(str)).add_prefix(STEERING)
    wine.to_csv(f"{STEERING}.csv", index=False)
    wine.assign(**{f"{STEERING}{name}": STEERING for name in ("vat", "hue")}).to_csv("new.csv", index=False)
    Sequence(read_table(f"{STEERING}.csv").schema).save("odd.json")
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        result = run(*command.format(STEERING).split())
    assert result.exit_code == (2 if "--target" in command else 0), result.stderr
    printed = result.output + "".join(str(each.message) for each in warned)
    assert not set(printed) & set("\x1b\x07\x9b\u202e")


def test_a_librarys_warning_is_one_printable_line():
    run("--version")
    assert (
        warnings.formatwarning("no glyph\nfor \x1b", UserWarning, "a.py", 1)
        == "Warning: no glyph for \\x1b\n"
    )
