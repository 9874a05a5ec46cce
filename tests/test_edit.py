"""A person's edits to a finished run."""

import shutil
import subprocess
import sys
from collections import Counter
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import taxoloom
from taxoloom import UserError
from taxoloom.api.edit import outline
from taxoloom.errors import EditConflict
from taxoloom.runs.folder import RunFolder
from taxoloom.taxonomy.changes import names_near
from taxoloom.taxonomy.nested import Node
from tests.edited import check, children, files, leaves, nodes, rows
from tests.finished import REVIEWS, run_on
from tests.made_runs import shaped
from tests.simulated.trial import Trial, command


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """Splitting events embeds with the server, so that stays up."""
    folder = tmp_path_factory.mktemp("finished")
    run_on(folder, dict(list(REVIEWS.items())[:150]), "documents", extract="none")
    with Trial(folder) as trial:
        yield {"events": trial.run().path, "documents": folder / "documents"}


@pytest.fixture
def events(finished, tmp_path):
    return shutil.copytree(finished["events"], tmp_path / "events")


@pytest.fixture
def documents(finished, tmp_path):
    return shutil.copytree(finished["documents"], tmp_path / "documents")


def test_mentions_follow_their_nodes_and_the_trace_names_the_person(events, capsys):
    was = nodes(events)
    assert command("edit", events, "rename", "siege", "Investment", "--definition", "Shutting a town in.") == 0
    assert command("edit", events, "merge", "Attack > Raid", was["Siege"].id) == 0
    assert command("edit", events, "move", "Investment", "Nature") == 0
    assert command("edit", events, "add", "root", "Trade") == 0
    now = nodes(events)
    moved = was["Siege"].count + was["Raid"].count
    assert (now["Investment"].id, now["Investment"].definition) == (was["Siege"].id, "Shutting a town in.")
    assert (now["Nature"].count, now["War"].count) == (was["Nature"].count + moved, was["War"].count - moved)
    assert {row["node_id"] for row in rows(events) if row["quote"] == "raided"} == {was["Siege"].id}
    assert [name for name, node in now.items() if node.pinned] == ["Investment", "Trade"]
    capsys.readouterr()
    assert command("trace", events, "--node", "Raid") == 0
    assert "person (person)\n  merged “Raid” into “Investment”" in capsys.readouterr().out


def test_a_person_can_change_a_domain(events):
    taxoloom.edit(events, [{"op": "rename", "node": "War", "name": "Arms"}, {"op": "remove", "node": "Government"}])
    assert set(children(events, "events in a chronicle")) == {"Arms", "Nature", "Office", "Justice", "Revenue"}


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"op": "move", "node": "War", "parent": "Siege"}, "under itself"),
        ({"op": "rename", "node": "Siege", "name": "RAID"}, "already has a “RAID”"),
        ({"op": "rename", "node": "Siege", "name": " "}, "blank"),
        ({"op": "remove", "node": "Seige"}, "Nearest: Siege"),
        ({"op": "remove", "node": "SEIGE"}, "Nearest: Siege"),
        ({"op": "remove", "node": "War > Seige"}, "Nearest: Siege"),
        ({"op": "remove", "node": "root"}, "root stays"),
        ({"op": "remove", "node": "Fire"}, r"2 nodes are named “Fire”.*War > Fire.*"),
        ({"op": "merge", "node": "Siege"}, "`into`: Field required"),
        ({"op": "split", "node": "Siege", "parts": 1}, "2 to 50 parts"),
        ({"op": "split", "node": "Attack"}, "nothing to divide"),
        ({"op": "burn"}, "`op` must be"),
    ],
)
def test_a_bad_change_is_named_and_stops_them_all(events, change, problem):
    before = files(events)
    with pytest.raises(UserError, match=f"change 2: .*{problem}"):
        taxoloom.edit(events, [{"op": "add", "parent": "War", "name": "Fire"}, change])
    assert files(events) == before and not taxoloom.status(events).can_undo


