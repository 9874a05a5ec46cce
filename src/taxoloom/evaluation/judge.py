"""Asking the judge. Each question is asked once, whichever trees raise it, and its verdict is kept."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from taxoloom.agents.context import Run
from taxoloom.errors import RunPaused
from taxoloom.llm.questions import Batch, E, Item, Question, Role
from taxoloom.llm.requests import Json, compact


class Query(NamedTuple):
    item: Json
    shared: Json = {}


class Judge:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.pause: RunPaused | None = None
        """Held back until every role has asked, so that all requests go out in one round of batch files."""
        self.models: dict[str, None] = {}
        self.unanswered = 0

    def ask(
        self, role: Role[E], queries: Iterable[Query], accepts: Callable[[Query, E], bool] = lambda *_: True
    ) -> Callable[[Query], E | None]:
        """Gives the way to look up a verdict."""
        run = self.run
        endpoint = run.panel.gateway.endpoints[run.config.models_for(role.name)[0]]
        question: Question[str, E] = run.question(role, lambda *_: True)

        def key(query: Query) -> str:
            return question.request(Batch([Item("", query.item)], lambda _: query.shared)).key(endpoint)

        asked = {key(query): query for query in queries}
        fact = f"verdicts of the {role.name}"
        verdicts: Json = run.folder.fact(fact, {})
        groups: dict[str, list[str]] = {}
        # In the order of their hashes, neighbours give away neither a tree nor a family.
        for open_key in sorted(asked.keys() - verdicts.keys()):
            groups.setdefault(compact(asked[open_key].shared), []).append(open_key)
        batches = [
            Batch([Item(each, asked[each].item) for each in keys], lambda keys: asked[keys[0]].shared)
            for keys in groups.values()
        ]
        begin_asking(run, role.name)
        try:
            decisions = run.decide(role, batches, dict, lambda each, answer: accepts(asked[each], answer))
        except RunPaused as pause:
            self.pause, decisions = self.pause or pause, {}
        verdicts |= {each: found.answer.model_dump() for each, found in decisions.items() if found.answer}
        run.folder.set_facts(**{fact: verdicts})
        self.models[endpoint.settings.model] = None
        self.unanswered += len(asked.keys() - verdicts.keys())
        return lambda query: role.entry.model_validate(found) if (found := verdicts.get(key(query))) else None


def begin_asking(run: Run, role: str) -> None:
    """An evaluation saves no steps, so each is told of as it begins."""
    run.progress.began("evaluate", role)
    run.progress.tell(f"evaluate: {role}")
