"""A run in memory, on the real graph, agents and prompts, with stand-ins for the models and the embedder."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property

from taxoloom.agents.context import Run
from taxoloom.agents.expander.judger import deduplicate
from taxoloom.agents.item_types import Label, save_item_types
from taxoloom.agents.topicexpan.assigner import documents_by_text
from taxoloom.agents.topicexpan.definer import define_topics
from taxoloom.agents.topicexpan.inputs import labelled_nodes
from taxoloom.api.inputs import Inputs
from taxoloom.api.stand_in_answers import ASSUMED_ANSWERS, StandInModel
from taxoloom.api.stand_in_corpus import StandInCorpus
from taxoloom.config.models import Server
from taxoloom.graphs.intake import intake
from taxoloom.graphs.isolation import isolated
from taxoloom.graphs.methods import method_graph
from taxoloom.graphs.state import State
from taxoloom.llm.endpoint import rooms
from taxoloom.llm.providers import provider_of
from taxoloom.llm.questions import Batch, Decision, E, K, Role
from taxoloom.llm.tokens import likely_tokens
from taxoloom.runs.evidence import Gap, Mention, RawType
from taxoloom.runs.folder import RunFolder
from taxoloom.runs.progress import Progress
from taxoloom.taxonomy.editor import Editor
from taxoloom.taxonomy.edits import Add, Assign
from taxoloom.taxonomy.tree import ROOT, Taxonomy
from taxoloom.vectors.embedder import Embedder, Vectors
from taxoloom.vectors.topicexpan.terms import TERMS

Tallies = dict[tuple[str, str, str], Counter[str]]
"""Calls, input tokens and output tokens, by stage, agent and model."""


def rehearse(inputs: Inputs) -> tuple[Tallies, list[str]]:
    """What the run would use, and the assumptions behind that."""
    return isolated(lambda: _rehearse(inputs))


def _rehearse(inputs: Inputs) -> tuple[Tallies, list[str]]:
    enricher = inputs.config.enricher
    # Fitting topics takes a minute. To the conceptualizer a topic is as long as a term with as many words.
    config = inputs.config.model_copy(
        update={"enricher": enricher.model_copy(update={"topics": 0}), "cluster": None, "review": []}
    )
    with RunFolder("", ":memory:") as folder, ExitStack() as closing:
        replace(inputs, config=config).save(folder)
        run = _Rehearsal(config, folder, Progress(), closing)
        folder.set_facts(terms=inputs.terms + run.corpus.topics(enricher.topics, enricher.topic_words))
        start = State(taxonomy=Taxonomy.named(config.subject or "Taxonomy"))
        if config.method == "topicexpan":
            start = _past_training(run, start)
        method_graph(config.method).compile().invoke(start, context=run)
        if enricher.enabled and enricher.topics:
            folder.calls.stage = "enricher"
            run.count_embedded(run.distinct_texts)
        assumed = [
            run.corpus.assumption,
            f"The tree has about {len(run.tree.nodes) - 1:,} nodes. The ontologies hold {len(inputs.terms):,} terms.",
            ASSUMED_ANSWERS,
        ]
        if config.filter.enabled:
            assumed.append("The filter keeps nearly every document. The fewer it keeps, the less the rest costs.")
        if config.extract == "spans":
            assumed.append("Every other clause is a span.")
        if config.method == "taxoscale":
            assumed.append("The items are clustered without their real vectors, so the number of clusters is a guess.")
        if config.method == "topicexpan":
            assumed.append(
                "Nothing is trained. N texts without a leaf are taken to give √N new topics, which is a guess."
            )
        if config.duplicate_similarity:
            assumed.append(
                "How many pairs pass duplicate_similarity depends on the embedder, so the judger's is a guess."
            )
        return dict(run.tallies), assumed


def _past_training(run: "_Rehearsal", start: State) -> State:
    """TopicExpan's inducer, with made-up topics in place of those that its training would find."""
    state = State(**intake().compile().invoke(start, context=run))
    run.editor, texts, groups = Editor(state.taxonomy), run.distinct_texts, documents_by_text(run)
    tree, nodes = run.tree, labelled_nodes(run.tree, (one for group in groups for one in group))
    homes = [[nodes[tuple(label)] for one in group for label in one.labels] for group in groups]
    count = round(math.sqrt(sum(all(tree[node].children for node in found) for found in homes)))
    hosts = [node for node in tree.walk() if tree[node].children] or [ROOT]
    save_item_types(
        run, [Label(str(row % (count + 1)), 0) for row in range(len(texts))], run.embed(texts), by_name=False
    )
    for number, key in enumerate(run.types):
        node = ROOT
        if number:
            node, terms = run.editor.free_id(), [run.corpus.text("trigger") for _ in range(TERMS)]
            run.editor.apply(
                Add(node=node, parent=hosts[number % len(hosts)], name=run.corpus.text("name"), terms=terms), 0
            )
        run.editor.apply(Assign(node=node, types=[key]), 0)
    define_topics(run)
    deduplicate(run)
    return State(taxonomy=tree, first_stage="expander", steps_taken=state.steps_taken)


class _Rehearsal(Run):
    name = "stand-in"
    """As an embedder."""

    @cached_property
    def tallies(self) -> Tallies:
        return defaultdict(lambda: Counter(calls=0, input_tokens=0, output_tokens=0))

    @cached_property
    def corpus(self) -> StandInCorpus:
        return StandInCorpus(self)

    @property
    def is_local(self) -> bool:
        return False

    @cached_property
    def embedder(self) -> Embedder:
        return self

    def embed(self, texts: Sequence[str]) -> Vectors:
        self.count_embedded(texts)
        return self.corpus.vectors(texts)

    def count_embedded(self, texts: Sequence[str]) -> None:
        if isinstance(server := self.config.embeddings, Server) and (fresh := set(texts) - self._embedded):
            self._embedded.update(fresh)
            calls = math.ceil(len(fresh) / provider_of(server).embedding_inputs)
            self._count("embedder", "embeddings", calls=calls, input_tokens=sum(map(likely_tokens, fresh)))

    def save_findings(self, mentions: list[Mention], types: Sequence[RawType], gaps: Sequence[Gap]) -> None:
        if self.finds_events:
            types = self.corpus.types()
            self.count_embedded([raw.label for raw in types])
        super().save_findings(mentions, types, [])

    def consult(
        self,
        role: Role[E],
        batches: Sequence[Batch[K]],
        propose: Callable[[], Mapping[K, E]],
        accepts: Callable[[K, E], bool] = lambda *_: True,
    ) -> list[dict[K, Decision[E]]]:
        question, room = self.question(role, accepts), rooms(self.config, role.name)
        models = self.config.models_for(role.name)
        team: list[dict[K, Decision[E]]] = [{} for _ in models] or [{}]
        for part in (part for batch in batches if batch.items for part in question.fitted(batch, *room)):
            request = question.request(part)
            asked = likely_tokens(request.instructions) + likely_tokens(request.question)
            for seat, decisions in enumerate(team):
                reply, length = self._model.reply(request.question, seat)
                answers = question.answers(part, reply)
                decisions |= {item.key: Decision(answers.get(item.key), 0) for item in part.items}
                if models:
                    self._count(role.name, models[seat], calls=1, input_tokens=asked, output_tokens=length)
        return team

    @cached_property
    def _model(self) -> StandInModel:
        return StandInModel(self.corpus)

    @cached_property
    def _embedded(self) -> set[str]:
        return set()

    def _count(self, agent: str, model: str, **used: int) -> None:
        self.tallies[self.folder.calls.stage, agent, model].update(used)
