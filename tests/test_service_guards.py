"""What the service refuses. Every server here is one of the tests' own, on 127.0.0.1."""

import json
import shutil

import httpx
import pytest
from pydantic import create_model

import taxoloom
from taxoloom import UserError
from taxoloom.config.loading import load_config
from taxoloom.config.schema import Config
from taxoloom.runs.folder import RunFolder
from taxoloom.runs.progress import Progress
from taxoloom.web.gate import Gate
from taxoloom.web.worker import Job, admit
from taxoloom.web.workspace import Workspace
from tests.served import served
from tests.simulated.trial import Trial, undisturbed


@pytest.fixture(scope="module")
def colleague(tmp_path_factory):
    """Their files and their model server, both outside the workspace."""
    with Trial(tmp_path_factory.mktemp("colleague")) as trial:
        trial.run(cache=False)
        (trial.folder / "secret.txt").write_text("Not for the service.")
        yield trial


@pytest.fixture(scope="module")
def root(colleague, tmp_path_factory):
    root = tmp_path_factory.mktemp("workspace")
    shutil.copytree(colleague.out, root / "sent")
    for folder in ("texts", "mixed", "seeded"):
        (root / folder).mkdir()
        (root / folder / "a.txt").write_text("The king raided the coast.")
    (root / "door").symlink_to(colleague.folder, target_is_directory=True)
    (root / "mixed/b.txt").symlink_to(colleague.folder / "secret.txt")
    (root / "seeded/taxonomy.json").symlink_to(colleague.out / "taxonomy.json")
    return root


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return tmp_path_factory.mktemp("log") / "server.log"


@pytest.fixture(scope="module")
def server(root, log):
    with log.open("w") as file, served(root, "--upload-limit", 0.01, log=file) as server:
        yield server


def gate_of(root, **offer):
    return Gate(Workspace(root), load_config({"corpus": ".", **offer}))


