"""Seeds as SKOS. The parser is given the file's content, and nothing that it could fetch."""

import json
import re
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from taxoloom.corpus import seed_entries
from taxoloom.corpus.seed_entries import Entry, position_in, too_many, tops_of
from taxoloom.errors import UserError
from taxoloom.taxonomy.names import tidy

if TYPE_CHECKING:
    from rdflib import Graph
    from rdflib.term import Node as Term

SYNTAXES = {".ttl": "turtle", ".nt": "turtle", ".rdf": "xml", ".xml": "xml", ".owl": "xml", ".jsonld": "json-ld"}
SCHEMA = "http://schema.org/"
"""Its `position` orders siblings, for which SKOS has no property."""
# Relative IRIs would otherwise take in the folder that the command runs in.
_BASE = "https://seed.invalid/"
_CONCEPT = re.compile(rb"(?<!</)(?:skos:|core#)Concept\b")


def skos_entries(content: str | bytes, syntax: str, path: Path) -> list[Entry]:
    from rdflib import DC, DCTERMS, OWL, RDF, RDFS, SKOS, Literal, URIRef

    # Parsing so many would take a minute.
    if len(_CONCEPT.findall(content.encode() if isinstance(content, str) else content)) > seed_entries.MAX_NODES:
        raise too_many(path)
    graph = _parse(content, syntax, path)
    links = {*graph.subject_objects(SKOS.narrower), *((b, a) for a, b in graph.subject_objects(SKOS.broader))}
    languages = Counter(label.language for label in graph.objects(None, SKOS.prefLabel) if isinstance(label, Literal))

    def text(subject: "Term", *properties: "Term") -> str:
        """In the language that most labels have, and in English where that is a tie."""
        for each in properties:
            if texts := [value for value in graph.objects(subject, each) if isinstance(value, Literal)]:
                return str(
                    min(texts, key=lambda t: (-languages[t.language], t.language != "en", t.language or "", str(t)))
                )
        return ""

    def entry(subject: "Term") -> Entry:
        iri = str(subject).removeprefix(_BASE) if isinstance(subject, URIRef) else ""
        return Entry(
            text(subject, SKOS.prefLabel, RDFS.label, DCTERMS.title, DC.title, SKOS.altLabel),
            text(subject, SKOS.definition, SKOS.scopeNote, DCTERMS.description, RDFS.comment),
            text(subject, SKOS.notation) or iri,
            position=position_in(text(subject, URIRef(f"{SCHEMA}position"))),
        )

    typed = {*graph.subjects(RDF.type, SKOS.Concept), *graph.objects(None, SKOS.hasTopConcept)}
    subjects = typed.union(*links) - set(graph.subjects(OWL.deprecated, Literal(True)))
    concepts = {subject: entry(subject) for subject in subjects}
    if nameless := [concept.id for subject, concept in concepts.items() if not concept.name and subject in typed]:
        raise UserError(f"In the seed {path}, the concept {min(nameless)!r} has no skos:prefLabel. Give it one.")
    # A link to a concept that the file does not describe leads out of this vocabulary.
    concepts = {subject: concept for subject, concept in concepts.items() if concept.name}
    if not concepts:
        raise UserError(f"The seed {path} holds no skos:Concept with a skos:prefLabel.")
    for parent, child in links:
        if parent in concepts and child in concepts:
            concepts[parent].children.append(concepts[child])
    tops = tops_of(list(concepts.values()), path)
    schemes = list(graph.subjects(RDF.type, SKOS.ConceptScheme))
    if len(schemes) == 1 and (scheme := entry(schemes[0])).name:
        notation = text(schemes[0], SKOS.notation)
        if notation or len(tops) > 1 or not tops[0].children:
            return [Entry(scheme.name, scheme.definition, notation, tops)]
    return tops


def _parse(content: str | bytes, syntax: str, path: Path) -> "Graph":
    import warnings

    from rdflib import Dataset, Graph

    try:
        if syntax == "json-ld":
            json.loads(content, object_pairs_hook=lambda pairs: _refuse_remote_context(pairs, path))
        # rdflib warns of its own deprecated classes.
        with warnings.catch_warnings(action="ignore"):
            if syntax != "json-ld":
                return Graph().parse(data=content, format=syntax, publicID=_BASE)
            # JSON-LD may hold several graphs.
            dataset, graph = Dataset(), Graph()
            dataset.parse(data=content, format=syntax, publicID=_BASE)
            for subject, predicate, value, _ in dataset.quads():
                graph.add((subject, predicate, value))
    except UserError:
        raise
    except Exception as error:  # each of rdflib's parsers fails in its own way
        raise UserError(f"{path} is not valid RDF ({syntax}): {tidy(str(error))[:200]}") from None
    return graph


def _refuse_remote_context(pairs: list[tuple[str, Any]], path: Path) -> dict[str, Any]:
    waiting = [value for key, value in pairs if key in ("@context", "@import")]
    while waiting:
        if isinstance(value := waiting.pop(), str):
            raise UserError(
                f"The seed {path} takes its context from {value[:200]!r}, and Taxoloom fetches nothing. "
                "Put the context in the file, or export the seed as Turtle."
            )
        waiting += value if isinstance(value, list) else []
    return dict(pairs)
