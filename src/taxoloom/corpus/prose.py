"""The text of files that are one document each: plain text, Markdown, DOCX and TEI XML."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, XMLPullParser, fromstring

from taxoloom.config.inputs import Corpus
from taxoloom.corpus import contents
from taxoloom.corpus.files import format_of
from taxoloom.errors import UserError

_MAX_BYTES_A_CHARACTER = 4
_PEEK = 1000

_DOCX_MARKS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Formatting, tracked deletions, ruby glosses and the second copy of each text box.
_DOCX_LEFT_OUT = {"pPr", "del", "moveFrom", "rt", "Fallback"}

_XML_FORMATS = (".xml", ".tei")
_TEI_ROOTS = {"TEI", "TEI.2", "teiCorpus"}
_TEI_LEFT_OUT = {"teiHeader", "facsimile", "standOff", "front", "back", "note", "del", "fw", "rdg", "rt"}
_TEI_BLOCKS = {"p", "ab", "div", "head", "l", "lg", "item", "row", "sp", "speaker", "opener", "closer"}
_TEI_SOURCE_FORMS = {"sic", "abbr", "orig"}
# XML allows neither character, so they are free to mark a block's edge and a break inside a word.
_BLOCK_EDGE, _JOIN = "\x01", "\x02"
_UNSPACED_SCRIPT = "[\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uff65\U00020000-\U0003ffff]"


def read_prose(path: Path, corpus: Corpus) -> str:
    file = contents.TextFile(path, corpus.encoding, corpus.setting("encoding"))
    try:
        if format_of(path) == ".docx":
            text = _read_docx(path)
        else:
            text = _read_tei(file) if format_of(path) in _XML_FORMATS else _read_plain(file)
    except RecursionError:
        raise UserError(f"{path} nests its elements too deeply. Save it as plain text.") from None
    if flaw := contents.flaw_in(text):
        raise UserError(f"{path} {flaw}")
    return text


def is_other_xml(path: Path, corpus: Corpus) -> bool:
    """Whether this is XML but not TEI, which in a folder is a stray file. Only its start is parsed."""
    if format_of(path) not in _XML_FORMATS:
        return False
    parser: XMLPullParser[Element] = XMLPullParser(["start"])
    markup = _markup(contents.TextFile(path, corpus.encoding, corpus.setting("encoding")))
    # Reading it will say what is wrong with it.
    with suppress(ParseError, ValueError, LookupError):
        for start in range(0, len(markup), _PEEK):
            parser.feed(markup[start : start + _PEEK])
            for event in parser.read_events():
                return isinstance(root := event[-1], Element) and _name(root) not in _TEI_ROOTS
    return False


def _read_plain(file: contents.TextFile) -> str:
    text = file.read(contents.MAX_DOCUMENT_CHARACTERS * _MAX_BYTES_A_CHARACTER)
    # Published offsets count a line end as one character, as `Path.read_text` does.
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _read_docx(path: Path) -> str:
    try:
        with zipfile.ZipFile(contents.read_archive(path)) as archive:
            parts = {
                link.get("Type", "").rpartition("/")[2]: link.get("Target", "").lstrip("/")
                for link in fromstring(archive.read("_rels/.rels"))
            }
            root = fromstring(archive.read(parts["officeDocument"]))
    except (KeyError, ParseError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
        raise contents.damaged(path) from None
    if _name(root) != "document":
        raise contents.damaged(path)
    return "".join(_docx_pieces(root)).removesuffix("\n")


def _docx_pieces(element: Element) -> Iterator[str]:
    for child in element:
        name = _name(child)
        if name == "t":
            yield child.text or ""
        elif name in _DOCX_MARKS:
            yield _DOCX_MARKS[name]
        elif name not in _DOCX_LEFT_OUT:
            if name == "txbxContent":
                yield "\n"
            yield from _docx_pieces(child)
            if name == "p":
                yield "\n"


def _markup(file: contents.TextFile) -> bytes | str:
    """XML declares its own encoding, which holds unless the user names another."""
    return contents.read_bytes(file.path) if file.encoding == "utf-8" else file.read()


def _read_tei(file: contents.TextFile) -> str:
    try:
        root = fromstring(_markup(file))
    except (ParseError, ValueError, LookupError) as error:
        raise UserError(
            f"{file.path} cannot be read as XML ({error}). "
            f"Mend it or, if it is not UTF-8, set `{file.setting}` to its encoding."
        ) from None
    if _name(root) not in _TEI_ROOTS:
        raise UserError(f"{file.path} is XML but not TEI: its root is <{_name(root)}>. Save it as plain text.")
    blocks = "".join(_tei_pieces(root)).split(_BLOCK_EDGE)
    return "\n".join(filter(None, map(_without_layout, blocks)))


def _tei_pieces(element: Element) -> Iterator[str]:
    name = _name(element)
    if name in _TEI_LEFT_OUT:
        return
    if name == "choice":
        for preferred in sorted(element, key=lambda form: _name(form) in _TEI_SOURCE_FORMS)[:1]:
            yield from _tei_pieces(preferred)
        return
    if name in ("lb", "pb", "cb", "cell"):
        yield _JOIN if element.get("break") == "no" else "\n"
    edge = _BLOCK_EDGE if name in _TEI_BLOCKS else ""
    yield edge + (element.text or "")
    for child in element:
        yield from _tei_pieces(child)
        yield child.tail or ""
    yield edge


def _without_layout(block: str) -> str:
    """Line breaks and indents belong to the XML, and would split a Chinese word."""
    block = re.sub(r"[ \t\r\n]+", lambda gap: "\n" if "\n" in gap[0] else " ", block)
    block = re.sub(rf"[ \n]?{_JOIN}[ \n]?|(?<={_UNSPACED_SCRIPT})\n(?={_UNSPACED_SCRIPT})", "", block)
    return block.replace("\n", " ").strip(" ")


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]
