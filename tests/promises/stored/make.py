"""Writes this folder's files. It is meant for version 0.1.0 only: see README.md."""

import gzip
import hashlib
import json
import shutil
import sqlite3
import tempfile
from contextlib import chdir, closing
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd

from ipt_engine.methods import all_methods
from ipt_engine.tables import read_like
from metadb.store import credits, read_experience, summary
from recommender import Sequence, Step, read_table, search
from tests.recommender.running import succeed
from tests.recommender.service.serving import LONG, SHORT, serving

HERE = Path(__file__).parent
CUSTOMERS = "../released/examples/customers.csv"
WINE = "../released/examples/wine.csv"
# Each file's command, the table that it is fitted on, and the rows that it predicts.
COMMANDS = {
    "suggested": ("suggest --target churned", CUSTOMERS),
    "pinned": (
        "suggest --model knn --scoring f1 --readable --exclude pca --kind calls=categorical "
        "--pin spend=log,splines(pieces=4) --pin age=",
        CUSTOMERS,
    ),
    "grouped": ("search --group branch --scoring roc_auc --readable --evaluations 12", CUSTOMERS),
    "ordered": ("search --order-by joined --ignore branch --pin plan=target --evaluations 12", CUSTOMERS),
    "boosting": ("search --model boosting --pin amount=log --readable --evaluations 2", "train.csv"),
    "wine": ("search --model knn --scoring neg_log_loss --evaluations 12", WINE),
}
VALUES = ("quantile", "splines", "equal_width", "equal_frequency")


