"""The scores of many cases, from a cache on disk where it has them."""

import json
import sys
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from joblib import Parallel, delayed
from joblib import hash as digest

from scripts.benchmarks.protocol.measuring import Score, measure
from scripts.benchmarks.protocol.suites import Dataset
from scripts.benchmarks.systems import ROOT, System

CACHE = ROOT / ".benchmark"


@dataclass(frozen=True)
class Case:
    system: System
    model: str
    dataset: Dataset
    seed: int


def _measured(case: Case, version: str, file: Path) -> tuple[Path, Score]:
    score = measure(case.system.fit, case.model, case.dataset, case.seed)
    # Code that was edited during the run may have been imported in part, so its score has no version.
    if case.system.version() == version:
        unfinished = file.with_suffix(".part")
        unfinished.write_text(json.dumps(asdict(score)))
        unfinished.replace(file)
    return file, score


def gather_scores(cases: list[Case], cache: Path, jobs: int = 1) -> dict[Case, Score]:
    """Each new score is stored as soon as it is known, so a run that is stopped goes on where it was."""
    (folder := cache / "scores").mkdir(parents=True, exist_ok=True)
    versions = {system: system.version() for system in {case.system for case in cases}}
    tables = {
        dataset: digest((repr(replace(dataset, path=dataset.path.name)), dataset.path.read_bytes()))
        for dataset in {case.dataset for case in cases}
    }

    def file_of(case: Case) -> Path:
        key = f"{case.system.name} {versions[case.system]} {case.model} {tables[case.dataset]} {case.seed}"
        return folder / f"{digest(key)}.json"

    files = {case: file_of(case) for case in cases}
    known = {file: Score(**json.loads(file.read_text())) for file in files.values() if file.exists()}
    lacking = [(case, versions[case.system], file) for case, file in files.items() if file not in known]
    work = Parallel(jobs, return_as="generator_unordered", batch_size=1)
    for done, (file, score) in enumerate(work(delayed(_measured)(*each) for each in lacking), 1):
        known[file] = score
        print(f"{done}/{len(lacking)}", end="\r", file=sys.stderr, flush=True)
    return {case: known[file] for case, file in files.items()}
