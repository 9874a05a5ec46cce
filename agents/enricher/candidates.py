"""De-duplicates the Enricher's candidates, before any is positioned."""

from collections.abc import Sequence

from taxoloom.agents.context import Run
from taxoloom.agents.enricher.collector import Candidate
from taxoloom.agents.expander.judger import judge, nominate
from taxoloom.agents.geometry import described
from taxoloom.taxonomy.names import name_key


def distinct_candidates(run: Run, candidates: Sequence[Candidate]) -> list[Candidate]:
    """Without those that a node, or an earlier candidate, already stands for."""
    taken = {name_key(concept.name) for concept in run.tree.nodes.values()} | set(run.tree.retired)
    by_name: dict[str, Candidate] = {}
    for candidate in candidates:
        if (key := name_key(candidate.name)) not in taken:
            types = [key] if key in run.types and run.finds_events else []
            by_name.setdefault(key, candidate.model_copy(update={"types": types}))
    pool = list(by_name.values())
    if len(pool) < 2:
        return pool
    shown = [candidate.model_dump(include={"name", "definition"}, exclude_defaults=True) for candidate in pool]
    vectors = run.embedder.embed([described(run, candidate.name, candidate.definition) for candidate in pool])
    gone = set()
    for dropped, kept, _ in judge(run, shown, nominate(run, shown, vectors, range(len(pool)))):
        pool[kept].types += pool[dropped].types
        gone.add(dropped)
    return [candidate for row, candidate in enumerate(pool) if row not in gone]
