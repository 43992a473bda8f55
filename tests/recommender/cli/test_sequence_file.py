"""Whatever a field of a sequence file holds, a command works or refuses it in one line."""

import json
from copy import deepcopy
from functools import reduce
from operator import getitem
from pathlib import Path

import pytest

from ipt_engine.messages.errors import InputError
from ipt_engine.pipeline.derived import Derived
from ipt_engine.tables.row_roles import in_time
from recommender import Sequence, Step, read_table
from recommender.cli.saved_options import _KEPT
from tests.recommender.running import refusal, run

ROWS = "id;day;size;rate;y\n" + "".join(
    f"r{n};{n % 20 + 1}.2.2024;{n % 7},5;{n % 5 + 1};{'pq'[n % 2]}\n" for n in range(40)
)
APPLY = ("apply", "s.json", "--train", "rows.csv", "--out", "out.csv")
RESUME = ("search", "rows.csv", "--resume", "s.json", "--evaluations", 1)


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rows.csv").write_text(ROWS)
    sequence = Sequence(read_table("rows.csv").schema).with_steps(
        {"size": [Step.of("log")], None: [Step.of("scale")]}
    )
    sequence.with_derived(Derived("per", Step.of("ratio"), ("size", "rate"))).save("s.json", "logistic")
    return json.loads(Path("s.json").read_text())


def fields(value, place=()):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield (*place, key), value[key]
        yield from fields(value[key], (*place, key))


def save_with(stored, place, value):
    changed = deepcopy(stored)
    reduce(getitem, place[:-1], changed)[place[-1]] = value
    Path("s.json").write_text(json.dumps(changed))


@pytest.mark.parametrize("wrong", ["text", 7, 1.5, True, [[]], {"a": []}], ids=repr)
def test_a_field_of_another_type_is_refused_by_its_name(stored, wrong):
    for place, right in fields(stored):
        if type(wrong) is not type(right) and right is not None and "parameters" not in place[:-1]:
            save_with(stored, place, wrong)
            with pytest.raises(InputError, match=rf"not a saved sequence: {'.'.join(map(str, place))}\b"):
                Sequence.load("s.json")


@pytest.mark.filterwarnings("ignore:Column .* has unreadable values")
@pytest.mark.parametrize("odd", [None, "", "%Q%", "%d%d", "\0", -1, 10**30, [], {}, [1]], ids=repr)
def test_no_value_in_any_field_gives_a_traceback(stored, odd):
    for place, right in fields(stored):
        if right is None or odd is None or type(odd) is type(right):
            save_with(stored, place, odd)
            for command in (APPLY, ("export", "s.json")):
                result = run(*command)
                assert result.exit_code == 0 or result.stderr.count("\n") == 1, place


@pytest.mark.parametrize("option", _KEPT)
def test_a_saved_option_of_another_type_is_refused_by_its_name(stored, option):
    for wrong in (1.5, [1], {"a": 1}, ["text"] if option in ("scoring", "header") else [["text"]]):
        save_with(stored, ["options"], {option: wrong})
        assert f"options.{option} " in refusal(*RESUME)


def test_saved_options_of_the_right_type_are_checked_like_given_ones(stored):
    save_with(
        stored, ["options"], {"exclude": ["pca"], "header": True, "skip_rows": 0, "sheet": None, "x": 1}
    )
    assert run(*RESUME).exit_code == 0
    save_with(stored, ["options"], {"separator": "several"})
    assert "--separator takes one character" in run(*RESUME).stderr


@pytest.mark.parametrize(
    ("field", "value", "fault"),
    [
        ("order_by", "absent", "lack the column 'absent'"),
        ("order_form", [], "order_form"),
        ("order_form", ["text", ""], "order_form"),
        ("order_form", ["date", "%Q%"], "not a date format"),
        ("clocks", ["id"], "'id' is not a feature"),
        ("default", "other", "schema.default"),
        ("task", "ranking", "schema.task"),
    ],
)
def test_the_task_the_order_and_the_default_are_checked(stored, field, value, fault):
    stored["schema"] = in_time(read_table("rows.csv"), "day")[0].schema.to_dict()
    assert Sequence.from_dict(stored).schema.order_by == "day"
    save_with(stored, ["schema", field], value)
    assert fault in refusal(*APPLY)


def test_endless_nesting_is_refused(stored):
    Path("s.json").write_text("[" * 100_000)
    assert "not a saved sequence" in refusal(*APPLY)
