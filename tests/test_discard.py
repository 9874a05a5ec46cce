"""What a person throws out or moves stays so: in the files, in later stages, in an update and in `classify`."""

import json
import shutil
from collections import Counter
from unittest import mock

import pytest

import taxoloom
from taxoloom import RunPaused, UserError
from taxoloom.agents.classify.arbiter import arbitrate
from taxoloom.agents.classify.labels import Label
from taxoloom.outputs.report_index import MentionIndex
from taxoloom.outputs.report_view import RunView
from taxoloom.runs.folder import RunFolder
from taxoloom.runs.groups import documents_at
from tests.edited import check, children, files, leaves, nodes, rewrite, rows
from tests.finished import DATA, REVIEWS, run_on
from tests.simulated.trial import Trial, command
from tests.test_review import run_to
from tests.test_update import records, sentences

THROWN_OUT = "a person discarded its type"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with Trial(tmp_path_factory.mktemp("served")) as trial:
        yield trial.run().path


@pytest.fixture
def events(served, tmp_path):
    return shutil.copytree(served, tmp_path / "events")


@pytest.fixture
def trial(tmp_path):
    with Trial(tmp_path) as trial:
        yield trial


def places(run, quote):
    """Where the mentions with these words are: a node's name, or the reason for having none."""
    names = {node.id: node.name for node in taxoloom.show(run).walk()}
    return Counter(names.get(row["node_id"]) or row["reason"] for row in rows(run) if row["quote"] == quote)


def unplaced(run):
    return Counter(row["reason"] for row in rows(run) if row["type"] and not row["node_id"])


def test_a_discarded_node_takes_all_below_it_out_of_the_counts(events, capsys):
    was, before, untouched = nodes(events), rows(events), files(events)
    count = was["Attack"].count
    assert command("edit", events, "discard", "Attack") == 0
    assert f"discarded “Attack” from “War”, which leaves {count} mentions unplaced" in capsys.readouterr().out
    assert was.keys() - nodes(events).keys() == {node.name for node in was["Attack"].walk()}
    assert nodes(events)["War"].count == was["War"].count - count
    assert unplaced(events) == {"a person discarded “Attack”": count}
    check(events, before, False)
    taxoloom.edit(events, undo=1)
    assert files(events) == untouched


def test_types_are_discarded_and_moved_and_the_history_has_names(events):
    was = nodes(events)
    assert command("edit", events, "discard", "Raid", "Plundered") == 0
    assert command("edit", events, "move-types", was["Raid"].id, was["Siege"].id, "pillaged") == 0
    assert (places(events, "plundered"), places(events, "pillaged")) == ({THROWN_OUT: 2}, {"Siege": 2})
    assert nodes(events)["Raid"].members == ["raided"] and nodes(events)["Siege"].pinned
    asked = json.loads(taxoloom.trace(events, agent="person")[-1].prompt[1].content)
    assert asked == {"changes": [{"op": "move_types", "node": "Raid", "types": ["pillaged"], "to": "Siege"}]}


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"op": "discard", "node": "root"}, "root stays"),
        ({"op": "discard", "node": "Raid", "types": []}, "`types`: .*at least 1"),
        ({"op": "discard", "node": "Raid", "types": ["raided", "rode"]}, "no raw type “rode”. It has .*pillaged"),
        ({"op": "discard", "node": "War", "types": ["raided"]}, "It lies at “Raid”"),
        ({"op": "move_types", "node": "Raid", "types": ["raided"], "to": "root"}, "root holds no mentions"),
    ],
)
def test_a_bad_change_of_types_is_refused(events, change, problem):
    with pytest.raises(UserError, match=problem):
        taxoloom.edit(events, [change])


@pytest.fixture
def claimed(events, tmp_path):
    """One node holds a single mention of “besieged”, by its wording, and Siege the rest."""
    taxoloom.edit(events, [{"op": "add", "parent": "Attack", "name": "Besieged near Colham"}])
    run = taxoloom.update(events, sentences("besieged"), tmp_path / "claimed").path
    assert places(run, "besieged")["Besieged near Colham"] == 1
    return run