def test_a_top_level_node_with_a_deeper_namesake_has_a_path(tmp_path):
    run = shaped(tmp_path / "run", {"Fire": {}, "War": {"Fire": {}, "Siege": {}}})
    with pytest.raises(UserError, match=r"the path: root > Fire \(n1\); War > Fire \(n3\)"):
        taxoloom.edit(run, [{"op": "pin", "node": "Fire"}])
    taxoloom.edit(run, [{"op": "rename", "node": "root > Fire", "name": "Blaze"}])
    assert set(children(run, "things")) == {"Blaze", "War"}


def test_a_stale_version_is_a_conflict_even_after_an_undo(events):
    first = taxoloom.edit(events).version
    second = taxoloom.edit(events, [{"op": "pin", "node": "Raid"}], version=first).version
    third = taxoloom.edit(events, undo=1, version=second).version
    assert first < second < third
    with pytest.raises(EditConflict):
        taxoloom.edit(events, [{"op": "pin", "node": "Raid"}], version=first)
    with pytest.raises(UserError, match="no edit to undo"):
        taxoloom.edit(events, undo=1)


def test_documents_stay_in_leaves_or_are_unplaced_with_a_reason(documents):
    (first, second, *_), before = leaves(documents), rows(documents)
    changes = [{"op": "add", "parent": first.id, "name": "Mine"}, {"op": "remove", "node": second.id}]
    (told,) = [line for line in taxoloom.edit(documents, changes).summaries if "unplaced" in line]
    assert told.startswith(f"left {second.count} mentions unplaced") and "merge it" in told
    assert children(documents, first.name) == {"Mine": 0, f"{first.name} (other)": first.count}
    reasons = Counter(row["reason"] for row in rows(documents) if not row["node_id"])
    assert reasons == {f"a person removed “{second.name}”": second.count}
    check(documents, before, True)


def test_the_leaf_for_the_rest_is_named_in_the_language_of_the_corpus(tmp_path):
    run = shaped(tmp_path / "run", {"退款": {}})
    taxoloom.edit(run, [{"op": "add", "parent": "退款", "name": "Late"}])
    assert children(run, "退款") == {"Late": 0, "退款 (other)": 1}


def test_a_parent_whose_children_all_go_keeps_their_documents(documents):
    parent = next(n for n in nodes(documents).values() if n.children and not any(c.children for c in n.children))
    taxoloom.edit(documents, [{"op": "remove", "node": child.id} for child in parent.children])
    assert sum(row["node_id"] == parent.id for row in rows(documents)) == parent.count


def test_one_mistyped_word_finds_a_longer_name():
    names = ["Praise", "account, updates and Snapchat", "crashes and updates"]
    assert (names_near("crashs", names), names_near("zebra", names)) == (names[2:], [])


def test_a_split_follows_the_names_given_and_each_part_can_be_removed(tmp_path):
    texts = {f"b{n}": f"The battery drains in {n} hours." for n in range(6)}
    texts |= {f"r{n}": f"I want a refund of {n} dollars." for n in range(4)}
    run_on(tmp_path, texts, extract="none")
    run = tmp_path / "run"
    merges = [{"op": "merge", "node": top.id, "into": "All"} for top in taxoloom.show(run).children]
    taxoloom.edit(run, [{"op": "add", "parent": "root", "name": "All"}, *merges])
    taxoloom.edit(run, [{"op": "remove", "node": node.id} for node in list(nodes(run)["All"].walk())[1:]])
    assert command("edit", run, "split", "All", "Money", "Power use") == 0
    names = {node.id: name for name, node in nodes(run).items()}
    assert {(row["doc_id"][0], names[row["node_id"]]) for row in rows(run)} == {("b", "Power use"), ("r", "Money")}
    assert command("edit", run, "split", "Power use", "3") == 0
    for part in nodes(run)["Power use"].children:
        held = {row["doc_id"] for row in rows(run) if row["node_id"] == part.id}
        taxoloom.edit(run, [{"op": "remove", "node": part.id}])
        assert held and {row["doc_id"] for row in rows(run) if not row["node_id"]} == held
        taxoloom.edit(run, undo=1)


