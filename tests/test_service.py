"""The API, through a real server whose models are simulated."""

import csv
import io
import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

import taxoloom
from taxoloom.outputs.report_shapes import Outline
from tests.served import fuzz, offer, served, submitted
from tests.simulated.trial import Trial, undisturbed


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    with Trial(tmp_path_factory.mktemp("workspace")) as trial:
        trial.run("made", cache=False)
        yield trial


@pytest.fixture(scope="module")
def server(trial, tmp_path_factory):
    models = offer(trial, tmp_path_factory.mktemp("operator") / "models.yaml")
    with served(trial.folder, "--models", models, "--workers", 1, "--queue", 1) as server:
        yield server


@pytest.fixture
def copy(trial, request):
    """The id of a finished run that the test may change."""
    return shutil.copytree(trial.folder / "made", trial.folder / request.node.name[:40]).name


def node_named(server, run, name):
    return server.ask(f"/runs/{run}/search", q=name)["items"][0]


def test_runs_made_by_the_command_line_are_listed_and_a_damaged_one_hides_none(trial, server):
    shutil.copytree(trial.folder / "made", trial.folder / "runs" / "made")
    (trial.folder / "broken").mkdir()
    (trial.folder / "broken" / "run.db").write_text("not a database, though it is long enough to be taken for one")
    runs = {run["id"]: run for run in server.ask("/runs")}
    assert runs["broken"]["state"] == "failed" and "not a database" in runs["broken"]["waiting_for"]
    for run in (runs["made"], runs["runs:made"]):
        assert run["status"] == taxoloom.status(trial.folder / "made").model_dump()
        assert (run["state"], run["subject"]) == ("done", "events in a chronicle")
    assert server.get("/runs/absent").status_code == server.get("/runs/absent/tree").status_code == 404


def test_an_upload_keeps_its_folders_and_replaces_nothing(trial, server):
    files = [("files", (f"史書/{book}/1.txt", f"The {book} king raided the coast.")) for book in ("early", "late")]
    assert [server.post("/uploads", files=files).json()["path"] for _ in "12"] == ["uploads/史書", "uploads/史書-2"]
    assert [entry["name"] for entry in server.ask("/files", folder="uploads/史書")] == ["early", "late"]
    assert (trial.folder / "uploads/史書/late/1.txt").read_text() == "The late king raided the coast."
    table = "stars,review\n1,It crashes whenever I open a photo\n5,The new search is quick and finds it all\n"
    path = server.post("/uploads", files={"files": ("r.csv", table)}).json()["path"]
    found = server.ask("/corpus", path=path)
    assert (found["columns"], found["documents"]) == (["stars", "review"], 2)
    assert found["samples"][0] == "It crashes whenever I open a photo"
    assert found["config"] == {"corpus": {"path": "uploads/r.csv", "text": "review"}, "extract": "none"}
    assert "nowhere" in server.ask("/corpus", path=path, text="nowhere")["problem"]


def test_a_config_is_checked_and_estimated_without_a_call(trial, server):
    config, asked = trial.config(), len(trial.log)
    assert server.ask("/estimate", {"config": submitted(config)}) == taxoloom.estimate(config).model_dump()
    assert len(trial.log) == asked
    reply = server.post("/runs", json={"config": {"corpus": "corpus.jsonl", "subjct": "war"}})
    assert reply.status_code == 422 and "the nearest valid one is subject" in reply.json()["detail"]


