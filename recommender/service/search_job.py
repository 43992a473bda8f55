"""One search, as its worker runs it."""

import json
import math
import os
import sys
from collections.abc import Callable
from pathlib import Path
from threading import Event

from ipt_engine.export import export_script
from ipt_engine.search.outcome import Progress
from ipt_engine.search.settings import SearchSettings
from recommender.searching import search_for
from recommender.service.answers import question_of
from recommender.service.jobs import Jobs, Point, SearchFiles, Status
from recommender.service.settings import ServiceSettings
from recommender.views.documents import progress_document, search_document

# Someone is waiting for each suggestion, so searches give way to them when cores are short.
_NICENESS = 5
_RECORD_SECONDS = 0.25


def run_job(id: str, jobs: Jobs, settings: ServiceSettings, db: Path | None) -> tuple[Status, SearchFiles]:
    if sys.platform != "win32":
        os.nice(_NICENESS)
    upload = jobs.upload(id)
    asked, stop = upload.fields, Event()
    effort = SearchSettings(asked.search_seconds, asked.search_evaluations, seed=asked.seed, stop=stop)
    with upload.refusing():
        result = search_for(question_of(upload, settings), effort, db=db, progress=_recorder(id, jobs, stop))
        script = export_script(result.sequence, asked.model)
    document = search_document(result)
    options = asked.model_dump(include={"scoring", "readable"}, exclude_none=True)
    files = SearchFiles(
        result=json.dumps(document),
        sequence=json.dumps({**document["sequence"], "options": options}, indent=2),
        script=script,
        report=result.to_html(),
    )
    return "cancelled" if result.interrupted else "done", files


def _recorder(id: str, jobs: Jobs, stop: Event) -> Callable[[Progress], None]:
    trace: list[Point] = []
    recorded = -math.inf

    def record(progress: Progress) -> None:
        nonlocal recorded
        if progress.score is not None and progress.baseline_score is not None:
            gain = progress.score - progress.baseline_score
            if math.isfinite(gain) and (not trace or gain != trace[-1]["gain"]):
                trace.append({"seconds": round(progress.seconds, 3), "gain": gain})
        if progress.seconds - recorded >= _RECORD_SECONDS:
            recorded = progress.seconds
            if not jobs.record(id, progress_document(progress), trace):
                stop.set()

    return record
