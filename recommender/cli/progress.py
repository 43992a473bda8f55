"""A search's progress, on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console

from ipt_engine.messages.gains import score
from ipt_engine.search.outcome import Progress
from recommender.cli.console import note

_LOG_LINES = 5


@contextmanager
def showing_progress(metric: str) -> Iterator[Callable[[Progress], None]]:
    """A bar that goes away at the end, or in a log file a line now and then."""
    console = Console(stderr=True)
    # Without rich's own refreshing thread, because the search forks its workers.
    bar = bars.Progress(
        bars.BarColumn(20),
        bars.TextColumn("{task.description}", markup=False),
        console=console,
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    task, logged = bar.add_task("Starting", total=1), -1

    def draw(progress: Progress) -> None:
        bar.update(task, completed=progress.fraction, description=_line(progress, metric), refresh=True)

    def log(progress: Progress) -> None:
        nonlocal logged
        if (reached := int(progress.fraction * _LOG_LINES)) > logged:
            logged = reached
            note(f"Searching: {progress.fraction:4.0%}, {_line(progress, metric)}")

    if console.is_interactive:
        with bar:
            yield draw
    else:
        yield log


def _line(progress: Progress, metric: str) -> str:
    line = f"{progress.seconds:.1f} s, {progress.evaluations:,} candidates"
    if progress.score is None or progress.baseline_score is None:
        return line
    return f"{line}, best {score(progress.score, metric)}, default {score(progress.baseline_score, metric)}"
