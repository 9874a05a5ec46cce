"""A taxonomy as SKOS: the root is the concept scheme, and a node's id is its notation."""

import json
import re
from typing import Any, cast
from urllib.parse import quote

from rdflib import DCTERMS, RDF, SKOS, Graph, Literal, Namespace, URIRef
from rdflib.plugins.serializers.jsonld import from_rdf

from taxoloom.corpus.seed_skos import SCHEMA
from taxoloom.errors import UserError
from taxoloom.outputs.language_tags import tags_for
from taxoloom.taxonomy.nested import Node

_IRI_PART = r"(?:[\w\-.~:/?@!$&'()*+,;=]|%[0-9A-Fa-f]{2})"
_IRI = re.compile(rf"(?:https?://[\w.-]+(?::\d+)?(?=[/#]|$)|urn:){_IRI_PART}*(?:#{_IRI_PART}*)?")
_LANGUAGE_TAG = re.compile(r"[A-Za-z]{2,3}(?:-[A-Za-z0-9]{1,8})*")


def skos_graph(root: Node, base: str, language: str | None, corpus_tag: str | None) -> Graph:
    if language and not _LANGUAGE_TAG.fullmatch(language):
        raise UserError(f"--language is {language!r}. Give a language tag, such as en, de or zh-Hant.")
    texts = [text for node in root.walk() for text in (node.name, node.definition) if text]
    tags = dict.fromkeys(texts, language) if language else tags_for(texts, corpus_tag)
    iris, graph, schema = _iris(root, base), Graph(bind_namespaces="none"), Namespace(SCHEMA)
    for prefix, namespace in (("skos", SKOS), ("dcterms", DCTERMS), ("schema", schema)):
        graph.bind(prefix, namespace)

    def worded(text: str) -> Literal:
        return Literal(text, lang=tags.get(text) or None)

    scheme = iris[root.id]
    graph.add((scheme, DCTERMS.title, worded(root.name)))
    for node in root.walk():
        subject = iris[node.id]
        graph.add((subject, RDF.type, SKOS.ConceptScheme if node is root else SKOS.Concept))
        graph.add((subject, SKOS.notation, Literal(node.id)))
        graph.add((subject, SKOS.prefLabel, worded(node.name)))
        if node.definition:
            graph.add((subject, SKOS.definition, worded(node.definition)))
        down, up = (SKOS.hasTopConcept, SKOS.topConceptOf) if node is root else (SKOS.narrower, SKOS.broader)
        for position, child in enumerate(node.children, start=1):
            graph.add((subject, down, iris[child.id]))
            graph.add((iris[child.id], up, subject))
            graph.add((iris[child.id], SKOS.inScheme, scheme))
            graph.add((iris[child.id], schema.position, Literal(position)))
    return graph


def to_json_ld(graph: Graph) -> str:
    context = {prefix: str(namespace) for prefix, namespace in graph.namespaces()}
    data = cast(Any, from_rdf)(graph, context)
    return json.dumps({"@context": context, **_sorted(data)}, ensure_ascii=False, indent=1) + "\n"


def _sorted(value: Any) -> Any:
    """rdflib lists things in the order of a set, which differs from one process to the next."""
    if isinstance(value, list):
        return sorted(map(_sorted, value), key=lambda each: each["@id"])
    return {key: _sorted(value[key]) for key in sorted(value)} if isinstance(value, dict) else value


def _iris(root: Node, base: str) -> dict[str, URIRef]:
    """An id that is an IRI, as from a SKOS seed, stays that IRI."""
    if not _IRI.fullmatch(base):
        raise UserError(f"--base is {base!r}. Give the start of an IRI, such as https://example.org/topics/.")
    base += "" if base.endswith(("/", "#", ":")) else "/"
    # In a path, a segment of dots would lead to another place.
    minted = {node.id: base + quote(node.id, safe="") + "!" * (not node.id.strip(".")) for node in root.walk()}
    taken = set(minted.values())
    return {id_: URIRef(id_ if _IRI.fullmatch(id_) and id_ not in taken else iri) for id_, iri in minted.items()}
