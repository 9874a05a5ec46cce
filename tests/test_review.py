"""Pausing for a person, and what the later agents do with their changes."""

import random
from unittest import mock

import pytest
from langgraph.types import Interrupt

import taxoloom
from taxoloom import RunPaused, UserError
from taxoloom.agents.finisher import wordings
from taxoloom.api.review import approve
from taxoloom.corpus.quotes import occurrences
from taxoloom.graphs.checkpoints import PlainJson
from taxoloom.runs.folder import writing
from taxoloom.runs.progress import Progress
from taxoloom.taxonomy.tree import ROOT
from tests.edited import children, nodes, rewrite, rows
from tests.made_runs import shaped
from tests.simulated.trial import Trial, command, undisturbed


@pytest.fixture
def trial(tmp_path):
    with Trial(tmp_path) as trial:
        yield trial


def run_to(trial, point, **settings):
    with pytest.raises(RunPaused, match="Paused for your review"):
        trial.run(review=[point], **settings)
    assert taxoloom.status(trial.out).review == point
    return trial.out


def test_every_point_pauses_once_and_approving_changes_nothing(trial):
    points = ["domains", "inducer", "expander", "topics", "enricher", "finisher"]
    ended, met = command("run", trial.config_file(review=sorted(points)), "--out", trial.out), []
    while ended == 3 and len(met) < 9:
        assert not (trial.out / "taxonomy.json").exists()
        met.append(taxoloom.status(trial.out).review)
        ended = command("resume", trial.out)
    assert (ended, met, taxoloom.status(trial.out).review) == (0, points, None)
    assert trial.results() == undisturbed() and not list(trial.out.glob("*.txt"))


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({"review": ["expander"], "expander": False}, "the expander stage is off"),
        ({"review": ["topics"], "enricher": {"topics": 0}}, "neither `topics` nor `ontologies`"),
        ({"review": ["finisher"], "method": "prompt_domains"}, "prompt_domains has no finisher stage"),
        ({"review": ["domains"], "method": "taxoscale"}, "With taxoscale, review `inducer`"),
    ],
)
def test_a_point_that_would_never_come_is_refused_before_the_run(trial, settings, problem):
    with pytest.raises(UserError, match=problem):
        trial.run(**settings)
    assert not trial.out.exists()


def test_given_domains_are_reviewed_with_their_types_before_grouping(trial):
    run = run_to(trial, "domains")
    rewrite(
        run,
        ("Nature [", lambda line: line.replace("Nature [", "Disasters [")),
        ("burned [", lambda line: ""),
        ("In no domain", lambda line: "Money"),
    )
    lines = (run / "outline.txt").read_text(encoding="utf-8").splitlines()
    lines.sort(key=lambda line: line.startswith(("\tminted", "\tdebased")))
    (run / "outline.txt").write_text("\n".join(lines), encoding="utf-8")
    trial.resume()
    assert list(children(run, "events in a chronicle")) == ["War", "Government", "Disasters", "Money"]
    assert {member for node in nodes(run)["Money"].walk() for member in node.members} == {"minted", "debased"}
    assert {(row["quote"], row["reason"]) for row in rows(run) if "reason" in row} == {
        ("burned", "a person left it out")
    }


def test_induced_domains_are_pinned_as_approved(trial):
    run = run_to(trial, "domains", domains=[])
    approved = [top.id for top in taxoloom.show(run).children]
    assert {top.id: top.pinned for top in trial.resume().taxonomy.children} == dict.fromkeys(approved, True)


@pytest.mark.parametrize("pinned_before", [False, True])
def test_an_approved_top_level_stays_closed_once_the_reviews_are_called_off(trial, pinned_before):
    run = run_to(trial, "domains", domains=[], cache=False)
    taxoloom.edit(run, [{"op": "pin", "node": top.id} for top in taxoloom.show(run).children if pinned_before])
    trial.resume({"review": []})
    taxoloom.resume(run, from_stage="expander", out=trial.folder / "fork")
    heads = [item["head"]["ref"] for each in trial.log for item in each.items if "head" in item]
    assert heads and ROOT not in heads


def test_a_review_leaves_the_agents_inner_documents_to_the_finisher(tmp_path):
    run = shaped(tmp_path / "run", {"Billing": {"Refunds": {}}, "Crashes": {}}, inner_holders=["Billing"])
    with writing(run) as folder:
        folder.set_facts(state="paused", review="expander")
        approve(folder, Progress())
        assert not folder.history.undoable()


def test_topics_are_struck_out_and_reworded(trial):
    file = run_to(trial, "topics") / "topics.txt"
    text = file.read_text(encoding="utf-8-sig")
    assert text.endswith("term: appellant of\nterm: cousin of\n")
    file.write_text(text.replace("term: appellant", "# appellant").replace("cousin of", "heir of"), encoding="utf-8")
    trial.resume()
    (asked,) = [entry.prompt[1].content for entry in taxoloom.trace(trial.out, agent="conceptualizer")]
    assert "heir of" in asked and "appellant" not in asked and "Appeal" not in nodes(trial.out)
    assert "term: appellant of" in taxoloom.trace(trial.out, agent="person")[0].prompt[1].content


