"""A person's edits to a finished run."""

import json
import random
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
from tests.finished import REVIEWS, run_on
from tests.made_runs import shaped
from tests.simulated.trial import Trial, command

FILES = ("taxonomy.json", "assignments.jsonl", "report.html")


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


def files(run):
    return [(run / name).read_bytes() for name in FILES]


def rows(run):
    return [json.loads(line) for line in (run / "assignments.jsonl").read_bytes().splitlines()]


def nodes(run):
    return {node.name: node for node in taxoloom.show(run / "taxonomy.json").walk()}


def children(run, name):
    return {child.name: child.count for child in nodes(run)[name].children}


def leaves(run):
    return [node for node in taxoloom.show(run).walk() if not node.children]


def rewrite(run, *pairs):
    """Changes the outline as in an editor; a pair's first part is found in one line, which its second rewrites."""
    file, _ = outline(run)
    lines = file.read_text(encoding="utf-8-sig").splitlines()
    for found, change in pairs:
        (at,) = [n for n, line in enumerate(lines) if line.strip().startswith(found)]
        lines[at] = change(lines[at])
    file.write_text("\n".join(lines), encoding="utf-8")
    return file


def check(run, before, whole_documents):
    by_id = {node.id: node for node in taxoloom.show(run / "taxonomy.json").walk()}
    after = rows(run)
    assert [(row["doc_id"], row["start"]) for row in after] == [(row["doc_id"], row["start"]) for row in before]
    direct = Counter(row["node_id"] for row in after)
    assert all(row["node_id"] in by_id or row["reason"] for row in after) and not direct["root"]
    for node in by_id.values():
        assert node.count == direct[node.id] + sum(child.count for child in node.children)
        assert not (whole_documents and node.children and direct[node.id])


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


def test_an_outline_from_notepad(events):
    was = nodes(events)
    file = rewrite(
        events,
        ("Siege [", lambda line: line.replace("Siege [", "Raid [", 1)),
        (f"Raid [{was['Raid'].id},", lambda line: line.replace("Raid [", "Siege [", 1)),
        ("Flood [", lambda line: f"\u3000\u3000{line.strip()}\n\n    Storm \\[sic] [new] Wind: and #rain"),
        ("Fire [", lambda line: line.replace("]", ", into Famine]", 1)),
        ("Truce [", lambda line: ""),
        ("Census [", lambda line: line.replace("]", " PINNED]", 1)),
        ("Coinage [", lambda line: "\t\tCoinage"),
        ("Nature [", lambda line: f"\t{line}".replace("\t", "", 1)),
    )
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert command("edit", events, "apply") == 0
    now = nodes(events)
    assert (now["Raid"].id, now["Siege"].id, now["Coinage"]) == (was["Siege"].id, was["Raid"].id, was["Coinage"])
    assert children(events, "Nature") == {"Storm [sic]": 0, "Famine": 8, "Flood": 4}
    assert now["Storm [sic]"].definition == "Wind: and #rain"
    assert "Truce" not in now and now["End of fighting"].count == was["End of fighting"].count and now["Census"].pinned
    assert taxoloom.edit(events, file).summaries == []


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("\t\tX [n999]", "no node has the id n999"),
        ("\t\tX [n1]", "the id n1 is on line 15 too"),
        ("\t\tsiege", "“siege” is on line"),
        ("\t\t[new] Only a definition", "a name cannot be blank"),
        ("\t\tX [new, pinnd]", "“pinnd” means nothing"),
        ("\t\tX [new", r"its \[ is never closed"),
        ("\t\tX [new, into Nowhere]", "there is no node “Nowhere”"),
    ],
)
def test_a_bad_line_is_named_and_changes_nothing(events, line, problem):
    before = files(events)
    file = rewrite(events, ("Siege [", lambda old: f"{old}\n{line}"), ("Flood [", lambda _: ""))
    number = file.read_text(encoding="utf-8").splitlines().index(line) + 1
    with pytest.raises(UserError, match=f"outline.txt, line {number}: {problem}"):
        taxoloom.edit(events, file)
    assert files(events) == before


def families(names):
    return {name: {f"{name}1": {}, f"{name}2": {}} for name in names}


def rearranged(run, layout):
    """The outline with the lines that `layout` names, in its order. Each > is one more tab, and each < one less."""
    file, _ = outline(run)
    lines = file.read_text(encoding="utf-8-sig").splitlines()
    by_name = {line.strip().partition(" [")[0]: line for line in lines}
    lines = [line for line in lines if line.startswith("#")]
    for word in layout.split():
        line = by_name.get(word.strip("<>"), word)
        lines.append("\t" * word.count(">") + line[word.count("<") :])
    file.write_text("\n".join(lines), encoding="utf-8")
    return file