def test_the_link_s_token_is_traded_for_a_cookie_and_is_never_logged(server, log):
    with httpx.Client(base_url=server.address, trust_env=False) as browser:
        for path in ("/", "/?token=wrong", "/api/runs", f"/api/runs?token={server.token}", "/static/main.js"):
            assert browser.get(path).status_code == 401
        assert browser.get("/api/runs", headers={"Authorization": "Bearer wrong"}).status_code == 401
        entry = browser.get(server.link)
        cookie = entry.headers["set-cookie"]
        assert entry.headers["location"] == "/" and "HttpOnly" in cookie and "SameSite=strict" in cookie
        assert server.token not in cookie
        page = browser.get("/")
        assert "script-src 'self';" in page.headers["content-security-policy"] and "<title>" in page.text
        assert browser.get("/api/runs", headers={"Origin": server.address}).status_code == 200
    assert "Serving" in log.read_text() and server.token not in log.read_text()


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "elsewhere.invalid"},
        {"Host": "127.0.0.1.elsewhere.invalid"},
        {"Origin": "http://elsewhere.invalid"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_other_hosts_and_origins_are_refused_even_with_the_token(server, headers):
    assert server.get("/runs", headers=headers).status_code == 403


def test_an_upload_over_the_limit_is_refused_whether_or_not_it_states_its_length(server, root):
    assert server.ask("/server")["upload_limit"] == 10_000
    request = server.build_request("POST", "/uploads", files={"files": ("big.txt", "x" * 20_000)})
    chunked = server.post(
        "/uploads", content=iter([request.read()]), headers={"Content-Type": request.headers["content-type"]}
    )
    for reply in (server.send(request), chunked):
        assert reply.status_code == 413 and "0.01 MB" in reply.json()["detail"]
    assert not list(root.rglob("big.txt"))


@pytest.mark.parametrize(
    "names", [["../x.txt"], ["/x.txt"], ["a\\..\\..\\x.txt"], ["x.txt", "x.txt"], ["x.txt", "x.txt/y"]]
)
def test_an_upload_with_a_bad_name_leaves_nothing(server, root, names):
    assert server.post("/uploads", files=[("files", (name, "text")) for name in names]).status_code == 422
    assert not list(root.rglob("x.txt")) and not (root.parent / "x.txt").exists()


def test_no_route_reads_outside_the_workspace(server, colleague):
    assert "door" not in [entry["name"] for entry in server.ask("/files")]
    for path in ("..", "door", ".taxoloom", str(colleague.folder)):
        for reply in (server.get("/files", params={"folder": path}), server.get("/corpus", params={"path": path})):
            assert "is not in the workspace" in reply.json()["detail"]


@pytest.mark.parametrize(
    "settings",
    [
        {"corpus": "OUTSIDE/secret.txt"},
        {"corpus": "../*/secret.txt"},
        {"corpus": "~/*.txt"},
        {"corpus": "door"},
        {"corpus": "d*/secret.txt"},
        {"corpus": "mixed"},
        {"corpus": ".taxoloom/queue.json"},
        {"seed": "OUTSIDE/run"},
        {"seed": "seeded"},
        {"prompts": {"merger": "mixed/b.txt"}},
        {"enricher": {"ontologies": ["door/relations.csv"]}},
    ],
    ids=json.dumps,
)
def test_a_config_reaches_no_file_outside(root, colleague, settings):
    settings = json.loads(json.dumps(settings).replace("OUTSIDE", colleague.folder.as_posix()))
    with pytest.raises(UserError, match="is not in the workspace"):
        gate_of(root).new({"corpus": "texts", **settings})


def test_a_config_names_no_server_folder_or_hub_model_of_its_own(root, colleague):
    ours = {"model": "ours", "base_url": "http://127.0.0.1:9/v1"}
    gate, method = gate_of(root, models={"main": ours}), {"method": "topicexpan", "seed": "sent"}
    for place, settings in [
        ("models", {"models": {"main": colleague.model()}}),
        ("models", {"models": {"main": ours | {"api_key_env": "HOME"}}}),
        ("models", {"models": ["other"]}),
        ("embeddings", {"embeddings": colleague.model()}),
        ("embeddings", {"embeddings": ours}),
        ("embeddings", {"embeddings": "someone/some-model"}),
        ("embeddings", {"embeddings": "texts"}),
        ("cluster", {"cluster": "tcp://127.0.0.1:9"}),
        ("cache", {"cache": "texts"}),
        ("topicexpan.encoder", {**method, "topicexpan": {"encoder": "someone/some-model"}}),
    ]:
        with pytest.raises(UserError, match=f"^{place}: "):
            gate.new({"corpus": "texts", **settings})
    allowed = gate.new({"corpus": "texts/*.txt", "models": ["main"], "domains": ["War"], "review": ["inducer"]})
    assert allowed["models"] == {"main": ours} and allowed["corpus"] == {"path": str(root / "texts/*.txt")}


def test_a_setting_added_later_is_refused_unless_it_is_a_number(root, monkeypatch):
    later = create_model("Later", __base__=Config, glossary=(str | None, None), patience=(int, 1))
    monkeypatch.setattr("taxoloom.config.loading.Config", later)
    assert gate_of(root).new({"corpus": "texts", "patience": 3})["patience"] == 3
    with pytest.raises(UserError, match=r"^glossary: only the server's operator"):
        gate_of(root).new({"corpus": "texts", "glossary": "terms.csv"})


def test_a_colleague_s_run_is_read_but_its_servers_are_never_called(server, colleague):
    asked, run = len(colleague.log), server.ask("/runs/sent")
    assert server.get("/runs/sent/tree").content == undisturbed()[0]
    split = {"version": run["version"], "changes": [{"op": "split", "node": "Raid"}]}
    for path, body in [
        ("fork", {"from_stage": "inducer"}),
        ("fork", {"from_stage": "inducer", "overrides": {"models": []}}),
        ("edits", split),
        ("classify", {"texts": ["The king raided the coast."]}),
    ]:
        reply = server.post(f"/runs/sent/{path}", json=body)
        assert reply.status_code == 422 and "operator" in reply.json()["detail"]
    assert len(colleague.log) == asked


def test_a_colleague_s_run_is_forked_from_its_own_copy_of_files_that_lie_outside(root, colleague):
    gate = gate_of(root, models={"main": colleague.model()}, embeddings=colleague.model("vectors"))
    (colleague.folder / "corpus.jsonl").write_text('{"text": "Not for the service."}\n')
    for overrides in (
        {"corpus.id": "text"},
        {"enricher.ontologies.column": "relation"},
        {"seed": "door/run", "domains": None},
    ):
        with pytest.raises(UserError, match="is not in the workspace"):
            gate.changed(root / "sent", overrides)
    with pytest.raises(UserError, match=r"^models: "):
        gate.changed(root / "sent", {"models.main.base_url": "http://127.0.0.1:9/v1"})
    admit(Job(run="again", source="sent", from_stage="inducer", overrides={"budget.tokens": 10**7}), gate)(Progress())
    assert (root / "again/taxonomy.json").read_bytes() == undisturbed()[0]


def test_topicexpan_s_seed_is_checked_even_when_it_does_not_change(root, colleague):
    with RunFolder(shutil.copytree(colleague.out, root / "expanded")) as folder:
        given = {"corpus": str(root / "texts"), "method": "topicexpan", "seed": str(colleague.out)}
        folder.set_facts(given=given, config=load_config(given).model_dump(mode="json"))
    with pytest.raises(UserError, match="is not in the workspace"):
        gate_of(root).changed(root / "expanded", {})


def test_a_run_whose_two_configs_differ_is_judged_by_both(root, colleague):
    with RunFolder(shutil.copytree(colleague.out, root / "forged")) as folder:
        harmless = folder.fact("config") | {"models": {}, "embeddings": None}
        folder.set_facts(config=harmless, given={"corpus": "texts", "embeddings": "someone/some-model"})
    with pytest.raises(UserError, match=r"^embeddings: "):
        gate_of(root).stored(root / "forged")


def test_a_split_needs_no_model_on_offer_and_reaches_no_server_that_is_not(server, root, colleague):
    taxoloom.run(colleague.config(embeddings=None, cache=False), root / "unembedded")
    asked = len(colleague.log)

    def split(run):
        changes = [{"op": "split", "node": "Raid", "parts": 2}]
        return server.post(
            f"/runs/{run}/edits", json={"version": taxoloom.edit(root / run).version, "changes": changes}
        )

    assert split("unembedded").status_code == 200
    assert split("sent").status_code == 422
    assert len(colleague.log) == asked


def test_a_split_asks_the_embeddings_server_and_no_chat_model(colleague, tmp_path):
    run, asked = shutil.copytree(colleague.out, tmp_path / "copy"), len(colleague.log)
    with RunFolder(run) as folder:
        config = folder.fact("config")
        config["models"]["main"] |= {"model": "never probed", "api_key_env": "NO_SUCH_KEY"}
        folder.set_facts(config=config)
    taxoloom.edit(run, [{"op": "split", "node": "Raid", "parts": ["By sea", "By land"]}])
    assert {exchange.body["model"] for exchange in colleague.log[asked:]} == {"vectors"}


def test_a_run_that_holds_a_link_is_not_served(server, root, colleague):
    shutil.copytree(colleague.out, root / "linked")
    (root / "linked/taxonomy.json.partial").symlink_to(colleague.folder / "secret.txt")
    assert "holds the link" in server.ask("/runs/linked")["waiting_for"]
    rename = {
        "version": taxoloom.edit(root / "sent").version,
        "changes": [{"op": "rename", "node": "Raid", "name": "X"}],
    }
    assert server.post("/runs/linked/edits", json=rename).status_code == 422
    assert (colleague.folder / "secret.txt").read_text() == "Not for the service."


def test_a_restart_approves_no_review_that_the_run_had_reached(tmp_path):
    with Trial(tmp_path) as trial:
        with pytest.raises(taxoloom.RunPaused):
            trial.run(review=["inducer"], cache=False)
        gate = gate_of(tmp_path, models={"main": trial.model()}, embeddings=trial.model("vectors"))
        admit(Job(run="run", begun=True), gate)(Progress())
    assert taxoloom.status(tmp_path / "run").review == "inducer"
