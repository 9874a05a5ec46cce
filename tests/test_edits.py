from collections import Counter

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule
from pydantic import TypeAdapter

from taxoloom.taxonomy.editor import Editor, with_labels
from taxoloom.taxonomy.edits import Add, Assign, Discard, Edit, EditRefusedError, Merge, Move, Remove, Rename, SetAside
from taxoloom.taxonomy.names import name_key
from taxoloom.taxonomy.nested import nest
from taxoloom.taxonomy.tree import ROOT, Index, Taxonomy

MENTIONS = dict(enumerate("aabbbcdd"))
COUNTS = Counter(MENTIONS.values())

names = st.sampled_from(["Billing", "billing ", "ＢＩＬＬＩＮＧ", "軍事", "军 事", "War", "Peace", "", " \u200b"])
nodes = st.sampled_from([ROOT, *(f"n{number}" for number in range(1, 9))])
types = st.lists(st.sampled_from(sorted(COUNTS)), max_size=3)
mentions = st.sets(st.sampled_from(sorted(MENTIONS)), max_size=3).map(lambda ids: {n: MENTIONS[n] for n in ids})


class AnyEdits(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.editor = Editor(Taxonomy.named("all"))
        self.tree = self.editor.tree
        self.editor.apply(Assign(node=ROOT, types=sorted(COUNTS)), None)
        self.fixed = self.editor.add(ROOT, "War", "", "user", None)
        for parent, name in [("n1", "Billing"), ("n2", "Peace"), (ROOT, "Peace"), ("n4", "billing"), ("n5", "peace")]:
            self.editor.add(parent, name, "", "corpus", None)

    @rule(parent=nodes, name=names)
    def add(self, parent, name):
        self.edit(Add(node=f"n{self.tree.ids_issued + 1}", parent=parent, name=name))

    @rule(
        edit=st.one_of(
            st.builds(Rename, node=nodes, name=names),
            st.builds(Move, node=nodes, parent=nodes),
            st.builds(Merge, node=nodes, into=nodes),
            st.builds(Remove, node=nodes),
            st.builds(Assign, node=nodes, types=types, mentions=mentions),
            st.builds(SetAside, types=types, mentions=mentions, reason=st.just("no fit")),
            st.builds(Discard, node=nodes, types=types),
        )
    )
    def edit(self, edit):
        before = self.tree.model_copy(deep=True)
        if not self.editor.attempt(edit, None):
            assert self.tree == before

    @rule(node=nodes, types=types)
    def discard(self, node, types):
        if node in self.tree and node not in (ROOT, self.fixed):
            before, below = self.places(), [node] if types else list(self.tree.walk(node))
            going = {n for n, at in before.items() if at in below and (not types or MENTIONS[n] in types)}
            Editor(self.tree, by_person=True).apply(edit := Discard(node=node, types=types), None)
            self.editor.log.append((edit, "", None))
            assert self.places() == before | dict.fromkeys(going)

    def places(self):
        index, out = self.tree.index, self.tree.unplaced_mentions
        return {n: None if n in out else index.claims.get(n) or index.homes.get(key) for n, key in MENTIONS.items()}

    @invariant()
    def is_a_tree(self):
        assert sorted(self.tree.walk()) == sorted(self.tree.nodes)
        for node, concept in self.tree.nodes.items():
            keys = [name_key(self.tree[child].name) for child in concept.children]
            assert all(keys) and len(set(keys)) == len(keys)
            assert all(self.tree[child].parent == node for child in concept.children)

    @invariant()
    def has_a_current_index(self):
        fresh, kept = Index(self.tree.nodes), self.tree.index
        assert (fresh.children, fresh.homes, fresh.claims) == (kept.children, kept.homes, kept.claims)

    @invariant()
    def keeps_the_users_node(self):
        assert (self.tree[self.fixed].name, self.tree[self.fixed].parent) == ("War", ROOT)

    @invariant()
    def accounts_for_every_mention(self):
        assert sorted([*self.tree.types_within(ROOT), *self.tree.unplaced]) == sorted(COUNTS)
        claimed = [mention for concept in self.tree.nodes.values() for mention in concept.claimed]
        assert len(claimed) == len(set(claimed) - self.tree.unplaced_mentions.keys())
        unplaced = [n for n, at in self.places().items() if not at]
        assert self.tree.counts(COUNTS)[ROOT] + len(unplaced) == len(MENTIONS)

    def teardown(self):
        replayed = Taxonomy.named("all")
        for edit, _, _ in self.editor.log:
            TypeAdapter(Edit).validate_json(edit.model_dump_json()).apply(replayed, by_person=edit.op == "discard")
        assert replayed == self.tree
        assert Taxonomy.model_validate_json(replayed.model_dump_json()).unplaced_mentions == replayed.unplaced_mentions


TestAnyEdits = AnyEdits.TestCase


def test_names_that_differ_in_case_space_or_script_are_one_sibling():
    editor = Editor(Taxonomy.named("all"))
    added = [editor.add(ROOT, name, "", "corpus", None) for name in ("Billing", "billing", "Billing ", "軍事", "军事")]
    assert added == ["n1", "n1", "n1", "n2", "n2"]
    assert editor.tree["n2"].name == "軍事"


def test_a_merge_unites_children_of_one_name_and_keeps_their_types():
    editor = Editor(Taxonomy.named("all"))
    for parent, member in (("War", "a"), ("Conflict", "b")):
        siege = editor.add(editor.add(ROOT, parent, "", "corpus", None), "Siege", "", "corpus", None)
        editor.apply(Assign(node=siege, types=[member]), None)
    editor.apply(Merge(node="n3", into="n1"), None)
    (war,) = nest(editor.tree, COUNTS, {"a": "A", "b": "B"}).children
    assert [(child.id, child.name, child.members, child.count) for child in war.children] == [
        ("n2", "Siege", ["B", "A"], 5)
    ]


def test_a_cycle_is_refused_with_its_reason():
    editor = Editor(Taxonomy.named("all"))
    child = editor.add(editor.add(ROOT, "War", "", "corpus", None), "Siege", "", "corpus", None)
    with pytest.raises(EditRefusedError, match="under itself"):
        editor.apply(Move(node="n1", parent=child), None)


def test_the_log_names_raw_types_as_the_corpus_writes_them():
    editor = Editor(Taxonomy.named("史"))
    editor.apply(Assign(node=editor.add(ROOT, "荐", "", "corpus", None), types=["祀", "荐"]), None)
    editor.apply(SetAside(types=["荐"], reason="荐 fits no domain"), None)
    summaries = [entry.summary for entry in with_labels(editor.log, {"荐": "薦"})]
    assert summaries[1:] == ["put 祀, 薦 in “荐”", "left 薦 unplaced: 荐 fits no domain"]
