"""The script that a report offers for a sequence."""

from dataclasses import dataclass

from ipt_engine.export import export_script
from ipt_engine.messages.errors import InputError
from ipt_engine.models.catalogue import Model
from ipt_engine.sequences.sequence import Sequence


@dataclass(frozen=True)
class Code:
    description: str
    text: str


def script(sequence: Sequence, model: Model) -> Code:
    """A model of the user's that cannot be written as source is left for them to add."""
    try:
        return Code(
            "a scikit-learn script that runs without this package", export_script(sequence, model.build())
        )
    except InputError:
        pass
    try:
        return Code("a scikit-learn script, to which you add your model", export_script(sequence, None))
    except InputError as refusal:
        return Code("none can be written", f"{refusal} The sequence's to_pipeline gives it in Python.")
