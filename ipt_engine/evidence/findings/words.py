"""Columns of words: very many levels, free text, and levels that hide an order, a number or a list."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from ipt_engine.evidence.findings.effects import between_levels
from ipt_engine.evidence.findings.figures import joined, number, quoted, share
from ipt_engine.evidence.findings.finding import Finding
from ipt_engine.evidence.findings.sample import SurveyedRows, sentences
from ipt_engine.messages.phrases import counted
from ipt_engine.tables import Kind

_MANY_LEVELS = 30
_RARE_ROWS = 10
_TEXTS_READ = 2_000


def find(sample: SurveyedRows) -> Iterator[Finding]:
    for name, kind in sample.kinds.items():
        if kind is Kind.TEXT:
            yield Finding((name,), "text", text(sample, name))
        elif kind is Kind.CATEGORICAL and len(sample.levels(name)[1]) > _MANY_LEVELS:
            yield Finding((name,), "many-levels", many_levels(sample, name))


def many_levels(sample: SurveyedRows, name: str) -> str:
    codes, levels = sample.levels(name)
    sizes = np.bincount(codes[codes >= 0])
    rare = int((sizes < _RARE_ROWS).sum())
    if rare == len(levels) and not sample.partial:
        spread = f", each with fewer than {_RARE_ROWS} rows"
    elif rare and not sample.partial:
        spread = f", of which {rare:,} {'has' if rare == 1 else 'have'} fewer than {_RARE_ROWS} rows"
    else:
        spread = (
            f", half of them with {sample.about}{share(np.median(sizes) / len(sample))} of the rows or less"
        )
    commonest = (
        f"{sample.level(name, int(sizes.argmax()))}, is in {sample.part(int(sizes.max()), len(sample))}"
    )
    return sentences(sample.count(len(levels), "level") + spread, f"the commonest, {commonest}")


def _shared_words(sample: SurveyedRows, name: str) -> str:
    """Why the text of a category can tell more than its levels do."""
    levels = sample.levels(name)[1]
    holders: dict[str, list[int]] = defaultdict(list)
    for code, level in enumerate(levels[:_TEXTS_READ]):
        for word in dict.fromkeys(re.findall(r"\w{3,}", str(level))):
            holders[word].append(code)
    if len(sharing := max(holders.values(), key=len, default=[])) < 2:
        return ""
    examples = joined([sample.level(name, code) for code in sharing[:2]])
    count = sample.count(len(levels), "level")
    return sentences(f"it has {count}, and some share words, as {examples} do")


def text(sample: SurveyedRows, name: str) -> str:
    if sample.kinds[name] is Kind.CATEGORICAL and (shared := _shared_words(sample, name)):
        return shared
    cells = sample.frame[name].dropna().to_numpy()
    cells = cells[cells != ""]
    if not len(cells):
        return "It has no text in any row."
    read = [str(cell) for cell in cells[:: 1 + len(cells) // _TEXTS_READ]]
    words = round(np.median([cell.count(" ") + 1 for cell in read]))
    example = next((cell for cell in read if cell.count(" ") + 1 == words), read[0])
    return sentences(
        f"text of about {counted(words, 'word')} a row, such as {quoted(example)}",
        f"it has {sample.count(len(sample.levels(name)[1]), 'different value')}",
    )


def recurring_text(sample: SurveyedRows, name: str) -> str:
    codes = sample.levels(name)[0]
    sizes = np.bincount(codes[codes >= 0])
    shared = sample.part(int(sizes[sizes > 1].sum()), len(sample))
    return sentences(f"in {shared} the same text is found in another row too", between_levels(sample, name))


def _commonest(sample: SurveyedRows, name: str, pattern: str = "") -> list[str]:
    codes, levels = sample.levels(name)
    order = np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")[:200]
    fitting = [code for code in order if re.search(pattern, str(levels[code]))] or list(order)
    return [sample.level(name, int(code)) for code in fitting[:3]]


def ordered_words(sample: SurveyedRows, name: str) -> str:
    return sentences(
        f"its levels, such as {joined(_commonest(sample, name))}, have a natural order",
        between_levels(sample, name),
    )


def numbers_in_text(sample: SurveyedRows, name: str) -> str:
    codes, levels = sample.levels(name)
    holds = np.array([bool(re.search(r"\d", str(level))) for level in levels])[codes[codes >= 0]]
    examples = joined(_commonest(sample, name, r"\d")[:2])
    return sentences(
        f"a number is written inside {sample.part(int(holds.sum()), len(holds), 'value')}, as in {examples}"
    )


def tags(sample: SurveyedRows, name: str) -> str:
    codes, levels = sample.levels(name)
    counts: Counter[str] = Counter()
    for level, size in zip(levels, np.bincount(codes[codes >= 0]).tolist(), strict=True):
        parts = (part.strip(" []{}'\"") for part in re.split(r"[,;|]", str(level)))
        counts.update(dict.fromkeys(filter(None, parts), size))
    example = _commonest(sample, name, r"[,;|]")[0]
    return sentences(
        f"lists such as {example}, made from {sample.count(len(counts), 'different item')}",
        *(
            f"the commonest, {quoted(tag)}, is in {sample.part(size, len(sample))}"
            for tag, size in counts.most_common(1)
        ),
    )


def coordinates(sample: SurveyedRows, names: tuple[str, ...]) -> str:
    spans = [
        f"{name} runs from {sample.about}{number(values[0], 4)} to {number(values[-1], 4)}"
        for name in names
        if len(values := sample.in_order(name))
    ]
    return sentences(f"together they give a place on a map: {joined(spans)}")
