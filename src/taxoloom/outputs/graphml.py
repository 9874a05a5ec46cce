"""A taxonomy as GraphML, with an edge from each parent to each child."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from taxoloom.outputs.tables import places
from taxoloom.taxonomy.nested import Node

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_KEYS = {"label": "string", "definition": "string", "origin": "string", "count": "int", "depth": "int"}


def to_graphml(root: Node) -> str:
    top = Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    for key, kind in _KEYS.items():
        SubElement(top, "key", {"id": key, "for": "node", "attr.name": key, "attr.type": kind})
    graph = SubElement(top, "graph", id="taxonomy", edgedefault="directed")
    for node, _, names in places(root):
        element = SubElement(graph, "node", id=node.id)
        for key, value in zip(_KEYS, (node.name, node.definition, node.origin, node.count, len(names)), strict=True):
            SubElement(element, "data", key=key).text = str(value)
    for node in root.walk():
        for child in node.children:
            SubElement(graph, "edge", source=node.id, target=child.id)
    indent(top)
    text = _NOT_XML.sub("\ufffd", tostring(top, "unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'