def test_events_split_by_their_types(events):
    assert (
        "put 7 mentions in “raided”" in taxoloom.edit(events, [{"op": "split", "node": "Raid", "parts": 3}]).summaries
    )
    assert children(events, "Raid") == {"raided": 7, "plundered": 2, "pillaged": 2}


@pytest.mark.parametrize("dying", ["runs.history.History.record", "outputs.run_files.write_report"])
def test_a_kill_leaves_no_taxonomy_beside_other_assignments(events, dying):
    before = rows(events)
    with mock.patch(f"taxoloom.{dying}", side_effect=KeyboardInterrupt), pytest.raises(KeyboardInterrupt):
        taxoloom.edit(events, [{"op": "merge", "node": "Raid", "into": "Siege"}])
    assert not (events / "taxonomy.json").exists() and taxoloom.status(events).state == "interrupted"
    taxoloom.resume(events)
    assert ("Raid" in nodes(events)) == ("record" in dying)
    check(events, before, False)


def test_an_edit_loads_no_heavy_library(events):
    code = "import sys, taxoloom; taxoloom.edit(sys.argv[1], [{'op': 'remove', 'node': 'Raid'}]); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code, events], capture_output=True, text=True, check=True).stdout
    assert not {"langgraph", "scipy", "sklearn", "onnxruntime", "torch", "httpx"} & set(loaded.split())
    assert "Raid" not in nodes(events)


NAMES = st.sampled_from(["Siege", "raid", "軍事", "军事", "# a [b] \\", "=1+1", "x > y"])


@pytest.mark.parametrize("kind", ["events", "documents"])
@settings(max_examples=8)
@given(data=st.data())
def test_any_edits_conserve_the_mentions_and_undo_gives_the_same_bytes(finished, tmp_path_factory, kind, data):
    run = shutil.copytree(finished[kind], tmp_path_factory.mktemp("any") / "run")
    before, states = rows(run), [files(run)]
    for _ in range(4):
        node = st.sampled_from([node.id for node in taxoloom.show(run).walk()])
        at = data.draw(st.sampled_from([node for node in nodes(run).values() if node.members] or [Node(name="none")]))
        types = {"node": st.just(at.id), "types": st.lists(st.sampled_from(at.members or [""]), min_size=1, max_size=2)}
        forms = [
            {"op": st.just("discard"), **types},
            {"op": st.just("move_types"), "to": node, **types},
            *({"op": st.just(op), "node": node} for op in ("remove", "discard", "split", "pin", "unpin")),
            {"op": st.just("rename"), "node": node, "name": NAMES},
            {"op": st.just("move"), "node": node, "parent": node},
            {"op": st.just("merge"), "node": node, "into": node},
            {"op": st.just("add"), "parent": node, "name": NAMES},
        ]
        changes = data.draw(st.lists(st.one_of(*map(st.fixed_dictionaries, forms)), min_size=1, max_size=2))
        try:
            changed = taxoloom.edit(run, changes).summaries
        except UserError:
            changed = []
        if changed:
            check(run, before, kind == "documents")
            states.append(files(run))
        assert files(run) == states[-1]
    assert taxoloom.edit(run, outline(run)[0]).summaries == []
    # The report goes on counting what a split spent on a server's embeddings.
    compared = 3 if taxoloom.status(run).calls == taxoloom.status(finished[kind]).calls else 2
    for state in states[-2::-1]:
        taxoloom.edit(run, undo=1)
        assert files(run)[:compared] == state[:compared]


def test_a_result_stands_for_its_folder_and_shows_itself(events):
    taxoloom.edit(events, [{"op": "rename", "node": "Flood", "name": "<img src=x>"}])
    result = taxoloom.resume(events)
    assert taxoloom.status(result).state == "done" and taxoloom.show(result) == result.taxonomy
    assert "   ├─ <img src=x> (4, pinned)" in str(result.taxonomy).splitlines()
    assert "<b>&lt;img src=x&gt;</b> (4, pinned)" in result._repr_html_() and "<img" not in result._repr_html_()
    with RunFolder(events) as folder:
        assert "Flood" in {concept.name for concept in folder.history.tree_after("finisher").nodes.values()}