def test_a_run_pauses_for_its_budget_and_for_a_review_and_is_forked(trial, server):
    config = submitted(trial.config(budget={"tokens": 50}, review=["enricher"]))
    run = server.start(config, "My run")
    assert run == "My-run" and "budget" in server.rested(run)["waiting_for"]
    server.ask(f"/runs/{run}/resume", {"overrides": {"budget.tokens": 10**7}})
    *_, waiting = server.events(run)
    assert (waiting["state"], waiting["status"]["review"]) == ("paused", "enricher")
    assert waiting["budget"]["tokens"] == 10**7
    rename = {"version": waiting["version"], "changes": [{"op": "rename", "node": "Siege", "name": "Investment"}]}
    edited = server.ask(f"/runs/{run}/edits", rename)
    assert server.post(f"/runs/{run}/resume", json={"version": waiting["version"]}).status_code == 409
    server.ask(f"/runs/{run}/resume", {"version": edited["version"]})
    assert server.rested(run)["state"] == "done"
    assert node_named(server, run, "investment")["path"] == ["War", "Attack"]

    fork = server.ask("/runs/made/fork", {"from_stage": "expander", "overrides": {"expander": False}})["id"]
    assert fork == "made-2" and server.rested(fork)["state"] == "done"
    assert [server.ask(f"/runs/{each}/search", q="Ambush")["total"] for each in ("made", fork)] == [1, 0]


def test_batch_requests_are_downloaded_and_their_answers_uploaded(trial, server):
    with pytest.raises(taxoloom.RunPaused):
        trial.run("batched", model={"batch": "files"}, cache=False)
    (name,) = server.ask("/runs/batched")["downloads"]
    requests = server.get(f"/runs/batched/downloads/{name}").text.splitlines()
    answers = "".join(json.dumps(row) + "\n" for row in trial.answer_batch(requests))
    path = server.post("/uploads", files={"files": ("answers.jsonl", answers)}).json()["path"]
    server.ask("/runs/batched/resume", {"answers": [path]})
    assert "extractor" in [step["agent"] for step in server.rested("batched")["status"]["checkpoints"]]
    assert server.ask("/runs/batched/calls", agent="extractor")["total"] == len(requests)


def test_the_verdict_on_answers_can_be_read_once_the_run_rests(trial, server):
    with pytest.raises(taxoloom.RunPaused):
        trial.run("misanswered", model={"batch": "files"}, cache=False)
    (name,) = server.ask("/runs/misanswered")["downloads"]
    rows = trial.answer_batch(server.get(f"/runs/misanswered/downloads/{name}").text.splitlines())
    wrong = "".join(json.dumps(row | {"custom_id": row["custom_id"][::-1]}) + "\n" for row in rows)
    path = server.post("/uploads", files={"files": ("wrong.jsonl", wrong)}).json()["path"]
    server.ask("/runs/misanswered/resume", {"answers": [path]})
    assert server.rested("misanswered")["notes"][0].startswith(f"Answers in {path}: ")


def test_the_tree_and_its_evidence_are_those_of_the_run_s_files(trial, server):
    assert server.get("/runs/made/tree").content == undisturbed()[0]
    outline = Outline.model_validate(server.ask("/runs/made/outline"))
    assert outline.snapshots == server.ask("/runs/made")["trees"] == ["inducer", "expander", "enricher", "finisher"]
    assert [server.ask("/runs/made/search", q="ambush", stage=stage)["total"] for stage in outline.snapshots[:2]] == [
        0,
        1,
    ]
    raid = node_named(server, "made", "PLUNDERED")
    assert (raid["name"], raid["why"]) == ("Raid", "plundered")
    rows = [row for row in map(json.loads, undisturbed()[1].splitlines()) if row["node_id"] == raid["id"]]
    pages = [server.ask("/runs/made/passages", node=raid["id"], offset=at, limit=4) for at in range(0, len(rows), 4)]
    found = [(document, trigger) for page in pages for document, _, trigger, _ in page["items"]]
    assert sorted(found) == sorted((row["doc_id"], row["quote"]) for row in rows) and pages[0]["total"] == len(rows)
    detail = server.ask(f"/runs/made/nodes/{raid['id']}")
    assert detail["passages"][:4] == pages[0]["items"] and "Raid" in detail["history"][0]["summary"]
    assert server.ask("/runs/made/unplaced") == [] and server.get("/runs/made/nodes/none").status_code == 404


