"""A small table of sales, whose price multiplies its causes, and sequences for it."""

import re
import subprocess
import sys
from types import ModuleType

import numpy as np
import pandas as pd
from ruff import find_ruff_bin

from ipt_engine.methods.step import Step
from ipt_engine.question import pose
from ipt_engine.sequences.sequence import Sequence


def sales(rows=300, seed=0, towns=6, noise=0.6):
    random = np.random.default_rng(seed)
    town, size, age = random.integers(towns, size=rows), random.normal(size=rows), random.normal(size=rows)
    X = pd.DataFrame({"town": [f"t{each:04}" for each in town], "size": size, "age": age})
    return X, 100 * np.exp(0.6 * size - 0.3 * age + 0.3 * (town % 3) + noise * random.normal(size=rows))


def sequence_for(X, y, model="linear", steps=(), local=None, **options):
    sequence = Sequence(pose(X, y, model, **options).table.schema)
    given = {**(local or {}), None: steps}
    return sequence.with_steps({column: map(Step.of, names) for column, names in given.items()})


def loaded(script):
    """As the module `exported`, so that its models can be pickled."""
    assert not re.search(r"(?m)^ *(from|import) (ipt_engine|metadb|recommender)", script)
    module = sys.modules["exported"] = ModuleType("exported")
    exec(compile(script, "exported.py", "exec"), vars(module))
    return module


def script_of(sequence, model="linear"):
    from ipt_engine.export import export_script

    return loaded(export_script(sequence, model))


def exported(sequence, model):
    return script_of(sequence, model).build_pipeline()


def assert_tidy(script):
    """As ruff judges it at its defaults."""
    for check in (["format", "--diff"], ["check"]):
        command = [find_ruff_bin(), *check, "--isolated", "--no-cache", "-"]
        done = subprocess.run(command, input=script, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stdout + done.stderr
