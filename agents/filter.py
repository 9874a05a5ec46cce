"""The filter: which documents are about the subject. The model reads a few, and a classifier follows it on the rest."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from taxoloom.agents.chunking import chunk_spans
from taxoloom.agents.context import NO_TEXT, Run
from taxoloom.agents.wording import shortened
from taxoloom.config.filter import Filter, Sides
from taxoloom.corpus.document import Document
from taxoloom.corpus.table import column_key
from taxoloom.errors import UserError
from taxoloom.llm.questions import Batch, Item, Role
from taxoloom.llm.replies import Answer
from taxoloom.llm.requests import Json
from taxoloom.llm.tokens import likely_tokens
from taxoloom.vectors.relevance import Relevance
from taxoloom.vectors.screening import Screening

_PIECE_TOKENS = 600
_LOCAL_PIECE_TOKENS = 60
"""The vector of a long piece is like no subject in particular."""
_LONGEST_ASIDE = 600
_SEED_NAMES = 500

READ = "the model read it, and found it not about the subject"
PREDICTED = "it is like those that the model found not about the subject"
UNLIKE = "it is too little like the subject"
EXCLUDED = "it is more like what the filter is told to drop than like the subject"


class Verdict(Answer):
    keep: bool


class Case(NamedTuple):
    """A document, or a piece of a long one. Those that look the same are judged once."""

    text: str
    context: tuple[tuple[str, str], ...] = ()


ROLE = Role("filter", Verdict, '{"id":1,"keep":true}', items_per_call=50, reply_tokens=lambda _: 10)


def check_context_columns(settings: Filter, documents: Iterable[Document]) -> None:
    if not settings.enabled or not settings.context:
        return
    present = {column for document in documents for column in document.metadata}
    for name in settings.context:
        if column_key(name) not in map(column_key, present):
            others = ", ".join(map(repr, sorted(present)[:40])) or "none"
            raise UserError(
                f"`filter.context` names the column {name!r}, which no document has. "
                f"Besides its text, ids and labels, the corpus has these columns: {others}."
            )


def filter_documents(run: Run) -> dict[int, str]:
    if len(dropped := reasons_to_drop(run)) == len(run.texts):
        raise UserError(
            f"The filter found no document about {run.config.subject!r}. Reword `subject`, in the language of the "
            "corpus if there is no model; or add `filter.examples`; or set `filter: false`."
        )
    return dropped


def reasons_to_drop(run: Run) -> dict[int, str]:
    """The positions of the documents to drop, each with its reason. One relevant piece keeps a whole document."""
    positions: dict[Case, list[int]] = defaultdict(list)
    for position, case in _cases(run):
        positions[case].append(position)
    cases = list(positions)
    relevance = Relevance.of([case.text for case in cases], _descriptions(run), run.language, run.embedder)
    reasons = _by_similarity(run, relevance) if run.is_local else _by_reading(run, relevance, cases)
    kept = {position for row, case in enumerate(cases) if row not in reasons for position in positions[case]}
    dropped = {position: NO_TEXT for position in range(len(run.texts)) if position not in kept}
    # A document counts as read only if all of its pieces were.
    for row in sorted(reasons, key=lambda row: reasons[row] != READ):
        dropped |= {position: reasons[row] for position in positions[cases[row]] if position not in kept}
    run.note(ROLE.name, {"documents": len(run.texts)}, {"kept": len(kept), "dropped": Counter(dropped.values())})
    return dropped


def _cases(run: Run) -> Iterator[tuple[int, Case]]:
    size = min(_PIECE_TOKENS, int(run.item_room(ROLE) / 3))
    columns = [] if run.is_local else run.config.filter.context
    contexts = [_context(document.metadata, columns) for document in run.folder.evidence.documents()] if columns else []
    for position, text in enumerate(run.texts):
        is_long = len(text) > size and likely_tokens(text) > size
        spans = chunk_spans(text, _LOCAL_PIECE_TOKENS if run.is_local else size) if is_long else [(0, len(text))]
        for piece in (text[start:end] for start, end in spans):
            if piece.strip():
                yield position, Case(piece, contexts[position] if columns else ())


def _context(metadata: Mapping[str, str], columns: Sequence[str]) -> tuple[tuple[str, str], ...]:
    cells = {column_key(column): shortened(cell, _LONGEST_ASIDE) for column, cell in metadata.items()}
    return tuple((name, cell) for name in columns if (cell := cells.get(column_key(name))))


def _descriptions(run: Run) -> list[str]:
    """The subject first. Of a large seed, only the upper levels."""
    settings, tree = run.config.filter, run.tree
    nodes = sorted((node for node in tree.nodes if tree[node].parent), key=lambda n: (len(tree.path(n)), tree[n].name))
    names = [tree[node].name.replace("_", " ") for node in nodes[:_SEED_NAMES]]
    return list(
        dict.fromkeys(filter(None, [run.config.subject, *settings.rules.keep, *settings.examples.keep, *names]))
    )


def _by_similarity(run: Run, relevance: Relevance) -> dict[int, str]:
    settings, scores = run.config.filter, relevance.of_documents
    threshold = relevance.above_chance() if settings.min_similarity is None else settings.min_similarity
    reasons = {}
    if unwanted := [*settings.rules.drop, *settings.examples.drop]:
        reasons = dict.fromkeys(np.flatnonzero(relevance.nearer_to(run.embedder.embed(unwanted))).tolist(), EXCLUDED)
    deciles = np.quantile(scores.astype(float), np.linspace(0, 1, 11)).round(3).tolist()
    run.note(ROLE.name, {"deciles_of_similarity": deciles}, {"min_similarity": round(threshold, 3)})
    run.progress.tell(
        f"With no model the filter is rough: it drops documents whose similarity to the subject is below "
        f"{threshold:.2f}. Check those, and move the line with `filter.min_similarity`."
    )
    return reasons | dict.fromkeys(np.flatnonzero(scores < threshold).tolist(), UNLIKE)


def _by_reading(run: Run, relevance: Relevance, cases: Sequence[Case]) -> dict[int, str]:
    settings = run.config.filter
    screening = Screening(relevance, settings.agreement, settings.max_read, settings.rounds)
    guidance = {"rules": _listed(settings.rules), "examples": _listed(settings.examples)}
    guidance = {kind: sides for kind, sides in guidance.items() if sides}
    while rows := screening.to_read():
        decisions = run.decide(ROLE, [Batch([Item(row, _shown(cases[row])) for row in rows], lambda _: guidance)], dict)
        screening.learn({row: answer.keep if (answer := decisions[row].answer) else None for row in rows})
    verdicts, agreement = screening.verdicts, screening.expected_agreement()
    run.note(ROLE.name, {"texts": len(cases), "read": len(verdicts)}, {"expected_agreement": round(agreement, 3)})
    if unreadable := sum(verdict is None for verdict in verdicts.values()):
        run.progress.tell(f"The filter got no verdict on {unreadable:,} of the texts that it sent, and kept them.")
    if 1 - agreement > 2 * (1 - settings.agreement) and any(verdicts.values()):
        run.progress.tell(
            f"The filter stopped after reading {len(verdicts):,} of {len(cases):,} texts, at an expected agreement "
            f"of {agreement:.2f}. For more, sharpen `filter.rules`, or raise `filter.max_read` or `filter.rounds`."
        )
    return {row: READ if row in verdicts else PREDICTED for row in np.flatnonzero(screening.chances < 0.5).tolist()}


def _shown(case: Case) -> Json:
    return {"text": case.text} | ({"context": dict(case.context)} if case.context else {})


def _listed(sides: Sides) -> Json:
    return {side: [shortened(text, _LONGEST_ASIDE) for text in texts] for side, texts in sides if texts}