@pytest.mark.parametrize("filters", [{}, {"agent": "generator"}, {"stage": "expander"}, {"node": "n5"}])
def test_pages_of_calls_add_up_to_the_trace(trial, server, filters):
    expected = taxoloom.trace(trial.folder / "made", **filters)
    pages = [server.ask("/runs/made/calls", offset=at, limit=7, **filters) for at in range(0, len(expected), 7)]
    assert [call["id"] for page in pages for call in page["items"]] == [call.id for call in expected]
    assert pages[0]["total"] == len(expected)
    assert server.ask(f"/runs/made/calls/{expected[-1].id}")["reply"] == expected[-1].reply


def test_calls_are_filtered_by_model_and_outcome(server):
    assert {"simulated", "vectors"} <= set(server.ask("/runs/made/calls/filters")["models"])
    assert {call["agent"] for call in server.ask("/runs/made/calls", model="vectors")["items"]} == {"embedder"}
    assert server.ask("/runs/made/calls", outcome="garbled") == server.ask("/runs/made/calls", failed=True)
    assert server.get("/runs/made/calls/99999").status_code == 404


def test_of_two_edits_on_one_version_one_is_refused_and_the_other_can_be_undone(trial, server, copy):
    version = server.ask(f"/runs/{copy}/outline")["version"]

    def rename(name):
        changes = [{"op": "rename", "node": "root", "name": name}]
        return server.post(f"/runs/{copy}/edits", json={"version": version, "changes": changes})

    with ThreadPoolExecutor() as pool:
        replies = dict(zip(("Ours", "Theirs"), pool.map(rename, ("Ours", "Theirs")), strict=True))
    assert sorted(reply.status_code for reply in replies.values()) == [200, 409]
    (winner,) = (name for name, reply in replies.items() if reply.is_success)
    assert server.ask(f"/runs/{copy}/tree")["name"] == taxoloom.show(trial.folder / copy).name == winner
    assert server.post(f"/runs/{copy}/undo", json={"version": version}).status_code == 409
    server.ask(f"/runs/{copy}/undo", {"version": replies[winner].json()["version"]})
    assert server.get(f"/runs/{copy}/tree").content == undisturbed()[0]


def test_texts_are_classified_by_the_tree_as_last_edited(server, copy):
    texts = {"texts": ["In the year 900 the folk of Berta plundered near Colham."]}
    (row,) = server.ask(f"/runs/{copy}/classify", texts)
    assert (row["quote"], row["path"]) == ("plundered", ["War", "Attack", "Raid"])
    merge = [{"op": "merge", "node": "Raid", "into": "Assault"}]
    server.ask(f"/runs/{copy}/edits", {"version": server.ask(f"/runs/{copy}")["version"], "changes": merge})
    for _ in "12":
        assert server.ask(f"/runs/{copy}/classify", texts)[0]["path"] == ["War", "Attack", "Assault"]


def test_exports_and_results_are_downloads(trial, server):
    reply = server.get("/runs/made/export", params={"format": "csv"})
    assert reply.headers["content-disposition"] == 'attachment; filename="made.csv"'
    names = [row["name"] for row in csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig")))]
    assert names == [node.name for node in taxoloom.show(trial.folder / "made").walk()]
    report = server.get("/runs/made/downloads/report.html")
    assert report.content == (trial.folder / "made/report.html").read_bytes()
    assert (
        "sandbox" in report.headers["content-security-policy"] and "attachment" in report.headers["content-disposition"]
    )
    assert server.get("/runs/made/downloads/run.db").status_code == 404


def test_the_docs_name_every_route_and_load_nothing_from_elsewhere(server):
    page, paths = server.get("/docs").text, server.ask("/openapi.json")["paths"]
    assert all(f"{method.upper()} {path}<" in page for path, methods in paths.items() for method in methods)
    assert "//" not in page and "<script" not in page


def test_schemathesis_finds_no_server_error(server, copy, tmp_path):
    result = fuzz(server, copy, tmp_path, "--phases", "examples,fuzzing", "--max-examples", 5)
    assert result.returncode == 0, result.stdout + result.stderr
