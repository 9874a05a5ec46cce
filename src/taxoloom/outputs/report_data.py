"""A run as the explorer reads it: an outline that it needs at once, and details that it needs one at a time."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from taxoloom.corpus.document import Document
from taxoloom.corpus.language import HAN, detect_language, language_to_write_in
from taxoloom.outputs.report_decisions import histories, work_by_agent
from taxoloom.outputs.report_evidence import Holding, Passage, columns_to_count_by, counts_by, gather, passage_of
from taxoloom.runs.folder import RunFolder
from taxoloom.runs.status import status_of
from taxoloom.runs.tree import current_tree
from taxoloom.taxonomy.names import simplified
from taxoloom.taxonomy.nested import Node

# Larger trees get fewer passages and edits to a node, so that the file stays small enough to send.
_PASSAGES = 20_000
_FEWEST_PASSAGES, _MOST_PASSAGES = 3, 30
_EDITS = 100_000
_FEWEST_EDITS = 10
_TEXTS_FOR_LANGUAGE = 200
_HAN_CODES = range(0x3400, 0xA000)


class ReportData(NamedTuple):
    outline: dict[str, Any]
    details: dict[str, dict[str, Any]]
    """By the id of a node or of a reason. Their passages are places in `passages`."""
    passages: list[Passage]


def report_data(folder: RunFolder) -> ReportData:
    root, tree, documents = current_tree(folder), folder.history.latest_tree(), folder.evidence.documents()
    assert tree
    _, labels = folder.evidence.type_facts()
    has_triggers = folder.fact("config")["extract"] != "none"
    sample_size = min(_MOST_PASSAGES, max(_FEWEST_PASSAGES, _PASSAGES // len(tree.nodes)))
    placed, unplaced = gather(tree, folder.evidence.assignments(tree), sample_size)
    reasons = sorted(unplaced, key=lambda reason: (-unplaced[reason].types.total(), reason))
    reason_ids = {f"unplaced-{number}": reason for number, reason in enumerate(reasons, start=1)}
    columns = columns_to_count_by(documents)
    counts = [counts_by(column, tree, placed) for column in columns]
    history, most_edits = histories(folder), max(_FEWEST_EDITS, _EDITS // len(tree.nodes))
    passages: dict[Passage, int] = {}

    def sample(holding: Holding) -> list[int]:
        cut = (passage_of(documents[found.document], found, has_triggers) for _, found in sorted(holding.sample)[::-1])
        return [passages.setdefault(one, len(passages)) for one in cut]

    def detail(node: str) -> dict[str, Any]:
        edits = history.get(node, [])
        # The first edit made the node, and the last ones explain where it is now.
        kept = edits[:1] + edits[1:][1 - most_edits :]
        return {
            "passages": sample(placed[node]),
            "counts": [by_node[node] for by_node in counts],
            "history": [decision._asdict() for decision in kept],
            "editsLeftOut": len(edits) - len(kept),
        }

    def outlined(node: Node) -> dict[str, Any]:
        return node.model_dump(include={"id", "name", "definition", "origin", "count"}) | {
            "types": _types(placed[node.id], labels),
            "children": [outlined(child) for child in node.children],
        }

    details = {node.id: detail(node.id) for node in root.walk()}
    details |= {id_: {"passages": sample(unplaced[reason])} for id_, reason in reason_ids.items()}
    outline = {
        "root": outlined(root),
        "unplaced": [
            {"id": id_, "reason": reason, "count": held.types.total(), "types": _types(held, labels)}
            for id_, reason in reason_ids.items()
            for held in [unplaced[reason]]
        ],
        "columns": [
            {"name": column.name, "values": column.values, "totals": by_node[root.id]}
            for column, by_node in zip(columns, counts, strict=True)
        ],
        "run": _summary(folder) | {"unit": "mention" if has_triggers else "document"},
        "language": _language_tag(documents),
        "simplified": _to_simplified([*labels.values(), *(node.name + node.definition for node in root.walk())]),
    }
    return ReportData(outline, details, list(passages))


def _types(holding: Holding, labels: Mapping[str, str]) -> list[tuple[str, int]]:
    counted = [(labels[key], count) for key, count in holding.types.items() if key is not None]
    return sorted(counted, key=lambda pair: (-pair[1], pair[0]))


def _summary(folder: RunFolder) -> dict[str, Any]:
    """Without times, paths or servers' addresses, since a report is passed around."""
    status = status_of(folder)
    return status.model_dump(include={"mode", "documents", "calls", "tokens"}) | {
        "stages": [{"name": stage.name, "off": stage.state == "off"} for stage in status.stages],
        "work": work_by_agent(folder),
    }


def _language_tag(documents: Sequence[Document]) -> str:
    """From it a browser picks the shapes of Chinese characters, and the place of their punctuation."""
    texts = [document.text for document in documents[:_TEXTS_FOR_LANGUAGE]]
    language = detect_language(texts)
    if language in ("english", "other"):
        return "en" if language == "english" else ""
    return "zh-Hant" if "traditional" in language_to_write_in(texts, language) else "zh-Hans"


def _to_simplified(searched: Sequence[str]) -> dict[str, str]:
    """Every other form of the Chinese characters in these texts, with its simplified form."""
    present = set(re.findall(f"[{HAN}]", "".join(searched)))
    if not present:
        return {}
    wanted = set(simplified("".join(present)))
    forms = "".join(sorted(present.union(map(chr, _HAN_CODES))))
    pairs = zip(forms, simplified(forms), strict=True)
    return {form: plain for form, plain in pairs if form != plain and plain in wanted}
