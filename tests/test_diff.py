"""What differs between two runs, or two taxonomy files."""

import json
import shutil

import pytest

import taxoloom
from taxoloom.taxonomy.diff import KINDS
from tests.simulated import World
from tests.simulated.small import TREE
from tests.simulated.trial import Trial, command

EDITS = [
    {"op": "rename", "node": "Siege", "name": "Blockade"},
    {"op": "move", "node": "Truce", "parent": "Office"},
    {"op": "merge", "node": "Raid", "into": "Assault"},
    {"op": "remove", "node": "Census"},
    {"op": "add", "parent": "Nature", "name": "Plague"},
]
EXPECTED = {
    "added": [(None, "Plague")],
    "removed": [("Census", None)],
    "moved": [("Truce", "Truce")],
    "renamed": [("Siege", "Blockade")],
    "merged": [("Raid", "Assault")],
}


def by_kind(found):
    pairs = {k: [(d.before and d.before.name, d.after and d.after.name) for d in getattr(found, k)] for k in KINDS}
    return {kind: names for kind, names in pairs.items() if names}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    with Trial(tmp_path_factory.mktemp("diff")) as trial:
        first = trial.run().path
    shutil.copytree(first, edited := first.with_name("edited"))
    taxoloom.edit(edited, EDITS)
    return first, edited


@pytest.mark.parametrize("file", ["", "taxonomy.json"], ids=["runs", "files"])
def test_each_kind_of_edit_shows_as_itself(runs, file):
    found = taxoloom.diff(*(run / file for run in runs))
    assert found.related and by_kind(found) == EXPECTED
    assert not by_kind(taxoloom.diff(runs[0] / file, runs[0]))


def test_the_command(runs, capsys):
    assert command("diff", *runs) == 0
    shown = capsys.readouterr().out
    assert "Moved (1)\n  War > End of fighting > Truce  ->  Government > Office > Truce\n" in shown
    assert "of which 4 changed node" in shown
    assert command("diff", *reversed(runs), "--json") == 0
    assert [each["after"]["path"][-1] for each in json.loads(capsys.readouterr().out)["added"]] == ["Raid", "Census"]
    assert command("diff", runs[0], runs[0] / "nowhere") == 2


def test_an_id_given_after_two_runs_part_is_not_one_node(runs, tmp_path):
    shutil.copytree(runs[0], other := tmp_path / "other")
    taxoloom.edit(other, [*EDITS[:-1], {"op": "add", "parent": "Nature", "name": "Drought"}])
    found = taxoloom.diff(runs[1], other)
    assert found.added[0].after.id == found.removed[0].before.id
    assert by_kind(found) == {"added": [(None, "Drought")], "removed": [("Plague", None)]}


def test_unrelated_runs_are_matched_by_names_and_mentions(tmp_path):
    disasters = {"Deluge": ["flooded", "drowned"], "Fire": ["burned", "scorched", "starved", "hungered"]}
    runs = []
    for tree in (TREE, {"Disasters": disasters, "Government": TREE["Government"], "War": TREE["War"]}):
        with Trial(tmp_path, World(tree)) as trial:
            texts = [f"They {word} in {year}." for word in sorted(trial.world.triggers) for year in (1, 2)]
            runs.append(trial.run(next(iter(tree)), texts=texts, expander=False, enricher=False).path)
    found = taxoloom.diff(*runs)
    assert not found.related
    assert found.mentions.moved == 0
    changes = by_kind(found)
    assert changes == {"renamed": [("Nature", "Disasters"), ("Flood", "Deluge")], "merged": [("Famine", "Fire")]}


def test_files_without_ids_in_any_format(tmp_path):
    (first := tmp_path / "a.md").write_text("- Pets\n  - Cats\n    - Other\n  - Dogs\n    - Other\n    - Lynx\n")
    cats = {"name": "Cats", "children": [{"name": "Other"}, {"name": "Lynx"}]}
    (second := tmp_path / "b.json").write_text(json.dumps({"name": "Pets", "children": [cats, {"name": "dogs"}]}))
    found = taxoloom.diff(first, second)
    assert by_kind(found) == {"removed": [("Other", None)], "moved": [("Lynx", "Lynx")], "renamed": [("Dogs", "dogs")]}
    assert found.removed[0].before.path == ["Dogs", "Other"] and found.mentions is None