def test_a_discarded_claim_leaves_its_type_in_the_tree(claimed, tmp_path):
    in_siege, reason = places(claimed, "besieged")["Siege"], "a person discarded “Besieged near Colham”"
    before = rows(claimed)
    taxoloom.edit(claimed, [{"op": "discard", "node": "Besieged near Colham"}])
    check(claimed, before, False)
    with RunFolder(claimed) as folder:
        assert len(documents_at(folder, folder.history.latest_tree())[None]) == 1
        shown = RunView(folder, MentionIndex(folder)).outline.unplaced
    assert {group.reason: group.count for group in shown}[reason] == 1
    later = taxoloom.update(claimed, ["In the year 1200 the folk of Berta besieged a town."], tmp_path / "later").path
    assert places(later, "besieged") == {"Siege": in_siege + 1, reason: 1}


def test_a_claim_outlives_its_discarded_type(claimed, tmp_path):
    in_siege = places(claimed, "besieged")["Siege"]
    taxoloom.edit(claimed, [{"op": "discard", "node": "Siege", "types": ["besieged"]}])
    texts = ["In the year 1200 the folk of Berta besieged a town.", *sentences("dined", "besieged")[1:]]
    later = taxoloom.update(claimed, texts, tmp_path / "later").path
    assert places(later, "besieged") == {THROWN_OUT: in_siege + 1, "Besieged near Colham": 2}


def test_later_stages_keep_what_was_discarded_out_and_what_was_moved_in(trial):
    run = run_to(trial, "inducer")
    moved = {"op": "move_types", "node": "Raid", "types": ["raided"], "to": "Flood"}
    taxoloom.edit(run, [{"op": "discard", "node": "Siege"}, moved])
    trial.resume()
    assert set(places(run, "besieged")) == {"a person discarded “Siege”"} and "Siege" not in nodes(run)
    assert places(run, "raided") == {"Flood": 7}


def test_discarded_documents_stay_out_of_an_update(tmp_path):
    texts = dict(list(REVIEWS.items())[:150])
    run_on(tmp_path, texts, extract="none", enricher=False)
    run = tmp_path / "run"
    largest, second, *_ = sorted(leaves(run), key=lambda node: -node.count)
    taxoloom.edit(run, [{"op": "split", "node": largest.id}])
    part = min(nodes(run)[largest.name].children, key=lambda node: node.count)
    taxoloom.edit(run, [{"op": "discard", "node": node.id} for node in (part, second)])
    gone = {row["doc_id"]: row["reason"] for row in rows(run) if not row["node_id"]}
    assert len(gone) == part.count + second.count
    again = {f"again {id_}": text for id_, text in texts.items()}
    later = taxoloom.update(run, records(again), tmp_path / "later").path
    expected = gone | {f"again {id_}": reason for id_, reason in gone.items()}
    assert {row["doc_id"]: row["reason"] for row in rows(later) if not row["node_id"]} == expected


@pytest.fixture(scope="module")
def chronicle(tmp_path_factory):
    """A local run in traditional script that waits after the inducer."""
    texts = [file.read_text(encoding="utf-8") for file in sorted((DATA / "chronicle").iterdir())]
    run = tmp_path_factory.mktemp("chronicle") / "run"
    with pytest.raises(RunPaused):
        taxoloom.run({"corpus": texts, "review": ["inducer"], "enricher": {"topics": 0, "frequent_above": 2}}, run)
    return run, texts


@pytest.mark.parametrize("op", ["remove", "discard"])
def test_a_node_does_not_return_through_its_raw_types(chronicle, tmp_path, op):
    run, texts = shutil.copytree(chronicle[0], tmp_path / "run"), chronicle[1]
    deep = [leaf for top in taxoloom.show(run).children for leaf in top.walk() if leaf is not top and leaf.members]
    junk = max(deep, key=lambda leaf: leaf.count if len(leaf.members) > 2 else 0)
    taxoloom.edit(run, [{"op": op, "node": junk.id}])
    taxoloom.resume(run)
    assert any(node.origin == "frequent" for node in nodes(run).values())
    assert not nodes(run).keys() & {junk.name, *junk.members}
    if op == "discard":
        assert unplaced(run) == {f"a person discarded “{junk.name}”": junk.count}
        gone = {row["quote"] for row in rows(run) if row["type"] and not row["node_id"]}
        labelled = {row["quote"] for row in taxoloom.classify(run, texts) if row["node_id"]}
        assert labelled and not labelled & gone


