"""A sequence file as the command line uses it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ipt_engine.messages.errors import InputError
from ipt_engine.models.catalogue import MODELS
from ipt_engine.models.families import BOOSTING, LINEAR
from ipt_engine.sequences.sequence import Sequence
from recommender.cli.console import note


@dataclass(frozen=True)
class Saved:
    """`model` names the model that it was found for, and `options` what else the command was given."""

    sequence: Sequence
    model: str | None
    options: dict[str, Any]

    def model_name(self, chosen: str | None) -> str:
        if chosen is not None:
            return chosen
        if self.model is None:
            schema = self.sequence.schema
            name = (BOOSTING if schema.default == "native" else LINEAR).name_for(schema.task)
            note(f"The sequence names no model, so {name} is used. --model chooses another.")
            return name
        if self.model not in MODELS:
            raise InputError(f"The sequence was found for {self.model!r}. Choose a model with --model.")
        return self.model


def load_saved(path: Path) -> Saved:
    try:
        text = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {str(path)!r}: {error.strerror}.") from error
    sequence, stored = Sequence.from_json(text), json.loads(text)
    return Saved(sequence, stored.get("model"), stored.get("options") or {})
