"""The positioner: picks each candidate's domain, checks it for redundancy, and inserts it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from taxoloom.agents.context import Run
from taxoloom.agents.enricher.collector import Candidate
from taxoloom.agents.geometry import described, vectors_of_nodes
from taxoloom.agents.inducer import classifier
from taxoloom.agents.intake.seeder import has_domains
from taxoloom.agents.wording import shortened, word_types
from taxoloom.llm.questions import Batch, Item, Role
from taxoloom.llm.replies import Answer, Prose
from taxoloom.llm.requests import Json
from taxoloom.taxonomy.edits import Assign
from taxoloom.taxonomy.names import name_key
from taxoloom.taxonomy.tree import ROOT
from taxoloom.vectors.batches import coherent_batches
from taxoloom.vectors.embedder import Vectors
from taxoloom.vectors.shortlists import nearest

_NEAREST_NODES = 6
_TOP_NODES = 15


class Position(Answer):
    verdict: Literal["same", "under", "reject"]
    node: Prose = ""
    definition: Prose = ""


ROLE = Role(
    "positioner",
    Position,
    example='{"id":1,"verdict":"under","node":"n12","definition":"..."}',
    items_per_call=40,
    reply_tokens=lambda _: 45,
)
_DOMAIN_ROLE = replace(classifier.ROLE, name="positioner", prompt="classifier")


def position(run: Run, candidates: Sequence[Candidate]) -> None:
    nodes = [node for node in run.tree.walk() if node != ROOT]
    if not candidates or not nodes:
        return
    homes = run.tree.homes()
    home = {n: homes[c.types[0]] for n, c in enumerate(candidates) if c.types and c.types[0] in homes}
    vectors = run.embedder.embed([described(run, candidate.name, candidate.definition) for candidate in candidates])
    places = dict(zip(nodes, vectors_of_nodes(run, nodes), strict=True))
    shortlists: dict[int, list[str]] = {}

    def outline(asked: Sequence[int]) -> Json:
        wanted = {above for number in asked for node in shortlists[number] for above in run.tree.path(node)}
        lines = (f"{node} {run.tree[node].name} < {run.tree[node].parent}" for node in nodes if node in wanted)
        return {"nodes": list(lines)}

    batches = []
    for domain, numbers in _by_domain(run, candidates, home, vectors, places).items():
        options = list(run.tree.walk(domain))
        near, _ = nearest(vectors[numbers], np.array([places[node] for node in options]), _NEAREST_NODES)
        for number, rows in zip(numbers, near, strict=True):
            own = [home[number]] if number in home else []
            shortlists[number] = [
                *own,
                *(options[row] for row in rows),
                *run.tree[domain].children[:_TOP_NODES],
            ]
        for rows in coherent_batches(vectors[numbers], ROLE.items_per_call):
            batches.append(Batch([_item(candidates, numbers[row], home) for row in rows], outline))
    decisions = run.decide(
        ROLE,
        batches,
        lambda: _propose(run, candidates, home, shortlists),
        accepts=lambda _, answer: answer.verdict == "reject" or answer.node in places or answer.node == ROOT,
    )
    for number, decision in sorted(decisions.items()):
        if decision.answer and decision.answer.verdict != "reject":
            _insert(run, candidates[number], decision.answer, decision.call)


def _by_domain(
    run: Run,
    candidates: Sequence[Candidate],
    home: dict[int, str],
    vectors: Vectors,
    places: dict[str, Vectors],
) -> dict[str, list[int]]:
    """A frequent type has its domain from the classifier already."""
    tree = run.tree
    tops = tree[ROOT].children
    chosen = {number: tree.path(node)[0] for number, node in home.items() if node != ROOT}
    unknown = [number for number in range(len(candidates)) if number not in chosen]
    near_tops, _ = nearest(vectors, np.array([places[top] for top in tops]), _TOP_NODES)

    def offered(asked: Sequence[int]) -> Json:
        shown = (tree[tops[row]] for row in np.unique(near_tops[list(asked)]))
        return {"domains": [{"name": top.name, "description": shortened(top.definition, 200)} for top in shown]}

    items = [Item(n, {"type": candidates[n].name, "definition": candidates[n].definition}) for n in unknown]

    def propose() -> dict[int, classifier.Classified]:
        nodes = list(places)
        near, _ = nearest(vectors[unknown], np.array(list(places.values())), 1)
        names = (tree[tree.path(nodes[rows[0]])[0]].name for rows in near)
        return {number: classifier.Classified(domain=name) for number, name in zip(unknown, names, strict=True)}

    choices = classifier.domain_choices(run, tops)
    decisions = run.decide(_DOMAIN_ROLE, [Batch(items, offered)], propose, lambda _, a: name_key(a.domain) in choices)
    for number, decision in decisions.items():
        if decision.answer and (domain := choices[name_key(decision.answer.domain)]):
            chosen[number] = domain
    grouped = defaultdict(list)
    for number, domain in sorted(chosen.items()):
        grouped[domain].append(number)
    return grouped


def _item(candidates: Sequence[Candidate], number: int, home: dict[int, str]) -> Item[int]:
    shown = candidates[number].model_dump(include={"name", "definition"}, exclude_defaults=True)
    return Item(number, shown | ({"now_in": home[number]} if number in home else {}))


def _propose(
    run: Run, candidates: Sequence[Candidate], home: dict[int, str], shortlists: dict[int, list[str]]
) -> dict[int, Position]:
    """A leaf that holds several frequent types gets a child for each. Other candidates join the nearest leaf."""
    sharing = Counter(home[number] for number in home if candidates[number].origin == "frequent")
    proposed = {}
    for number, shortlist in shortlists.items():
        candidate = candidates[number]
        leaf = next((node for node in shortlist if run.tree[node].members), shortlist[0])
        if candidate.origin == "frequent" and sharing[leaf] < 2:
            proposed[number] = Position(verdict="same", node=leaf)
        else:
            definition = word_types(run, candidate.types)[1] if candidate.types else ""
            proposed[number] = Position(verdict="under", node=leaf, definition=definition)
    return proposed


def _insert(run: Run, candidate: Candidate, answer: Position, call: int) -> None:
    tree, node = run.tree, answer.node
    # Documents lie in leaves only, and a pinned leaf stays one. It covers a topic already; a term goes beside it.
    stays_a_leaf = tree[node].is_pinned_leaf or (not run.finds_events and tree[node].holds_mentions)
    if answer.verdict == "under" and stays_a_leaf:
        if candidate.origin != "ontology":
            return
        node = tree.parent_of(node)
    types = [key for key in candidate.types if tree.may_take(node, key)]
    if candidate.types and not types:
        return
    if node == ROOT and (has_domains(run) or answer.verdict == "same"):
        return
    if answer.verdict == "under":
        node = run.editor.add(node, candidate.name, answer.definition or candidate.definition, candidate.origin, call)
    if types := [key for key in types if key not in tree[node].members]:
        run.editor.apply(Assign(node=node, types=types), call)
