"""Time `read_table` against `pandas.read_csv`, and `make_table` on tables in memory.

Times are the best CPU time of the repeats. Each read runs in a fresh process, whose growth in peak memory
is reported (Linux only).
"""

import re
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

from ipt_engine.tables import make_table, read_table

SHAPES = ((1_000, 20), (100_000, 50), (1_000_000, 50), (2_000, 5_000))
READERS: dict[str, Callable[[Path], object]] = {"pandas": pd.read_csv, "ipt": read_table}


def numbers(rows: int, start: int) -> pd.DataFrame:
    random = np.random.default_rng(start)
    frame = pd.DataFrame(random.normal(size=(rows, 30)).round(5)).add_prefix("x")
    return frame.assign(label=random.integers(0, 2, rows))


def mixed(rows: int, start: int) -> pd.DataFrame:
    """An export from a business system: identifiers, timestamps, levels, and numbers with gaps."""
    random = np.random.default_rng(start)
    values = random.normal(size=(rows, 12)).round(4)
    values[random.random(values.shape) < 0.05] = np.nan
    columns = {
        "customer": [f"C{row:09d}" for row in range(start, start + rows)],
        "created": pd.to_datetime(random.integers(15 * 10**8, 17 * 10**8, rows), unit="s"),
        **{
            f"level{size}": np.char.add("v", random.integers(0, size, rows).astype(str))
            for size in (3, 50, 5_000)
        },
        **{f"count{mean}": random.poisson(mean, rows) for mean in (1, 30, 900)},
        **{f"x{place}": column for place, column in enumerate(values.T)},
        "label": random.choice(["no", "yes"], rows),
    }
    return pd.DataFrame(columns)


def write(path: Path, make: Callable[[int, int], pd.DataFrame], megabytes: float) -> int:
    rows = int(megabytes * 1e6 * 1_000 / len(make(1_000, 0).to_csv(index=False)))
    for start in range(0, rows, 100_000):
        make(min(100_000, rows - start), start).to_csv(path, index=False, mode="a", header=not start)
    return rows


def cpu_seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def peak_megabytes() -> float:
    status = Path("/proc/self/status")
    peak = re.search(r"VmHWM:\s*(\d+)", status.read_text()) if status.exists() else None
    return int(peak[1]) * 1024 / 1e6 if peak else float("nan")


def measure(reader: str, path: Path) -> tuple[float, float]:
    before = peak_megabytes()
    return cpu_seconds(partial(READERS[reader], path), 1), peak_megabytes() - before


def best_of(reader: str, path: Path, repeats: int) -> tuple[float, float]:
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        return min(pool.submit(measure, reader, path).result() for _ in range(repeats))


def main(megabytes: float = 100, repeats: int = 3) -> None:
    print("| CSV | MB | rows | pandas, s | read_table, s | ratio | pandas, MB | read_table, MB |")
    print("| --- " * 8 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for make in (numbers, mixed):
            for size in (megabytes / 10, megabytes):
                path = Path(folder, f"{make.__name__}-{size}.csv")
                rows = write(path, make, size)
                (theirs, their_peak), (ours, our_peak) = (
                    best_of(reader, path, repeats) for reader in READERS
                )
                print(
                    f"| {make.__name__} | {path.stat().st_size / 1e6:.0f} | {rows:,} | {theirs:.2f} "
                    f"| {ours:.2f} | {ours / theirs:.2f} | {their_peak:.0f} | {our_peak:.0f} |",
                    flush=True,
                )
    print("\n| numbers in memory | make_table, ms |\n| --- | --- |")
    random = np.random.default_rng(0)
    for rows, columns in SHAPES:
        X, y = pd.DataFrame(random.random((rows, columns))), random.integers(0, 2, rows)
        print(f"| {rows:,} × {columns:,} | {1000 * cpu_seconds(partial(make_table, X, y), repeats):.1f} |")
