"""A small table of sales, whose price multiplies its causes, and sequences for it."""

import numpy as np
import pandas as pd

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


def exported(sequence, model):
    from ipt_engine.export import export_script

    module = {"__name__": __name__}
    exec(compile(export_script(sequence, model), "exported.py", "exec"), module)
    return module["build_pipeline"]()
