"""Classified documents as a table: the corpus's own columns, and then a label to a row."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from taxoloom.config.inputs import Corpus
from taxoloom.corpus.document import Document
from taxoloom.corpus.layout import tables_of
from taxoloom.corpus.reading import stream_corpus
from taxoloom.corpus.segments import passage
from taxoloom.errors import UserError
from taxoloom.outputs.cells import kind_of_cell, kind_of_column, typed
from taxoloom.outputs.sheets import Cell, Heading, Kind, Sheet, apart_from
from taxoloom.outputs.tables import PASSAGE_REACH

_LABELS: dict[str, Kind] = {
    **{"top_level": str, "node": str, "confidence": float, "quote": str},
    **{"path": str, "node_id": str, "reason": str},
}


def rows_by_document(file: Path) -> Iterator[list[dict[str, Any]]]:
    with file.open("rb") as lines:
        for _, rows in groupby(map(json.loads, lines), lambda row: row["doc_id"]):
            yield list(rows)


def classified_sheet(corpus: Corpus, file: Path, length: int) -> Sheet:
    """`file` holds the corpus's `length` rows, as JSON Lines. Neither is held in memory."""
    kinds, tables = _metadata_kinds(corpus), tables_of(corpus)
    id_name, text_name, columns = "doc_id", "passage", tables[0].columns if tables else []
    if tables:
        text_name = tables[0].main_column(corpus.text, corpus.setting("text"), "text")
        id_name = (corpus.id is not False and tables[0].column(corpus.id, corpus.setting("id"), "id")) or id_name
    own = [Heading(id_name), Heading(text_name), *map(Heading, kinds, kinds.values())]
    places = {name: place for place, name in enumerate(dict.fromkeys((*columns, *(each.name for each in own))))}
    order = sorted(range(len(own)), key=lambda n: places[own[n].name] if n or id_name in columns else -1)
    headings = [*(own[n] for n in order), *map(Heading, _LABELS, _LABELS.values())]
    names = apart_from([], (heading.name for heading in headings))

    def rows() -> Iterator[Sequence[Cell]]:
        labelled = rows_by_document(file)
        for document in stream_corpus(corpus):
            if not (found := next(labelled, None)) or found[0]["doc_id"] != document.id:
                raise _changed(corpus)
            metadata = [typed(document.metadata.get(name, ""), kind) for name, kind in kinds.items()]
            for row in found:
                if document.text[row["start"] : row["end"]] != row["quote"]:
                    raise _changed(corpus)
                cells = [document.id, _text(document, row), *metadata]
                yield [*(cells[n] for n in order), *_label_cells(document, row)]
        if next(labelled, None):
            raise _changed(corpus)

    return Sheet("Labels", [Heading(name, old.kind) for name, old in zip(names, headings, strict=True)], rows(), length)


def _metadata_kinds(corpus: Corpus) -> dict[str, Kind]:
    seen: dict[str, set[Kind]] = defaultdict(set)
    for document in stream_corpus(corpus):
        for name, cell in document.metadata.items():
            seen[name].update([kind_of_cell(cell)] if cell else [])
    return {name: kind_of_column(kinds) for name, kinds in seen.items()}


def _text(document: Document, row: dict[str, Any]) -> str:
    """A chapter is too long to repeat beside each of its labels."""
    if document.id_from != "file" or not row["quote"]:
        return document.text
    return document.text[slice(*passage(document.text, row["start"], row["end"], PASSAGE_REACH))]


def _label_cells(document: Document, row: dict[str, Any]) -> list[Cell]:
    path = row["path"] or [""]
    quote = "" if row["quote"].strip() == document.text.strip() else row["quote"]
    return [path[0], path[-1], row["confidence"], quote, " > ".join(path), row["node_id"], row.get("reason")]


def _changed(corpus: Corpus) -> UserError:
    return UserError(f"{corpus.path} changed while it was being labelled. Put it back, and repeat the command.")
