"""The Python that a report offers for a sequence."""

from dataclasses import dataclass

from ipt_engine.export import export_script
from ipt_engine.messages.errors import InputError
from ipt_engine.models.catalogue import MODELS
from ipt_engine.sequences.sequence import Sequence


@dataclass(frozen=True)
class Code:
    description: str
    text: str


def script(sequence: Sequence, model: str) -> Code:
    """Where the user's own method cannot be exported, the snippet stands in."""
    try:
        return Code("a stand-alone scikit-learn script", export_script(sequence, _known(model)))
    except InputError:
        return snippet(sequence, model)


def snippet(sequence: Sequence, model: str) -> Code:
    """For suggestions: exporting a script for each would take ten times as long as the rest of the report."""
    stored = sequence.to_dict()
    lines = [
        "from recommender import Sequence",
        "",
        "sequence = Sequence.from_dict({",
        "    'local': {",
        *(f"        {column!r}: {steps!r}," for column, steps in stored.pop("local").items()),
        "    },",
        "    'global': [",
        *(f"        {step!r}," for step in stored.pop("global")),
        "    ],",
        *(f"    {key!r}: {value!r}," for key, value in stored.items()),
        "})",
        f"pipeline = sequence.to_pipeline({_known(model)!r})  # to be fitted on a raw DataFrame",
    ]
    return Code("a scikit-learn pipeline, made with this package", "\n".join(lines) + "\n")


def _known(model: str) -> str | None:
    """An answer keeps only the name of the user's own model, so that is left for them to add."""
    return model if model in MODELS else None
