"""Edits made by changing a run's outline file."""

import random
import shutil

import pytest

import taxoloom
from taxoloom import UserError
from taxoloom.api.edit import outline
from taxoloom.errors import EditConflict
from tests.edited import check, children, files, nodes, rewrite, rows
from tests.made_runs import shaped
from tests.simulated.trial import Trial, command


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    with Trial(tmp_path_factory.mktemp("finished")) as trial:
        return trial.run().path


@pytest.fixture
def events(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "events")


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
