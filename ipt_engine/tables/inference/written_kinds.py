"""Whether a column of text holds numbers or dates, and with which units, bounds and words for gaps."""

import math
import re
from collections import Counter
from collections.abc import Callable

import pandas as pd

from ipt_engine.reading.cells import parse_number, to_numbers
from ipt_engine.reading.measures import BOUND, RANGE, WITH_UNIT, duration_seconds, is_unit, unit_name
from ipt_engine.reading.notation import (
    BLANKS,
    bare_number,
    is_blank,
    is_date,
    is_number,
    unread_cells,
)
from ipt_engine.reading.spellings import are_codes
from ipt_engine.tables.kinds import Kind

# A column of numbers or dates may hold this share of typing errors, which are read as missing.
STRAY_SHARE = 0.05
# Among fewer distinct values, such as 1, 2 and "3+", the odd one is a level and not a typing error.
_FEWEST_VALUES_WITH_STRAYS = 11
# Among this many distinct numbers, a few words such as "refused" mark gaps, however common they are.
_FEWEST_VALUES_WITH_WORDS, _MOST_WORDS = 30, 3
# With more ranges than this share, they are how the column is kept, and not the odd inexact entry.
_RANGES_SHARE = 0.3
_WORDS = re.compile(r"(?:[^\W\d_]|[ .'/-]){1,40}")
_DIGIT = re.compile(r"\d")


def written_kind(counts: dict[str, int]) -> Kind | None:
    """NUMERIC or DATE if that is what the counted texts are, but for blanks and a few strays."""
    if _nearly_all(counts, is_number):
        return None if are_codes([text for text in counts if not is_blank(text)]) else Kind.NUMERIC
    if _nearly_all(counts, is_date):
        return Kind.DATE
    return Kind.NUMERIC if measure_form(counts) else None


def _nearly_all(counts: dict[str, int], test: Callable[[str], bool]) -> bool:
    allowed, strays, fitting, blanks = STRAY_SHARE * sum(counts.values()), 0, 0, 0
    for text, count in counts.items():
        if test(text):
            fitting += 1
        elif BLANKS.fullmatch(text):
            blanks += 1
        elif (strays := strays + count) > allowed:
            return False
    return fitting >= (_FEWEST_VALUES_WITH_STRAYS if strays else 2 if blanks else 1)


def measure_form(counts: dict[str, int], insist: bool = False) -> str:
    """The parts of a form that make the texts numbers: a unit, bounds, ranges, durations, words for gaps."""
    texts = [text for text in counts if not BLANKS.fullmatch(text)]
    digital = [text for text in texts if _DIGIT.search(text)]
    many = insist or len(digital) >= _FEWEST_VALUES_WITH_STRAYS
    if len(digital) < (1 if insist else 2) or not any(
        is_number(bare_number(t)) or ":" in t for t in digital[:50]
    ):
        return ""
    if many and sum(not math.isnan(duration_seconds(t)) and ":" in t for t in digital) > len(digital) / 2:
        parts = ["duration"]
    else:
        parts = ["bounds"] if many and any(map(BOUND.search, digital)) else []
        units = [u for t in digital if not is_number(t) and (u := WITH_UNIT.fullmatch(BOUND.sub("", t)))]
        # A few values such as 2D and 3D, or 1st and 2nd, are levels.
        if len(units) > STRAY_SHARE * len(digital) and (
            many or (len(units) == len(texts) and all(u[2] for u in units))
        ):
            parts += _unit_part(units, len(digital), insist)
        if _has_ranges(digital, counts):
            parts.append("ranges")
    words = {text.lower() for text in texts if _WORDS.fullmatch(text)}
    worded = sum(counts[text] for text in texts if text.lower() in words) / sum(counts.values())
    if len(digital) >= _FEWEST_VALUES_WITH_WORDS and len(words) <= _MOST_WORDS and STRAY_SHARE < worded < 0.5:
        parts.append(f"gaps={';'.join(sorted(words))}")
    form, column = "|".join(["", *parts]), pd.Series(texts, dtype=object)
    unread = column[unread_cells(column, to_numbers(column, form), form)] if parts else texts
    allowed = STRAY_SHARE * sum(counts.values()) if many else 0
    return form if insist or sum(counts[text] for text in unread) <= allowed else ""


def _has_ranges(texts: list[str], counts: dict[str, int]) -> bool:
    """Ranges among exact amounts, and of their size. Ranges alone are levels, and 2019-05 is none."""
    exact = [parse_number(text) for text in texts if is_number(text)]
    ranges = {text: ends for text in texts if (ends := RANGE.match(text))}
    if not ranges or len(exact) < _FEWEST_VALUES_WITH_WORDS or any("," in text for text in texts):
        return False
    fitting = sum(min(exact) <= float(ends[1]) <= float(ends[2]) <= max(exact) for ends in ranges.values())
    rare = sum(counts[text] for text in ranges) < _RANGES_SHARE * sum(counts[text] for text in texts)
    return rare and fitting >= (1 - 2 * STRAY_SHARE) * len(ranges)


def _unit_part(written: list[re.Match[str]], numbers: int, insist: bool) -> list[str]:
    """The commonest ending of the `written` ones among so many `numbers`, if it is a unit."""
    name = Counter(unit_name(each[3]) for each in written).most_common(1)[0][0]
    having = [each for each in written if unit_name(each[3]) == name]
    # Codes have no fractions. An unknown ending that some lack may matter, as in 1.5k beside 800.
    measured = insist or any(re.search(r"[.,]\d", each[1]) for each in having)
    throughout = len(having) >= (1 - STRAY_SHARE) * numbers
    known = any(is_unit(each[2], each[3]) for each in having)
    return [f"unit={name}"] if known or (measured and throughout) else []