@pytest.mark.parametrize(
    ("change", "found"), [({"op": "discard"}, []), ({"op": "move_types", "to": "Siege"}, ["Siege"])]
)
@pytest.mark.parametrize("name", ["Raid", "raided"])
def test_classify_does_not_refill_an_emptied_leaf_by_its_name(events, change, found, name):
    emptied = change | {"node": name, "types": nodes(events)["Raid"].members}
    taxoloom.edit(events, [{"op": "rename", "node": "Raid", "name": name}, emptied])
    labelled = taxoloom.classify(events, sentences(name.lower()))
    assert [row["path"][-1] for row in labelled if row["node_id"]] == found


def test_a_model_is_not_asked_about_what_is_like_a_discarded_word():
    run = mock.Mock(is_chinese=True, finds_events=True)
    label = Label(0, 1, None, 0.5, reason=THROWN_OUT, options=["n1"])
    assert arbitrate(run, ["劉備"], [[label]], 0.5) == [[label]]
    assert not run.decide.call_args.args[1][0].items


def test_the_history_names_types_in_the_corpus_script(chronicle, tmp_path):
    run = shutil.copytree(chronicle[0], tmp_path / "run")
    leaf = next(leaf for leaf in leaves(run) if "殺" in leaf.members)
    (told,) = taxoloom.edit(run, [{"op": "discard", "node": leaf.id, "types": ["杀"]}]).summaries
    assert told.startswith(f"discarded 殺 from “{leaf.name}”")
    assert not [edit for entry in taxoloom.trace(run) for edit in entry.edits if "杀" in edit.summary]


def test_an_outline_discards_what_stands_under_the_marked_line(events):
    was = nodes(events)
    file = rewrite(
        events,
        ("Nature [", lambda line: line.replace("]", "，discard]", 1)),
        ("Flood [", lambda line: ""),
    )
    taxoloom.edit(events, file)
    assert was.keys() - nodes(events).keys() == {node.name for node in was["Nature"].walk()}
    assert unplaced(events) == {"a person discarded “Nature”": was["Nature"].count}
    file = rewrite(
        events,
        ("Attack [", lambda line: line.replace("]", ", discard]", 1)),
        ("Raid [", lambda line: line.replace("]", ", into Census]", 1)),
    )
    with pytest.raises(UserError, match="cannot be merged"):
        taxoloom.edit(events, file)


@pytest.mark.parametrize("deleted", [["Nature"], ["Justice"], ["Attack"], ["Government", "Justice"]])
def test_a_deleted_line_is_a_remove(events, tmp_path, deleted):
    other = shutil.copytree(events, tmp_path / "other")
    taxoloom.edit(other, [{"op": "remove", "node": name} for name in reversed(deleted)])
    taxoloom.edit(events, rewrite(events, *((f"{name} [", lambda line: "") for name in deleted)))
    assert files(events)[:2] == files(other)[:2]


def test_lines_go_under_a_line_that_took_their_parents_place(events):
    was = children(events, "Nature")
    taxoloom.edit(events, rewrite(events, ("Nature [", lambda line: "Disasters")))
    assert children(events, "Disasters") == was


def test_the_types_of_a_deleted_domain_do_not_join_the_one_above(trial):
    run = run_to(trial, "domains")
    rewrite(run, ("Nature [", lambda line: ""))
    trial.resume()
    assert set(places(run, "burned")) == {"a person removed “Nature”"}


def test_brackets_from_a_chinese_keyboard_count_only_around_a_mark(events):
    was = nodes(events)
    added = [
        "災異【new】天災與異象",
        "禮儀 ［new，pinned］ 國家典禮",
        "【急】奏報",
        "【new year】",
        r"乙【new】 [new] 丙",
    ]
    file = rewrite(
        events,
        ("Nature [", lambda line: "\n".join([*added, line])),
        ("Fire [", lambda line: f"\t火【{was['Fire'].id}，into Famine】"),
    )
    taxoloom.edit(events, file)
    now = nodes(events)
    assert {name: now[name].definition for name in now.keys() - was.keys()} == {
        "災異": "天災與異象",
        "禮儀": "國家典禮",
        "【急】奏報": "",
        "【new year】": "",
        "乙【new】": "丙",
    }
    assert now["Famine"].count == was["Famine"].count + was["Fire"].count
