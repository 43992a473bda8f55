import re
import runpy

from ipt_engine.sequences.sequence import Sequence
from recommender.service.jobs import Jobs
from tests.recommender.service.serving import LONG, PATIENCE, SHORT, alive, detail, eventually, serving
from tests.recommender.views.samples import HOSTILE, hostile


def test_a_search_ends_with_a_result_to_download(server):
    reply = server.upload(**SHORT)
    link = reply.json()["search"]
    assert re.fullmatch("[0-9a-f]{32}", link["id"])
    assert link["url"] == reply.headers["Location"] == f"/v1/searches/{link['id']}"

    job = server.ended(link["url"])
    result = job["result"]
    assert (job["status"], job["error"], result["warm_start"]) == ("done", None, True)
    assert result["score"] >= result["baseline_score"] > 0.5
    files = {what: server.get(url) for what, url in job["downloads"].items()}
    assert Sequence.from_json(files["sequence"].text) == Sequence.from_dict(result["sequence"])
    assert "def build_pipeline():" in files["script"].text
    assert f"{100 * result['score']:.1f}%" in files["report"].text
    assert server.uploads == []
    assert link["id"] not in server.log
    assert server.request("DELETE", link["url"]).json() == job


def test_a_full_queue_says_when_to_come_back_and_cancelling_keeps_the_best_so_far(server):
    running = server.search(LONG)
    progress = server.measuring(running)["progress"]
    assert Sequence.from_dict(progress["sequence"]).schema.target == "left"
    queued = server.search(LONG)
    assert server.get(queued).json()["status"] == "queued"

    refused = server.upload(**LONG)
    assert "queue" in detail(refused, 429)
    assert 1 <= int(refused.headers["Retry-After"]) <= 600
    assert len(server.uploads) == 2
    assert server.upload().status_code == 200
    assert "running" in detail(server.get(f"{running}/script"), 409)

    job = server.request("DELETE", queued).json()
    assert (job["status"], job["result"], job["downloads"]) == ("cancelled", None, {})
    worker = server.worker_of(running)
    job = server.request("DELETE", running).json()
    assert (job["status"], job["result"]["interrupted"]) == ("cancelled", True)
    assert (job["file"], job["service_stopped"]) == ("table.csv", False)
    assert server.uploads == []
    assert not alive(worker)


def test_the_sequence_keeps_the_groups_and_the_metric_for_a_later_search(server):
    job = server.ended(server.search({**SHORT, "group": "calls", "scoring": "roc_auc"}))
    saved = server.get(job["downloads"]["sequence"]).json()
    assert (saved["schema"]["group"], saved["options"]["scoring"]) == ("calls", "roc_auc")
    assert "calls" not in saved["schema"]["kinds"]


def test_a_search_that_could_not_run_is_refused_at_once(server):
    assert "is the target" in detail(server.upload(**SHORT, group="left"), 422)
    assert "probabilities" in detail(
        server.upload(**{**SHORT, "model": "svm", "scoring": "neg_log_loss"}), 422
    )


def test_an_unknown_search_is_not_found(server):
    for method, end in [("GET", ""), ("DELETE", ""), ("GET", "/report"), ("GET", "/progress")]:
        detail(server.request(method, f"/v1/searches/{'0' * 32}{end}"), 404)


def test_a_killed_worker_fails_its_search_and_leaves_no_orphan(server):
    url = server.search(LONG)
    server.measuring(url)
    worker = server.worker_of(url)
    children = eventually(worker.children)
    worker.kill()

    job = server.ended(url)
    assert job["status"] == "failed"
    assert "worker process died" in job["error"]
    assert job["progress"]["baseline_score"] > 0.5
    eventually(lambda: not any(map(alive, children)))
    assert server.uploads == []
    assert server.ended(server.search(SHORT))["status"] == "done"


def test_a_killed_server_leaves_no_orphan_and_a_restart_recovers(tmp_path):
    with serving(tmp_path, "--workers", 1) as first:
        finished = first.search(SHORT)
        result, report = first.ended(finished), first.get(f"{finished}/report").text
        running, queued = first.search(LONG), first.search(LONG)
        first.measuring(running)
        eventually(first.worker_of(running).children)
        family = first.process.children(recursive=True)
        first.process.kill()
        first.process.wait(PATIENCE)
        eventually(lambda: not any(map(alive, family)))

    with serving(tmp_path, "--workers", 1) as second:
        assert second.get(finished).json() == result
        assert second.get(f"{finished}/report").text == report
        job = second.get(running).json()
        assert (job["status"], job["error"]) == (
            "failed",
            "The service stopped during this search. Start it again.",
        )
        assert second.measuring(queued)["status"] == "running"
        assert second.uploads == [queued[-32:]]

    # That was an orderly stop, which keeps what the running search had found.
    stopped = Jobs(second.state, 60).job(queued[-32:])
    assert (stopped["status"], stopped["result"]["interrupted"]) == ("cancelled", True)
    assert stopped["service_stopped"]
    assert second.uploads == []


def test_names_made_of_html_python_and_sql_stay_text(server, tmp_path):
    frame, path = hostile(), tmp_path / "table.csv"
    frame.to_csv(path, index=False)
    job = server.ended(server.search(SHORT, path.read_bytes(), name=HOSTILE[3], target=frame.columns[-1]))
    assert list(job["result"]["sequence"]["schema"]["kinds"]) == HOSTILE

    files = {what: server.get(url) for what, url in job["downloads"].items()}
    assert files["report"].headers["Content-Disposition"] == 'attachment; filename="report.html"'
    assert not re.search("<script|<img", files["report"].text)
    (tmp_path / "preprocess.py").write_bytes(files["script"].content)
    script = runpy.run_path(tmp_path / "preprocess.py")
    X, y = script["read"](path)
    assert set(script["build_pipeline"]().fit(X, y).predict(X)) == set(HOSTILE[:2])
