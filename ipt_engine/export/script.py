"""The script's parts, put together."""

import subprocess

from ruff import find_ruff_bin

from ipt_engine.export.draft import ScriptDraft, refusing
from ipt_engine.export.excerpts import global_names
from ipt_engine.export.expressions import listing
from ipt_engine.export.namespace import Module
from ipt_engine.export.reader import labelled_reader, row_reader
from ipt_engine.export.scoring import main_block
from ipt_engine.export.steps import PipelineWriter
from ipt_engine.models.catalogue import resolve_model
from ipt_engine.numerics.arrays import Estimator
from ipt_engine.reading.cells import MISSING_MARKERS
from ipt_engine.sequences.sequence import Sequence

_HEADER = "# Needs: {}\n"
# The names that written lines may use. A script gets those that it does use: imported, or embedded if ours.
_VOCABULARY = Module.parse(
    "the script",
    """
import io
import json
import sys
from pathlib import Path
import numpy as np
import pandas as pd
from imblearn.pipeline import Pipeline as ResamplingPipeline, make_pipeline as make_resampling_pipeline
from sklearn.compose import ColumnTransformer, make_column_transformer
from sklearn.metrics import (
    average_precision_score, f1_score, jaccard_score, make_scorer, precision_score, recall_score
)
from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold, cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import _safe_indexing
from ipt_engine.export.embedded import log_likelihood, mean_auc, tidy_labels
from ipt_engine.reading.arff import read_arff
from ipt_engine.reading.cells import to_days, to_numbers
from ipt_engine.reading.footers import without_footer
from ipt_engine.reading.names import clean_names
from ipt_engine.reading.parsers import decompressing, header_row, holds_values, plain_text, read_json
from ipt_engine.tables.appearance import commonest_spellings, unit_sizes
from ipt_engine.tables.typed_columns import as_frame
""",
)
# pandas adds the usual markers in capitals by itself, but for \N.
_GAPS = "GAPS = " + listing([*sorted(MISSING_MARKERS), "\\N"])
_DISTRIBUTIONS = {"sklearn": "scikit-learn", "imblearn": "imbalanced-learn"}
_READERS = {"parquet": "pyarrow", "excel": "python-calamine"}


def export_script(sequence: Sequence, classifier: Estimator | str | None = "linear") -> str:
    """Source that defines `build_pipeline()`, to predict as `sequence.to_pipeline` does, and its readers.

    It imports only installed libraries, and embeds whatever else the pipeline needs. A method or a
    model that cannot be written as source, such as one that holds a lambda, is an `InputError`.
    """
    draft, model = ScriptDraft(), None
    if classifier is not None:
        resolved = resolve_model(classifier).for_task(sequence.schema.task)
        sequence, model = sequence.for_model(resolved), resolved.build()
    with refusing("This sequence"):
        pipeline = PipelineWriter(draft, sequence, model)
        *functions, builder = pipeline.blocks
        readers = [row_reader(draft, sequence.schema), labelled_reader(sequence.schema)]
        before, after = (
            ["\n".join(block) for block in blocks]
            for blocks in ([*readers, *functions], [builder, main_block(sequence, model, pipeline.cleaner)])
        )
        used = global_names("\n".join([*before, *after]))
        for name in sorted(used & _VOCABULARY.bindings.keys()):
            draft.namespace.require(_VOCABULARY, name)
    reading = sequence.schema.reading
    modules = {*draft.namespace.libraries, _READERS.get(reading.format if reading else "", "pandas")}
    header = _HEADER.format(" ".join(sorted(_DISTRIBUTIONS.get(name, name) for name in modules)))
    gaps = [_GAPS] if "GAPS" in used else []
    top = "\n".join([header + draft.namespace.imports(), "", *gaps, *draft.constants()])
    return _formatted("\n\n\n".join([top, *before, *draft.namespace.definitions(), *after]))


def _formatted(source: str) -> str:
    command = [find_ruff_bin(), "format", "--isolated", "--no-cache", "-"]
    return subprocess.run(command, input=source.encode(), capture_output=True, check=True).stdout.decode()
