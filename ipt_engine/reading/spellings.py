"""When the spelling of a cell is part of its meaning: letter case, digits, and "NA" as a code."""

import re
from collections import Counter
from collections.abc import Collection

from ipt_engine.reading.cells import MISSING_MARKERS, TRUTH_VALUES, level_name

# Short and in capitals, and yet no codes, so that an NA among them is a gap.
_PLAIN_WORDS = frozenset(
    {*TRUTH_VALUES, "ok", "low", "mid", "med", "high", "good", "bad", "fair", "poor", "male", "none", "other"}
    | {"pos", "neg", "pass", "fail", "win", "loss", "up", "down", "on", "off", "old", "new"}
)
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_VERSION = re.compile(r"\d+\.(?:0|[1-9]\d?)")
# Floats tell whole numbers apart up to this many digits.
LONG_NUMBER = re.compile(r"\d{16,}")
_MOST_VERSIONS = 60


def case_matters(spellings: set[str]) -> bool:
    """Whether case tells levels apart, rather than being careless typing.

    It does in AA/Aa/aa or an alphabet, and where a short code has a capital only inside, as in mW/MW.
    """
    folded = Counter(spelling.lower() for spelling in spellings)
    clashing = [spelling for spelling in spellings if folded[spelling.lower()] > 1]
    if any(len(code) <= 4 and code[0].islower() and not code.islower() for code in clashing):
        return True
    return len(clashing) > len(spellings) / 2 and len(folded) != 2 and max(map(len, folded)) <= 2


def is_code_like(text: str, marker: str) -> bool:
    """Whether `text` is a code written as `marker` is: EMEA as NA, Cl as Na, de as na."""
    if marker.isupper():
        return text.isalpha() and text.isupper() and 2 <= len(text) <= 5 and text.lower() not in _PLAIN_WORDS
    return (
        text.isalpha()
        and len(text) == 2
        and text.islower() == marker.islower()
        and text[1].islower()
        and text.lower() not in _PLAIN_WORDS
    )


def markers_as_levels(texts: Collection[str], declared: bool = False) -> list[str]:
    """Those of the distinct `texts` that usually mark a gap, but are levels here. In lower case."""
    if declared:
        return sorted({text.lower() for text in texts} & {"na", "n/a", "null"})
    others = [text for text in texts if text.lower() not in MISSING_MARKERS]
    for marker in {"NA", "Na", "na"}.intersection(texts):
        if (alike := sum(is_code_like(text, marker) for text in others)) and alike >= len(others) / 2:
            return ["na"]
    return []


def digits_matter(texts: Collection[str]) -> bool:
    """Whether two of the `texts` are one number, as 1.1 and 1.10 or 1 and 01 are. 1 and 1.0 do not count."""
    numbers = {text.removesuffix(".0") for text in texts if _NUMBER.fullmatch(text)}
    return len(set(map(level_name, numbers))) < len(numbers)


def are_codes(texts: Collection[str]) -> bool:
    """Whether these distinct numbers name things: versions with 1.1 beside 1.10, or too long for a float."""
    if all(map(LONG_NUMBER.fullmatch, texts)):
        return len(set(map(float, texts))) < len(texts)
    versions = len(texts) <= _MOST_VERSIONS and all(map(_VERSION.fullmatch, texts))
    return versions and any(text.endswith(".10") and text[:-1] in texts for text in texts)


def level_form(texts: Collection[str], declared: bool = False) -> str:
    """The form that `to_levels` needs to keep the distinct `texts` apart and under their own spelling."""
    present = {text for text in texts if text.lower() not in MISSING_MARKERS}
    parts = ["cased"] if case_matters(present) else []
    parts += markers_as_levels(texts, declared)
    digits = [text for text in present if text.isdecimal()]
    widths = set(map(len, digits))
    if digits_matter(present):
        parts.append("spelled")
    elif len(widths) == 1 and widths != {1} and any(text[0] == "0" for text in digits):
        # A reader that drops the zeros must still give the same levels.
        parts.append(f"digits={widths.pop()}")
    return "|".join(parts)