def test_a_bad_outline_leaves_the_run_waiting(trial, capsys):
    run = run_to(trial, "inducer")
    file, calls = rewrite(run, ("Siege [", lambda line: line.replace("[n", "[m"))), taxoloom.status(run).calls
    assert command("resume", run) == 2 and "outline.txt, line" in capsys.readouterr().err
    status = taxoloom.status(run)
    assert (status.state, status.review, status.calls) == ("paused", "inducer", calls)
    file.unlink()
    trial.resume()
    assert trial.results() == undisturbed()


@pytest.mark.parametrize("shape", [{}, {"depth": 2}, {"max_children": 3}])
def test_later_agents_do_not_undo_a_review(trial, shape):
    run = run_to(trial, "inducer", shape=shape)
    changes = [
        # A namesake for the judger, an only child and an empty leaf for the shaper, a gap for the expander.
        {"op": "add", "parent": "Nature", "name": "Alone"},
        {"op": "add", "parent": "Alone", "name": "Taxation"},
        {"op": "add", "parent": "War", "name": "Ambush"},
        {"op": "remove", "node": "Ambush"},
        # The enricher would give the frequent "raided" its own node again.
        {"op": "merge", "node": "Raid", "into": "Siege"},
        {"op": "add", "parent": "War", "name": "Outer"},
        {"op": "add", "parent": "Outer", "name": "Inner"},
        {"op": "move", "node": "Siege", "parent": "Inner"},
    ]
    taxoloom.edit(run, changes)
    was = pinned(taxoloom.show(run))
    assert pinned(trial.resume().taxonomy) == was and len(was) == 5
    assert children(run, "Alone") == {"Taxation": 4}, "the verifier finds evidence for a person's empty leaf"
    assert not {"Ambush", "Raid", "raided"} & nodes(run).keys() and nodes(run)["Siege"].count == 25
    assert not taxoloom.status(run).can_undo


def pinned(root):
    places = ((parent.id, node) for parent in root.walk() for node in parent.children if node.pinned)
    return {node.id: (parent, node.name, node.definition, len(node.children)) for parent, node in places}


@pytest.mark.parametrize("dying", ["api.review.offer_outline", "runs.history.History.record", "graphs.driver.drive"])
def test_a_kill_around_a_review_neither_skips_it_nor_loses_its_changes(trial, dying):
    kill = mock.patch(f"taxoloom.{dying}", side_effect=KeyboardInterrupt)
    if "offer" in dying:
        with kill, pytest.raises(KeyboardInterrupt):
            trial.run(review=["inducer"])
        assert command("resume", trial.out) == 3
    else:
        run_to(trial, "inducer")
    rewrite(trial.out, ("Flood [", lambda line: f"{line}\n\tStorm"))
    if "offer" not in dying:
        with kill, pytest.raises(KeyboardInterrupt):
            trial.resume()
    trial.resume()
    assert "Storm" in children(trial.out, "Nature") and len(taxoloom.trace(trial.out, agent="person")) == 1


def test_a_resume_can_call_off_reviews_but_not_add_one_behind_it(trial):
    run = run_to(trial, "expander")
    taxoloom.edit(run, [{"op": "rename", "node": "Flood", "name": "Deluge"}])
    with pytest.raises(UserError, match="past `inducer`"):
        trial.resume({"review": ["inducer"]})
    trial.resume({"review": []})
    assert "Deluge" in nodes(run)


def test_a_fork_keeps_earlier_edits_whole_and_tells_of_the_rest(trial, capsys):
    run = run_to(trial, "inducer")
    taxoloom.edit(run, [{"op": "merge", "node": "Raid", "into": "Siege"}])
    trial.resume()
    taxoloom.edit(run, [{"op": "remove", "node": "Flood"}])
    fork = trial.folder / "fork"
    assert command("resume", run, "--from", "expander", "--out", fork) == 0
    assert "does not have the last 1 of the edits" in capsys.readouterr().err
    assert "Flood" in nodes(fork) and "Raid" not in nodes(fork) and "Flood" not in nodes(run)
    assert taxoloom.status(fork).edits_left_behind == len(taxoloom.trace(fork, agent="person")) == 1


def test_a_run_that_waits_for_its_budget_cannot_be_edited(trial):
    with pytest.raises(RunPaused):
        trial.run(budget={"tokens": 100})
    with pytest.raises(UserError, match="done or waits for a review"):
        taxoloom.edit(trial.out, [{"op": "remove", "node": "War"}])


def test_an_estimate_looks_past_the_reviews(trial):
    assert taxoloom.estimate(trial.config(review=["inducer"])) == taxoloom.estimate(trial.config())


def test_a_checkpoint_holds_an_interrupt_as_plain_data():
    serializer, waiting = PlainJson(), Interrupt({"point": "topics"}, "7")
    assert serializer.loads_typed(serializer.dumps_typed((waiting,))) == [waiting]


def test_the_verifier_finds_what_a_search_for_each_name_would(monkeypatch):
    monkeypatch.setattr(wordings, "_BLOCK", 97)
    chance = random.Random(0)
    pieces = ["a", "ab", "b", "abababab", " ", " ", "\n\0", "\u3000\t", "攻", "伐", "𠀀"]
    corpus = "".join(chance.choices(pieces, k=3000))
    starts = chance.sample(range(len(corpus)), 300)
    names = [" ".join(corpus[start : start + chance.randint(1, 20)].split()) for start in starts]
    expected = {name: list(occurrences(corpus, name)) for name in names}
    assert wordings.find_wordings(corpus, names) == expected and sum(map(bool, expected.values())) > 50