@pytest.mark.parametrize(
    ("layout", "parent", "pinned"),
    [
        ("G A A1 A2 C1 C2 H B B1 B2 D D1 D2", "G", False),
        ("Top >G >A >A1 >A2 >B >B1 >B2 >C1 >C2 H D D1 D2", "G", False),
        ("G C1 C2 A A1 A2 B B1 B2 H D D1 D2", "G", False),
        ("G A A1 A2 B C1 C2 B1 B2 H D D1 D2", "B", True),
        ("G A A1 A2 C1 B B1 B2 C2 H D D1 D2", "A", True),
        ("G A A1 A2 B B1 B2 H D D1 D2 C1 C2", "D", True),
        ("G A A1 A2 B B1 B2 >C1 >C2 H D D1 D2", "B2", True),
    ],
)
def test_the_children_of_a_deleted_line_go_up_unless_they_were_moved(tmp_path, layout, parent, pinned):
    run = shaped(tmp_path / "run", {"G": families("ABC"), "H": families("D")})
    taxoloom.edit(run, rearranged(run, layout))
    assert "C1" in children(run, parent) and nodes(run)["C1"].pinned == pinned


@pytest.mark.parametrize("layout", ["G A A1 A2 C1 C2 B B1 B2", "G A A1 A2 <B <B1 <B2 C1 C2"])
def test_children_that_may_lie_under_another_node_by_chance_are_refused(tmp_path, layout):
    run = shaped(tmp_path / "run", {"G": families("ABC")})
    with pytest.raises(UserError, match=r"line \d+: “C” is deleted, and its “C1” may lie under"):
        taxoloom.edit(run, rearranged(run, layout))


@pytest.mark.parametrize(("node", "into"), ["PQ", "QP"])
def test_a_node_that_loses_its_children_keeps_their_documents_through_a_merge(tmp_path, node, into):
    run = shaped(tmp_path / "run", families("PQ"))
    merged = (f"{node} [", lambda line: line.replace("]", f", into {into}]", 1))
    taxoloom.edit(run, rewrite(run, ("P1 [", lambda line: ""), ("P2 [", lambda line: ""), merged))
    assert children(run, into) == {"Q1": 1, "Q2": 1, f"{into} (other)": 2}


def test_a_stale_outline_reverts_nothing_and_is_kept(events, tmp_path):
    untouched = shutil.copy(outline(events)[0], tmp_path / "copy.txt")
    file = rewrite(events, ("Flood [", lambda line: line.replace("Flood [", "Deluge [")))
    taxoloom.edit(events, [{"op": "rename", "node": "Siege", "name": "Investment"}])
    assert taxoloom.edit(events, untouched).summaries == []
    with pytest.raises(EditConflict, match="would undo"):
        taxoloom.edit(events, file)
    assert {"Investment", "Flood"} <= nodes(events).keys()
    fresh, aside = outline(events)
    assert "Deluge" in aside.read_text(encoding="utf-8") and "Investment" in fresh.read_text(encoding="utf-8")
    file.write_text("", encoding="utf-8")
    with pytest.raises(UserError, match="no “stamp” line"):
        taxoloom.edit(events, file)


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


@pytest.mark.parametrize("seed", range(12))
def test_the_tree_becomes_what_any_outline_says(events, seed):
    run, chance = events, random.Random(seed)
    old = list(taxoloom.show(run).walk())[1:]
    names = chance.sample([node.name for node in old], len(old))
    kept = chance.sample(old, chance.randint(1, len(old)))
    file, wanted, above = outline(run)[0], set(), ["root"]
    lines = [line for line in file.read_text(encoding="utf-8-sig").splitlines() if line.startswith("#")]
    for node, name in zip(kept, names, strict=False):
        above = [*above[: chance.randint(1, len(above))], node.id]
        lines.append("\t" * (len(above) - 2) + f"{name} [{node.id}]")
        wanted.add((above[-2], node.id, name))
    file.write_text("\n".join(lines), encoding="utf-8")
    before = rows(run)
    taxoloom.edit(run, file)
    assert {(n.id, child.id, child.name) for n in taxoloom.show(run).walk() for child in n.children} == wanted
    check(run, before, False)


def test_a_result_stands_for_its_folder_and_shows_itself(events):
    taxoloom.edit(events, [{"op": "rename", "node": "Flood", "name": "<img src=x>"}])
    result = taxoloom.resume(events)
    assert taxoloom.status(result).state == "done" and taxoloom.show(result) == result.taxonomy
    assert "   ├─ <img src=x> (4, pinned)" in str(result.taxonomy).splitlines()
    assert "<b>&lt;img src=x&gt;</b> (4, pinned)" in result._repr_html_() and "<img" not in result._repr_html_()
    with RunFolder(events) as folder:
        assert "Flood" in {concept.name for concept in folder.history.tree_after("finisher").nodes.values()}


def test_a_huge_tree_shows_only_its_top_in_a_notebook():
    family = [Node(name="leaf", definition="long " * 1000)] * 200
    page = Node(name="all", children=[Node(name="parent", children=family) for _ in range(60)])._repr_html_()
    assert page.count("<b>") == 501 and "… and 10 more" in page and len(page) < 200_000
