"""The arbiter: a model chooses among the likeliest nodes where the classifier is in doubt."""

from collections.abc import Sequence
from typing import NamedTuple

from taxoloom.agents.classify.labels import NEAR_MISS, Label
from taxoloom.agents.context import Run
from taxoloom.agents.wording import shortened
from taxoloom.corpus.segments import passage
from taxoloom.llm.questions import Batch, Item, Role
from taxoloom.llm.replies import Answer
from taxoloom.llm.requests import Json
from taxoloom.taxonomy.tree import BY_PERSON

# Doubt ends this far from the threshold to certainty.
_DOUBT = 1 / 3
_SHOWN_LENGTH = 1000
_REACH = 120


class Verdict(Answer):
    node: str


ROLE = Role("arbiter", Verdict, '{"id":1,"node":"..."}', items_per_call=30, reply_tokens=lambda _: 14)


class _Case(NamedTuple):
    options: tuple[str, ...]
    text: str
    trigger: str


def arbitrate(
    run: Run, texts: Sequence[str], candidates: Sequence[Sequence[Label]], threshold: float
) -> list[list[Label]]:
    """The candidates, with the model's verdict on those near the threshold."""
    cases = {
        (row, place): _case(run, text, label)
        for row, text in enumerate(texts)
        for place, label in enumerate(candidates[row])
        if label.options
        and NEAR_MISS * threshold <= label.confidence < threshold + _DOUBT * (1 - threshold)
        # What is most like something that a person threw out is not for a model to bring back.
        and not (label.reason or "").startswith(BY_PERSON)
    }

    def offered(asked: Sequence[_Case]) -> Json:
        nodes = sorted({node for case in asked for node in case.options})
        return {"nodes": {node: _described(run, node) for node in nodes}}

    # Sorted, neighbours share most of their options.
    items = [
        Item(case, {"text": case.text, **({"trigger": case.trigger} if case.trigger else {}), "options": case.options})
        for case in sorted(set(cases.values()))
    ]
    decisions = run.decide(ROLE, [Batch(items, offered)], dict, lambda case, given: given.node in ("", *case.options))
    decided = [list(labels) for labels in candidates]
    for (row, place), case in cases.items():
        label, decision = candidates[row][place], decisions[case]
        if not decision.answer or not decision.answer.node:
            reason = "the arbiter chose no node" if decision.answer else f"the arbiter failed: {decision.problem}"
            label = Label(label.start, label.end, None, label.confidence, reason=reason)
        elif (node := decision.answer.node) != label.node:
            label = Label(label.start, label.end, node, label.confidence, evidence=_described(run, node))
        decided[row][place] = label._replace(call=decision.call)
    return decided


def _case(run: Run, text: str, label: Label) -> _Case:
    scale, quote = 3 if run.is_chinese else 1, text[label.start : label.end]
    if not run.finds_events:
        return _Case(tuple(label.options), shortened(quote, _SHOWN_LENGTH // scale), "")
    start, end = passage(text, label.start, label.end, _REACH // scale)
    return _Case(tuple(label.options), f"{text[start : label.start]}⟦{quote}⟧{text[label.end : end]}", quote)


def _described(run: Run, node: str) -> str:
    path, definition = run.tree.path_text(node), run.tree[node].definition
    return f"{path}: {shortened(definition, 160)}" if definition else path
