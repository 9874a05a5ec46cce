"""A first look at a corpus: its columns, a few of its texts, and the config that `taxoloom init` would write."""

from itertools import islice

from taxoloom.api.inputs import corpus_from
from taxoloom.corpus.reading import documents_of, listing_of, open_corpus
from taxoloom.corpus.survey import survey
from taxoloom.errors import UserError
from taxoloom.web.gate import Gate
from taxoloom.web.replies import CorpusPreview

_SAMPLES = 5
_SAMPLE_LENGTH = 300


def preview(gate: Gate, path: str, text: str | None, encoding: str | None) -> CorpusPreview:
    corpus = corpus_from(gate.corpus(path), text=text, encoding=encoding)
    listing = listing_of(corpus)
    shown = CorpusPreview(path=path, files=len(listing.files), columns=[])
    try:
        tables = open_corpus(corpus, listing, lambda message: None, _SAMPLES).tables.values()
        shown.columns = list(dict.fromkeys(column for table in tables for column in table.columns))
        found = survey(corpus, lambda message: shown.notes.append(gate.workspace.relative(message)))
        documents = documents_of(open_corpus(found.corpus, listing, lambda message: None, _SAMPLES), lambda _: None)
        shown.samples = [document.text[:_SAMPLE_LENGTH] for document in islice(documents, _SAMPLES)]
    except UserError as error:
        shown.problem = gate.workspace.relative(str(error))
        return shown
    shown.documents = found.documents if found.is_whole else None
    shown.config = {"corpus": found.corpus.model_dump(exclude_defaults=True) | {"path": path}, "extract": found.extract}
    return shown
