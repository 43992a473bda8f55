"""A sequence file as the command line uses it."""

import json
from dataclasses import dataclass
from pathlib import Path

from ipt_engine.classifiers import CLASSIFIERS
from ipt_engine.errors import InputError
from ipt_engine.sequence import Sequence


@dataclass(frozen=True)
class Saved:
    """A sequence file. `model` names the classifier that it was found for, if the file says."""

    sequence: Sequence
    model: str | None

    def classifier(self, chosen: str | None) -> str:
        if chosen is None and self.model is not None and self.model not in CLASSIFIERS:
            raise InputError(f"The sequence was found for {self.model!r}. Choose a classifier with --model.")
        return (self.model or "logistic") if chosen is None else chosen


def load_saved(path: Path) -> Saved:
    text = path.read_bytes()
    sequence = Sequence.from_json(text)
    model = json.loads(text).get("model")
    return Saved(sequence, None if model is None else str(model))
