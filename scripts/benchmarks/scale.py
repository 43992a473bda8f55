"""Every feature through every interface, on a usual table and with one of its dimensions ten times larger.

Most figures are single runs, so that the whole takes only minutes.
"""

import io
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from werkzeug.datastructures import FileStorage
from werkzeug.test import encode_multipart

from ipt_engine.messages.options import as_argument
from ipt_engine.models.catalogue import resolve_model
from recommender import export_script, read_table, search, suggest
from recommender.report import render_report
from recommender.views.documents import profile_document
from scripts.benchmarks.markdown import print_table
from scripts.benchmarks.protocol.baseline import baseline
from scripts.benchmarks.protocol.suites import Rows
from scripts.benchmarks.service import send, service
from scripts.benchmarks.tables import Shape, mixed
from scripts.benchmarks.timing import seconds, timed

USUAL = (Shape(), Shape(classes=0))
_BUDGET, _WORDS = 2, 20

Figures = Iterator[tuple[str, float]]


def shapes(usual: Shape) -> dict[str, Shape]:
    larger = {
        f"10× {name}": usual._replace(**{name: 10 * size}) for name, size in usual._asdict().items() if size
    }
    texts = {f"text of {words} words": usual._replace(words=words) for words in (_WORDS, 10 * _WORDS)}
    return {"usual": usual, **larger, **texts}


def _written(shape: Shape, folder: str) -> Path:
    X, y = mixed(shape)
    path = Path(folder, "table.csv")
    X.assign(label=[f"class {each}" for each in y] if shape.classes else y).to_csv(path, index=False)
    return path


def _library(path: Path) -> Figures:
    table, taken = timed(read_table, path)
    yield "`read_table`", taken
    X, y = table.raw, table.y
    answer, taken = timed(suggest, X, y)
    yield "`suggest`", taken
    yield "`suggest` for boosting", seconds(suggest, X, y, "boosting")
    yield "print", seconds(str, answer)
    yield "profile", seconds(profile_document, table, as_argument)
    yield "report", seconds(render_report, answer)
    yield "export", seconds(export_script, answer[0].sequence)
    result, taken = timed(search, X, y, time_budget=_BUDGET)
    yield f"`search`, {_BUDGET} s", taken
    yield "candidates that it judged", result.evaluations
    plain = resolve_model("linear").for_task(answer.task).build()
    yield "fit the default, by hand", seconds(baseline, Rows(X, y, answer.task), plain)
    model = answer[0].sequence.to_pipeline("linear")
    yield "fit the top suggestion", seconds(model.fit, X, y)
    yield "predict one row", seconds(model.predict, X[:1], repeats=5)
    yield "predict 2,000 rows", seconds(model.predict, X[:2000])


def _ipt(*arguments: object) -> float:
    command = [sys.executable, "-m", "recommender", *map(str, arguments)]
    return seconds(subprocess.run, command, check=True, capture_output=True)


def _command_line(path: Path, usual: bool) -> Figures:
    """The commands after the first two do the library's work on the same file, or take long at any size."""
    folder, saved = path.parent, path.with_name("saved.json")
    yield "`ipt suggest`", _ipt("suggest", path, "--out", saved)
    yield "`ipt apply`", _ipt("apply", saved, "--train", path, "--to", path, "--out", folder / "out.csv")
    if usual:
        yield "`ipt profile`", _ipt("profile", path)
        yield f"`ipt search --time {_BUDGET}`", _ipt("search", path, "--time", _BUDGET)
        yield "`ipt export`", _ipt("export", saved)
        yield "`ipt rules`", _ipt("rules")
        yield "`ipt map FILE`", _ipt("map", path, "--out", folder / "map")
        effort = ("--fresh", "--model", "linear", "--evaluations", 5, "--columns", 2, "--jobs", 1)
        yield "`ipt build`", _ipt("build", folder, "--only", path.stem, "--db", folder / "db", *effort)


def _post(port: int, route: str, path: Path, **fields: object) -> dict:
    form = encode_multipart({"file": FileStorage(io.BytesIO(path.read_bytes()), path.name), **fields})
    status, body = send(port, "POST", route, form)
    if status >= 400:
        raise SystemExit(json.loads(body)["detail"])
    return json.loads(body)


def _served_search(port: int, path: Path) -> None:
    url = _post(port, "/v1/suggestions", path, search_seconds=_BUDGET)["search"]["url"]
    while (job := json.loads(send(port, "GET", url)[1]))["status"] in ("queued", "running"):
        time.sleep(0.1)
    if job["status"] != "done":
        raise SystemExit(f"The service's search did not finish: {job['error']}")


def _service(port: int, path: Path, usual: bool) -> Figures:
    for route in ("/v1/suggestions", "/v1/profiles"):
        yield f"`POST {route}`", seconds(_post, port, route, path)
    if usual:
        yield f"the service's search, {_BUDGET} s", seconds(_served_search, port, path)


def _figures(port: int, shape: Shape, usual: bool) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        path = _written(shape, folder)
        return dict([*_library(path), *_command_line(path, usual), *_service(port, path, usual)])


def _warm_up(port: int) -> None:
    """The first calls import and load what later ones find ready. The commands' times include that."""
    with tempfile.TemporaryDirectory() as folder:
        path = _written(Shape(rows=200, words=_WORDS), folder)
        list(_library(path))
        list(_service(port, path, usual=False))


def scale(quick: bool) -> None:
    with service() as (_, port):
        _warm_up(port)
        for usual in USUAL:
            chosen = list(shapes(usual).items())[: 1 if quick else None]
            columns = {name: _figures(port, shape, shape == usual) for name, shape in chosen}
            rows = [
                {"seconds": feature}
                | {name: f"{its[feature]:.3g}" for name, its in columns.items() if feature in its}
                for feature in columns["usual"]
            ]
            print_table(f"Scale, from {usual}", rows)
