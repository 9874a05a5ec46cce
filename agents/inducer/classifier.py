"""The classifier: each raw type into one of the user's domains."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from taxoloom.agents.context import Run
from taxoloom.agents.geometry import vectors_of_types
from taxoloom.llm.questions import Batch, Item, Role
from taxoloom.llm.replies import Answer
from taxoloom.taxonomy.edits import Assign, SetAside
from taxoloom.taxonomy.names import name_key
from taxoloom.taxonomy.tree import ROOT
from taxoloom.vectors.event_types import NO_DOMAIN, domains_of_types

_SAMPLES = 2


class Classified(Answer):
    domain: str


ROLE = Role("classifier", Classified, '{"id":1,"domain":"..."}', items_per_call=100, reply_tokens=lambda _: 14)


def classify(run: Run) -> None:
    domains = run.config.domains
    keys = list(run.types)
    if not domains:
        if keys:
            run.editor.apply(
                Assign(node=ROOT, types=keys),
                run.note(ROLE.name, {"domains": []}, "the top level is induced"),
            )
        return
    nodes = run.tree[ROOT].children
    shown = {"domains": [domain.model_dump(exclude_defaults=True) for domain in domains]}
    items = type_items(run)

    def propose() -> dict[str, Classified]:
        chosen = domains_of_types(
            vectors_of_types(run, keys),
            [raw.mentions for raw in run.types.values()],
            [raw.label for raw in run.types.values()],
            [(domain.name, domain.description, domain.examples) for domain in domains],
            run.embedder,
        )
        return {
            key: Classified(domain="none" if best == NO_DOMAIN else domains[best].name)
            for key, best in zip(keys, chosen, strict=True)
        }

    place_types(run, [Batch(items, lambda _: shown)], propose, domain_choices(run, nodes))


def place_types(
    run: Run,
    batches: Sequence[Batch[str]],
    propose: Callable[[], Mapping[str, Classified]],
    choices: Mapping[str, str | None],
) -> None:
    decisions = run.decide(ROLE, batches, propose, lambda _, answer: name_key(answer.domain) in choices)
    placed: dict[tuple[str, int], list[str]] = defaultdict(list)
    for key, decision in decisions.items():
        if not decision.answer:
            run.editor.apply(SetAside(types=[key], reason=f"the classifier failed: {decision.problem}"), decision.call)
        elif node := choices[name_key(decision.answer.domain)]:
            placed[node, decision.call].append(key)
        else:
            run.editor.apply(SetAside(types=[key], reason="its type fits none of the domains"), decision.call)
    for (node, call), types in placed.items():
        run.editor.apply(Assign(node=node, types=types), call)


def type_items(run: Run) -> list[Item[str]]:
    return [Item(key, {"type": raw.label, "passages": raw.samples[:_SAMPLES]}) for key, raw in run.types.items()]


def domain_choices(run: Run, domains: Sequence[str]) -> dict[str, str | None]:
    """The node that each valid answer stands for."""
    return {"none": None, **{name_key(run.tree[node].name): node for node in domains}}
