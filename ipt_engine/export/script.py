"""The script's parts, put together."""

import textwrap
from collections.abc import Iterator
from contextlib import contextmanager

from ipt_engine.export.expressions import express, lines
from ipt_engine.export.namespace import Module, Namespace, NotExportable
from ipt_engine.export.reader import reading_code
from ipt_engine.messages.errors import InputError
from ipt_engine.messages.phrases import DEFAULTS, listed
from ipt_engine.models.catalogue import resolve_model
from ipt_engine.numerics.arrays import Estimator
from ipt_engine.reading.options import Reading
from ipt_engine.sequences.genes import genes
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables.schema import Schema
from ipt_engine.tables.target import Task

_HEADER = '''"""A preprocessing pipeline, exported by ipt-recommender. It runs without that package.

    X, y = read(path)                   # a file like the one that the steps were chosen for
    model = build_pipeline().fit(X, y)  # X is a DataFrame of raw columns
    model.predict(read_rows(new_path))  # or any DataFrame with those columns

Run as a script with a file's path, it tries the pipeline on that file. A pickled model
needs this file to be importable under the same name.

Needs: {}
"""'''

_MAIN = """
import argparse

from sklearn.model_selection import KFold, TimeSeriesSplit, cross_val_score


def main():
    parser = argparse.ArgumentParser(description="Try the pipeline on a file.")
    parser.add_argument("file")
    X, y = read(parser.parse_args().file)
    {}
"""
_SCORING = """scores = cross_val_score(build_pipeline(), X, y, {}error_score="raise")
    print(f"{} over {{len(scores)}} folds of {{len(X):,}} rows{}: {{scores.mean():.4f}}")"""
_SORTING = """rows = clock.transform(X).iloc[:, 0].sort_values(kind="stable", na_position="first").index
    X, y = X.iloc[rows], y[rows]
    """
_FITTING = """build_pipeline().fit(X, y)
    print(f"Fitted on {len(X):,} rows.")"""
_NAMES_SHOWN = 12
_DISTRIBUTIONS = {"sklearn": "scikit-learn", "imblearn": "imbalanced-learn"}
_READERS = {"parquet": "pyarrow", "excel": "python-calamine"}


def export_script(sequence: Sequence, classifier: Estimator | str | None = "linear") -> str:
    """Source that defines `build_pipeline()`, equal to `sequence.to_pipeline(classifier)`, and its readers.

    It imports only installed libraries, and embeds whatever else the pipeline needs. A method or a
    model that cannot be written as source, such as one that holds a lambda, is an `InputError`.
    """
    pipeline = sequence.to_pipeline(classifier)
    namespace = Namespace(reserved=("build_pipeline",))
    reader = Module.parse("the reader", reading_code(sequence.schema))
    with _refusing("This sequence"):
        # Each part is tried alone first, so that a refusal can name it.
        for step in dict.fromkeys(step for _, step in sequence):
            with _refusing(f"The method {step.method}"):
                express(step.split_weight()[0].build(), Namespace(reserved=()))
        if classifier is not None:
            with _refusing(f"The model {resolve_model(classifier).name}"):
                express(pipeline[-1], Namespace(reserved=()))
        body = lines(express(pipeline, namespace).after("return "), depth=1)
        namespace.require(reader, "read")
        trial = _FITTING if classifier is None else _scoring(sequence.schema, namespace)
        main = Module.parse("the script", _MAIN.format(trial))
        namespace.require(main, "argparse")
        for name in ("cross_val_score", "KFold", "TimeSeriesSplit"):
            if f"{name}(" in trial:
                namespace.require(main, name)
    comments = _described(sequence, "native" if "native" in pipeline.named_steps else "standard")
    builder = ["def build_pipeline():", '    """The unfitted pipeline."""', *comments, *body]
    header = _HEADER.format(" ".join(_packages(namespace, sequence.schema.reading)))
    parts = [
        f"{header}\n\n{namespace.imports()}",
        "\n".join(builder),
        *namespace.definitions(),
        "\n".join(main.lines[main.bindings["main"].lineno - 1 :]).rstrip(),
        'if __name__ == "__main__":\n    main()\n',
    ]
    return "\n\n\n".join(parts)


def _scoring(schema: Schema, namespace: Namespace) -> str:
    """The end of `main`. R2 is in ASCII, which any terminal can print."""
    quantity = schema.task is Task.REGRESSION
    metric = "R2" if quantity else "Accuracy"
    if not schema.order_by:
        # Unshuffled folds of a file that is sorted by its target would each lie outside the others' range.
        return _SCORING.format("cv=KFold(shuffle=True, random_state=0), " * quantity, metric, "")
    clock = "\n".join(lines(express(schema.order_transformer(), namespace).after("clock = "), depth=1))
    scoring = _SCORING.format("cv=TimeSeriesSplit(), ", metric, ", trained on earlier ones")
    return f"{clock.lstrip()}\n    {_SORTING}{scoring}"


def _packages(namespace: Namespace, reading: Reading | None) -> list[str]:
    modules = {*namespace.libraries, _READERS.get(reading.format if reading else "", "pandas")}
    return sorted(_DISTRIBUTIONS.get(name, name) for name in modules)


@contextmanager
def _refusing(what: str) -> Iterator[None]:
    try:
        yield
    except NotExportable as error:
        raise InputError(f"{what} cannot be exported, because {error}.") from None


def _described(sequence: Sequence, default: str) -> Iterator[str]:
    """Comments on the steps. Names are quoted, so that no name can end its comment."""
    margin = "    # "
    for each in sequence.derived:
        yield f"{margin}{each.name!r} is the {each.step} of {listed(each.inputs)}."
    for gene in genes(sequence.without_disabled()):
        names = [name for name in gene.columns if name is not None]
        place = f" on {listed(names, _NAMES_SHOWN)}" if names else ""
        text = f"{gene.step}{place}: {gene.step.declaration.summary}"
        yield from textwrap.wrap(text, 100, initial_indent=margin, subsequent_indent=margin + "  ")
    if clocks := sequence.schema.clocks:
        yield f"{margin}Later rows will not repeat {listed(clocks)}, so the default leaves that out."
    yield f"{margin}The default does the rest: {DEFAULTS[default]}."
