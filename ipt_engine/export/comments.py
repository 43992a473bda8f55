"""The comments that say why a step is there."""

import re
from collections import defaultdict
from collections.abc import Iterable

from ipt_engine.export.draft import ScriptDraft
from ipt_engine.export.layout import comment
from ipt_engine.messages.phrases import listed
from ipt_engine.methods.step import Step
from ipt_engine.sequences.sequence import Sequence

_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z0-9])")
_CONCLUSION = re.compile(r", so (?!that).*")
_NAMES_SHOWN = 3
# Beyond so many, the findings of one step are left to the report.
_MOST_COMMENTS = 4


def why(
    draft: ScriptDraft,
    sequence: Sequence,
    steps: Iterable[Step],
    columns: tuple[str, ...],
    depth: int = 1,
    heading: str = "",
) -> list[str]:
    """What was found in `columns`, or in the table. Where nothing is known, what the user's step does."""
    chosen = {step.method for column in columns or (None,) for step in sequence.steps(column) if step.enabled}
    chosen |= {each.step.method for each in sequence.derived if each.name in columns}
    methods = {step.method: step.declaration for step in steps if step.method in chosen}
    said: dict[str, dict[str, None]] = defaultdict(dict)
    for each in sequence.origin.findings:
        shared = [name for name in each.columns if name in columns]
        if each.method in methods and (shared or not (columns or each.columns)):
            said[gist(each.text)] |= dict.fromkeys(shared)
    if not said:
        said = {
            method.summary: dict.fromkeys(columns) for name, method in methods.items() if name != "weight"
        }
    lines = []
    for text, names in list(said.items())[:_MOST_COMMENTS]:
        about = (
            f"{heading}{listed(list(names), _NAMES_SHOWN)}: " if heading or len(names) < len(columns) else ""
        )
        lines += comment(about + text, depth) if draft.is_news(f"{list(names)} {text}") else []
    return lines


def gist(finding: str) -> str:
    """Its first sentence, without an afterthought or the conclusion, which the step shows."""
    sentence = _CONCLUSION.sub(".", _SENTENCE_END.split(finding)[0])
    return sentence.partition(", while ")[0].removesuffix(".") + "."