def mixed(rows, seed):
    """Gaps, ties, skew, a few-valued number, categories, booleans, dates and text."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "amount": random.lognormal(3, 1, rows).round(2),
            "level": random.normal(0, 2, rows).round(1),
            "spike": np.where(random.random(rows) < 0.55, 0, random.exponential(5, rows).round(1)),
            "visits": random.choice(4, rows, p=[0.5, 0.3, 0.15, 0.05]),
            "colour": random.choice(["red", "green", "blue", "grey"], rows, p=[0.5, 0.3, 0.17, 0.03]),
            "member": random.choice(["yes", "no"], rows),
            "joined": (np.datetime64("2021-01-01") + random.integers(0, 900, rows)).astype(str),
        }
    )
    frame["echo"] = (2 * frame["level"] + random.normal(0, 0.3, rows)).round(3)
    signal = np.log(frame["amount"]) + 0.2 * frame["level"] ** 2 + (frame["colour"] == "red")
    signal += 0.4 * frame["visits"] + 0.1 * frame["spike"] + random.normal(0, 0.8, rows)
    high = signal > signal.quantile(0.68)
    words = ["late", "broken", "refund", "parcel", "order", "help", "price", "quick", "kind", "thanks"]
    frame["note"] = [" ".join(random.choice(words[:8] if each else words[1:], 4)) for each in high]
    for name in ("amount", "level", "colour", "member", "joined", "note"):
        frame[name] = frame[name].mask(random.random(rows) < 0.06)
    return frame.assign(label=np.where(high, "high", "low"))


def write(path, content):
    Path(path).write_text(json.dumps(content) + "\n", encoding="utf-8")


def rounded(values):
    return pd.DataFrame(values.toarray() if hasattr(values, "toarray") else values).round(4).values.tolist()


def make_tables():
    mixed(200, 0).to_csv("train.csv", index=False)
    new = mixed(24, 1).drop(columns="label")
    new.loc[0, ["amount", "level", "echo"]] = 900, 8, 15
    new.loc[1, ["amount", "spike", "visits"]] = -3, -1, -1
    new.loc[2, ["level", "echo", "joined"]] = -8, -15, "2019-06-01"
    new.loc[3, ["colour", "note", "joined", "visits"]] = "pink", "words never seen", "2025-02-03", 6
    new.loc[4] = np.nan
    new.loc[4, "echo"] = 0.5
    new.to_csv("new.csv", index=False)


def make_sequences():
    Path("sequences").mkdir()
    for name, (command, train) in COMMANDS.items():
        succeed(*command.split(), train, "--out", f"sequences/{name}.json")
    frame = pd.read_csv("train.csv", parse_dates=["joined"]).astype({"colour": "category"})
    y = frame.pop("label")
    found = search(frame, y, readable=True, time_budget=None, max_evaluations=12).sequence
    found.save("sequences/frame.json", model="logistic")
    expected = {}
    for name, (_, train) in {**COMMANDS, "frame": ("", "train.csv")}.items():
        new = {CUSTOMERS: CUSTOMERS.replace("cust", "new_cust"), "train.csv": "new.csv"}.get(train, train)
        path = f"sequences/{name}.json"
        sequence = Sequence.load(path)
        rows = read_like(train, sequence.schema)
        labels = read_table(train)
        model = sequence.to_pipeline("boosting" if name == "boosting" else "logistic")
        model.fit(rows, labels.classes[labels.y])
        succeed("apply", path, "--train", train, "--to", new, "--predict", "--out", "predicted.csv")
        expected[name] = {
            "train": train,
            "new": new,
            "probabilities": rounded(model.predict_proba(read_like(new, sequence.schema))),
            "predictions": pd.read_csv("predicted.csv")["prediction"].tolist(),
        }
    Path("predicted.csv").unlink()
    write("predicted.json", expected)


def make_methods():
    table = read_table("train.csv")
    default, new = Sequence(table.schema), read_like("new.csv", table.schema)
    default.save("default.json")
    y, kinds, lines = table.classes[table.y], table.schema.kinds, []
    for method in all_methods():
        places = [name for name, kind in kinds.items() if kind in method.kinds] or [None]
        if method.name in ("drop", "weight"):
            places = ["amount", "colour", "note"]
        moved = {
            name: space.options[1]
            if hasattr(space, "options")
            else space.at(space.position(space.default) + (0.2 if space.default < space.high else -0.2))
            for name, space in method.parameters.items()
        }
        for parameters in [{}, moved] if moved else [{}]:
            step = Step.of(method.name, **parameters)
            sequence = default.with_steps(dict.fromkeys(places, (step,)))
            model = sequence.to_pipeline("logistic").fit(table.raw, y)
            line = {"step": step.to_dict(), "columns": places}
            line["probabilities"] = model.predict_proba(new)[:, 0].round(4).tolist()
            if method.name in VALUES:
                line["values"] = {}
                for name in places:
                    alone = {other: [Step.of("drop")] for other in kinds} | {name: [step]}
                    fitted = default.with_steps(alone).to_pipeline().fit(table.raw, y)
                    line["values"][name] = rounded(fitted.transform(new))
            lines.append(json.dumps(line, separators=(",", ":")) + "\n")
    Path("methods.jsonl").write_text("".join(lines), encoding="utf-8")


def make_metadb():
    Path("corpus").mkdir()
    columns = ["amount", "level", "colour", "visits", "label"]
    for seed, name in enumerate(["first", "second", "third"], 2):
        mixed(90, seed)[columns].to_csv(f"corpus/{name}.csv", index=False)
    mixed(20, 5)[columns].assign(label="low").to_csv("corpus/one-class.csv", index=False)
    names = ["first", "second", "third", "one-class"]
    manifest = {"name": names, "family": ["a", "a", "b", "c"], "origin": "synthetic", "licence": "MIT"}
    pd.DataFrame(manifest).to_csv("corpus/manifest.csv", index=False)
    effort = ["--model", "logistic", "--model", "tree", "--evaluations", 3, "--columns", 2, "--copies", 1]
    succeed("build", "corpus", "--db", "metadb.sqlite", "--fresh", "--jobs", 1, *effort)
    succeed("search", WINE, "--evaluations", 6, "--remember", "metadb.sqlite")
    with closing(sqlite3.connect("metadb.sqlite")) as db:
        query = (HERE / "../released/docs/building.md").read_text().split("```sql")[1].split("```")[0]
        effects = db.execute(query).fetchall()

    def probe(each):
        effects = {metric: [effect.gain, effect.error] for metric, effect in each.effects.items()}
        return [each.kind, each.name, each.column, each.step and each.step.method, effects]

    tables = {
        table.name: {
            "family": table.family,
            "columns": table.features.columns,
            "runs": {run.model: [dict(run.baseline), list(map(probe, run.probes))] for run in table.runs},
        }
        for table in read_experience("metadb.sqlite")
    }
    held = {"summary": asdict(summary("metadb.sqlite")), "effects": effects, "tables": tables}
    write("metadb.json", {**held, "credits": [asdict(each) for each in credits("metadb.sqlite")]})


def make_jobs():
    content, replies = Path("corpus/first.csv").read_bytes(), {}
    with tempfile.TemporaryDirectory() as folder:
        with serving(Path(folder), "--workers", 1, "--keep-hours", 1_000_000) as server:
            done = server.search(SHORT, content, readable="true")
            server.ended(done)
            cancelled = server.search(LONG, Path("train.csv").read_bytes(), readable="true")
            server.measuring(cancelled)
            server.request("DELETE", cancelled)
            for url in (done, cancelled):
                job = server.ended(url)
                files = {
                    name: hashlib.sha256(server.get(f"{url}/{name}").content).hexdigest()
                    for name in ("sequence", "script", "report")
                }
                replies[job["status"]] = {"url": url, "reply": job, "sha256": files}
            # This one holds the only place, so that the next is still queued when the service stops.
            server.search(LONG, Path("train.csv").read_bytes())
            queued = server.search(SHORT, content, model="knn", scoring="balanced_accuracy", ignore="visits")
            replies["queued"] = {"url": queued}
        shutil.copytree(server.state / "uploads", "state/uploads")
        shutil.copy(server.state / "jobs.sqlite", "state")
    write("jobs.json", replies)


if __name__ == "__main__":
    with chdir(HERE):
        for make in (make_tables, make_sequences, make_methods, make_metadb, make_jobs):
            make()
        for path in map(Path, ("metadb.sqlite", "metadb.json", "state/jobs.sqlite")):
            Path(f"{path}.gz").write_bytes(gzip.compress(path.read_bytes(), mtime=0))
            path.unlink()
