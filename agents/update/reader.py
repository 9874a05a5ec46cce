"""The filter, the spanner and the extractors, on the new documents.

A model reads only those. Without one, these agents learn from the corpus, so they are given all of it.
"""

from collections.abc import Iterable

from taxoloom.agents.context import Run
from taxoloom.agents.filter import reasons_to_drop
from taxoloom.agents.inducer.extractor import extract
from taxoloom.agents.intake.seeder import plant
from taxoloom.agents.intake.spanner import find_spans
from taxoloom.agents.update.findings import Before, add_findings, forget_new_findings
from taxoloom.agents.update.part import Part
from taxoloom.runs.evidence import Stretch


def filter_new(run: Run) -> None:
    first, part = Before.of(run).documents, _at_intake(run, [])
    if not run.is_local:
        part.texts = [""] * first + run.texts[first:]
    old = {position: reason for position, reason in run.folder.evidence.dropped().items() if position < first}
    new = {position: reason for position, reason in reasons_to_drop(part).items() if position >= first}
    run.folder.evidence.save_dropped(old | new)
    run.progress.tell(f"The filter dropped {len(new):,} of {len(run.texts) - first:,} new documents.")


def find_new_spans(run: Run) -> None:
    first, dropped = Before.of(run).documents, run.folder.evidence.dropped()
    new = [(n, text) for n, text in enumerate(run.texts) if n >= first and n not in dropped and text.strip()]
    find_spans(part := _at_intake(run, (Stretch(n, 0, len(text)) for n, text in new)))
    spans, gaps = run.folder.evidence.spans()
    run.save_spans(
        [span for span in spans if span.document < first] + part.spans,
        [gap for gap in gaps if gap.document < first] + part.gaps,
    )


def extract_new(run: Run) -> None:
    forget_new_findings(run)
    first = Before.of(run).documents
    extract(part := Part(run, [item for item in run.items if run.is_local or item.document >= first]))
    mentions = [mention for mention in part.mentions if mention.document >= first]
    types = [part.types[key] for key in sorted({mention.type for mention in mentions})]
    add_findings(run, mentions, types, [gap for gap in part.gaps if gap.document >= first])


def _at_intake(run: Run, items: Iterable[Stretch]) -> Part:
    """The old documents were judged by the seed alone, and not by what has grown from them since."""
    plant(part := Part(run, list(items)))
    return part
