"""Every feature through every interface, on a usual table and with one of its dimensions ten times larger."""

import io
import json
import subprocess
import sys
import tempfile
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
from scripts.benchmarks.timing import seconds

USUAL = Shape()
SHAPES = {
    "usual": USUAL,
    **{f"10× {name}": USUAL._replace(**{name: 10 * size}) for name, size in USUAL._asdict().items()},
    "100× rows": USUAL._replace(rows=100 * USUAL.rows),
}
_BUDGET = 3


def _python(path: Path) -> dict[str, float]:
    table = read_table(path)
    X, y, answer = table.raw, table.y, suggest(table)
    model = answer[0].sequence.to_pipeline("logistic")
    return {
        "`read_table`": seconds(read_table, path, repeats=3),
        "`suggest`": seconds(suggest, X, y, repeats=3),
        "print": seconds(str, answer, repeats=3),
        "profile": seconds(profile_document, table, as_argument, repeats=3),
        "report": seconds(render_report, answer, repeats=3),
        "export": seconds(export_script, answer[0].sequence, repeats=3),
        f"`search`, {_BUDGET} s": seconds(search, X, y, time_budget=_BUDGET),
        "fit the default, by hand": seconds(
            baseline, Rows(X, y, "classification"), resolve_model("logistic").build()
        ),
        "fit the top suggestion": seconds(model.fit, X, y),
        "predict one row": seconds(model.predict, X[:1], repeats=15),
        "predict 2,000 rows": seconds(model.predict, X[:2000], repeats=3),
    }


def _ipt(*arguments: object) -> float:
    command = [sys.executable, "-m", "recommender", *map(str, arguments)]
    return seconds(subprocess.run, command, check=True, capture_output=True)


def _command_line(path: Path) -> dict[str, float]:
    folder = path.parent
    saved, plain, out = folder / "saved.json", folder / "default.json", folder / "out.csv"
    suggest(read_table(path), methods=[])[0].sequence.save(plain, "logistic")
    effort = ("--fresh", "--model", "logistic", "--evaluations", 5, "--columns", 2, "--jobs", 1)
    return {
        "`ipt suggest`": _ipt("suggest", path, "--out", saved),
        "`ipt profile`": _ipt("profile", path),
        f"`ipt search --time {_BUDGET}`": _ipt("search", path, "--time", _BUDGET),
        "`ipt export`": _ipt("export", saved),
        "`ipt apply`, the default": _ipt("apply", plain, "--train", path, "--to", path, "--out", out),
        "`ipt map FILE`": _ipt("map", path, "--out", folder / "map"),
        "`ipt build`, one run": _ipt("build", folder, "--only", path.stem, "--db", folder / "db", *effort),
    }


def _http(path: Path, port: int) -> dict[str, float]:
    form = encode_multipart({"file": FileStorage(io.BytesIO(path.read_bytes()), path.name)})

    def post(route: str) -> None:
        status, body = send(port, "POST", route, form)
        if status != 200:
            raise SystemExit(json.loads(body)["detail"])

    return {
        f"`POST {route}`": seconds(post, route, repeats=3) for route in ("/v1/suggestions", "/v1/profiles")
    }


def scale(quick: bool) -> None:
    times = {}
    with service() as (_, port):
        for name, shape in list(SHAPES.items())[: 1 if quick else None]:
            with tempfile.TemporaryDirectory() as folder:
                X, y = mixed(shape)
                X.assign(label=[f"class {each}" for each in y]).to_csv(
                    path := Path(folder, "table.csv"), index=False
                )
                times[name] = _python(path) | _command_line(path) | _http(path, port)
    rows = [
        {"seconds": feature, **{name: f"{each[feature]:.3g}" for name, each in times.items()}}
        for feature in times["usual"]
    ]
    print_table(f"Scale, from {USUAL}", [*rows, {"seconds": "`ipt rules`", "usual": f"{_ipt('rules'):.3g}"}])
