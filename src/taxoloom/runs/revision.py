"""One sitting of a person at a run's tree: edits on a copy, saved together as one step or not at all."""

import json
import time
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from taxoloom.corpus.document import different_texts
from taxoloom.corpus.language import detect_language
from taxoloom.runs.calls import Call
from taxoloom.runs.folder import RunFolder
from taxoloom.runs.history import PERSON, Step
from taxoloom.taxonomy.editor import Editor, with_labels
from taxoloom.taxonomy.edits import Add, Assign, Discard, Edit, Merge, Pin, Remove, SetAside
from taxoloom.taxonomy.tree import BY_PERSON, ROOT, name_for_rest


def is_sorting_types(folder: RunFolder) -> bool:
    """At the review of given domains, raw types lie in the domains and are not yet grouped into leaves."""
    config = folder.fact("config")
    return folder.fact("review") == "domains" and bool(config["domains"] or config["seed"])


def _counted(mentions: int) -> str:
    return f"{mentions:,} mention{'s' * (mentions != 1)}"


class Revision:
    def __init__(self, folder: RunFolder) -> None:
        tree = folder.history.latest_tree()
        assert tree
        self.folder, self.tree = folder, tree
        self.type_counts, self.labels = folder.evidence.type_facts()
        self._editor = Editor(tree, by_person=True)
        # Why each type and each claimed mention of a removed node is unplaced, should no node be able to take it.
        self._fallen_types: dict[str, str] = {}
        self._fallen_mentions: dict[int, str] = {}
        # Between stages, agents leave documents at inner nodes. The finisher sees to those, and pins nothing.
        self._left_by_agents = set(self._inner_holders())
        last = folder.history.steps()[-1]
        self._number, self._stage = last.number + 1, last.stage
        folder.calls.stage, folder.calls.step = self._stage, self._number

    def apply(self, edit: Edit) -> None:
        if isinstance(edit, Merge):
            self._keep_fallen([edit.node, edit.into])
        self._editor.apply(edit, None)

    def add(self, parent: str, name: str, definition: str = "") -> str:
        node = self._editor.free_id()
        self.apply(Add(node=node, parent=parent, name=name, definition=definition, origin="user"))
        return node

    def remove(self, node: str) -> None:
        concept = self.tree[node]
        reason = f"{BY_PERSON} removed “{concept.name}”"
        self._fallen_types = dict.fromkeys(concept.members, reason) | self._fallen_types
        self._fallen_mentions = dict.fromkeys(concept.claimed, reason) | self._fallen_mentions
        self.apply(Remove(node=node))

    def discard(self, node: str, types: Sequence[str] = ()) -> None:
        before = self._placed()
        self.apply(Discard(node=node, types=list(types)))
        self._reword(f"{self._editor.log[-1].summary}, which leaves {_counted(before - self._placed())} unplaced")

    def put(self, node: str, types: list[str], mentions: dict[int, str]) -> None:
        """The pin keeps agents from taking them away again."""
        self.apply(Assign(node=node, types=types, mentions=mentions))
        if node != ROOT and not self.tree[node].pinned:
            self.apply(Pin(node=node))

    def hand_down(self, edit: Assign, mentions: int) -> None:
        """Told in mentions, since the names of raw types would mean nothing to whoever split the node."""
        self.apply(edit)
        self._reword(f"put {_counted(mentions)} in “{self.tree[edit.node].name}”")

    def mentions_at(self, node: str) -> dict[int, str]:
        """Those that lie at the node itself, each with its type."""
        concept = self.tree[node]
        return dict(sorted((self._with_their_types(concept.members) | concept.claimed).items()))

    def settle(self) -> bool:
        """Gives each mention a fit place, once all edits are made. Returns whether anything changed."""
        leaves_only = self.folder.fact("config")["extract"] != "events" and not is_sorting_types(self.folder)
        self._set_aside_fallen([n for n in self.tree.walk() if n == ROOT or (leaves_only and self.tree[n].children)])
        while leaves_only and (inner := [n for n in self._inner_holders() if n not in self._left_by_agents]):
            for node in inner:
                self._move_to_leaf(node)
        return bool(self._editor.log)

    def save(self, asked: object) -> list[str]:
        """Returns what was done."""
        folder, log = self.folder, with_labels(self._editor.log, self.labels)
        summaries = [summary for _, summary, _ in log]
        # A kill between the call and its step leaves a call that did nothing.
        folder.history.rewind(self._number)
        question = json.dumps(asked, ensure_ascii=False).encode(errors="replace").decode()
        call = Call(PERSON, PERSON, "local", "A person made this change.", question, "\n".join(summaries))
        call.started = time.time()
        number = folder.calls.record(None, call).id
        placed, total = self._placed(), sum(self.type_counts.values())
        step = Step(self._number, self._stage, PERSON, 0, len(self.tree.nodes) - 1, placed, total - placed)
        folder.history.record(step, [entry._replace(call=number) for entry in log], self.tree)
        return summaries

    @cached_property
    def _mentions_of(self) -> dict[str, list[int]]:
        numbers = defaultdict(list)
        for number, mention in enumerate(self.folder.evidence.mentions()):
            numbers[mention.type].append(number)
        return numbers

    @cached_property
    def _is_chinese(self) -> bool:
        """Told from the corpus, as agents tell it, so that both give a node the same leaf for its rest."""
        return detect_language(different_texts(self.folder.evidence.texts())).endswith("chinese")

    def _with_their_types(self, keys: list[str]) -> dict[int, str]:
        """The mentions of these types that have no place of their own."""
        claims, unplaced = self.tree.index.claims, self.tree.unplaced_mentions
        return {n: key for key in keys for n in self._mentions_of[key] if n not in claims and n not in unplaced}

    def _keep_fallen(self, merging: list[str]) -> None:
        """What fell to a leaf is its own, whatever children a merge then puts beside it."""
        for concept in (self.tree[node] for node in merging if node in self.tree and not self.tree[node].children):
            for key in concept.members:
                self._fallen_types.pop(key, None)
            for number in concept.claimed:
                self._fallen_mentions.pop(number, None)

    def _set_aside_fallen(self, closed: list[str]) -> None:
        types: dict[str, list[str]] = defaultdict(list)
        mentions: dict[str, dict[int, str]] = defaultdict(dict)
        for concept in (self.tree[node] for node in closed):
            for key in sorted(self._fallen_types.keys() & concept.members):
                types[self._fallen_types[key]].append(key)
            for number in sorted(self._fallen_mentions.keys() & concept.claimed):
                mentions[self._fallen_mentions[number]][number] = concept.claimed[number]
        for reason in dict.fromkeys([*types, *mentions]):
            self._unplace(SetAside(types=types[reason], mentions=mentions[reason], reason=reason))

    def _unplace(self, edit: SetAside) -> None:
        mentions = len(self._with_their_types(edit.types)) + len(edit.mentions)
        hint = " (to keep them, merge it into another node instead)" if mentions else ""
        self.apply(edit)
        self._reword(f"left {_counted(mentions)} unplaced: {edit.reason}{hint}")

    def _placed(self) -> int:
        return self.tree.counts(self.type_counts)[ROOT]

    def _reword(self, summary: str) -> None:
        self._editor.log[-1] = self._editor.log[-1]._replace(summary=summary)

    def _inner_holders(self) -> list[str]:
        return [node for node, concept in self.tree.nodes.items() if concept.children and concept.holds_mentions]

    def _move_to_leaf(self, node: str) -> None:
        concept = self.tree[node]
        name = name_for_rest(concept.name, is_chinese=self._is_chinese)
        leaf = self._editor.add(node, name, concept.definition, "corpus", None)
        self.hand_down(Assign(node=leaf, types=concept.members, mentions=concept.claimed), len(self.mentions_at(node)))
