"""Stopwatches. Run the sections that use them on an otherwise idle machine."""

import statistics
import time
import warnings
from typing import Any


def timed(work, *arguments, **options) -> tuple[Any, float]:
    """What one call returns, and its seconds."""
    start = time.perf_counter()
    with warnings.catch_warnings(action="ignore"):
        result = work(*arguments, **options)
    return result, time.perf_counter() - start


def seconds(work, *arguments, repeats: int = 1, **options) -> float:
    """The median of `repeats` calls."""
    return statistics.median(timed(work, *arguments, **options)[1] for _ in range(repeats))


def in_turns(rivals, *arguments, turns: int) -> list[float]:
    """Each rival's median. They take turns, so that a slow moment of the machine falls on all alike."""
    times = [[seconds(work, *arguments) for work in rivals] for _ in range(turns)]
    return [statistics.median(each) for each in zip(*times, strict=True)]
