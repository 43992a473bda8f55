"""Stopwatches. Run the sections that use them on an otherwise idle machine."""

import statistics
import time
import warnings


def seconds(work, *arguments, repeats: int = 1, **options) -> float:
    """The median of `repeats` calls."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        with warnings.catch_warnings(action="ignore"):
            work(*arguments, **options)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def in_turns(rivals, *arguments, turns: int) -> list[float]:
    """Each rival's median. They take turns, so that a slow moment of the machine falls on all alike."""
    times = [[seconds(work, *arguments) for work in rivals] for _ in range(turns)]
    return [statistics.median(each) for each in zip(*times, strict=True)]
