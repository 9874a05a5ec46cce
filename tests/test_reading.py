import datetime
import gzip
import io
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import openpyxl
import polars as pl
import pytest

from taxoloom.config.inputs import Corpus, Ontology
from taxoloom.corpus import contents
from taxoloom.corpus.document import Document
from taxoloom.corpus.ontologies import read_terms
from taxoloom.corpus.reading import read_corpus
from taxoloom.corpus.tables import read_tables
from taxoloom.corpus.xlsx import SheetChoice
from taxoloom.errors import UserError

REVIEWS = [Document("007", 'Slow, "very"; sad', {"app": "Café"}), Document("8", " 帝崩\n", {"app": "Maps"})]
RECORDS = [{"id": review.id, "text": review.text, **review.metadata} for review in REVIEWS]
CSV = 'id,text,app\n007,"Slow, ""very""; sad",Café\n8," 帝崩\n",Maps\n'
JSON_LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)


def write(path: Path, content: str | bytes) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def read(path: Path, **settings: str) -> tuple[list[Document], str]:
    notices: list[str] = []
    return read_corpus(Corpus(path=str(path), **settings), notices.append), "\n".join(notices)


def texts(path: Path, **settings: str) -> dict[str, str]:
    return {document.id: document.text for document in read(path, **settings)[0]}


def separated_by(separator: str) -> str:
    return 'id@text@app\n007@"Slow, ""very""; sad"@Café\n8@" 帝崩\n"@Maps\n'.replace("@", separator)


def docx(body: str) -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as members:
        members.writestr("_rels/.rels", '<R><R Type="x/officeDocument" Target="word/document.xml"/></R>')
        members.writestr("word/document.xml", f'<document xmlns="urn:word"><body>{body}</body></document>')
    return archive.getvalue()


def test_a_folder_keeps_paths_and_text_as_they_are(tmp_path: Path) -> None:
    write(tmp_path / "tang/01.TXT", "\ufeff  帝崩。\r\n\r\n")
    write(tmp_path / "b.md.gz", gzip.compress(b"# Title\n"))
    write(tmp_path / "blank.txt", " \n")
    assert read(tmp_path) == (
        [
            Document("b.md.gz", "# Title\n", {"folder": ""}),
            Document("blank.txt", " \n", {"folder": ""}),
            Document("tang/01.TXT", "  帝崩。\n\n", {"folder": "tang"}),
        ],
        "",
    )
    assert list(texts(tmp_path / "tang/01.TXT")) == ["01.TXT"]


def test_a_glob_below_a_folder_with_brackets(tmp_path: Path) -> None:
    base = tmp_path / "drafts [1]"
    for name in ("a/1.txt", "a/2.md", "b/3.txt", ".git/4.txt", "run/5.txt", "run/run.db"):
        write(base / name, name)
    assert list(texts(base / "**/*.txt")) == ["a/1.txt", "b/3.txt"]
    assert list(texts(base / "a/[2-9].*")) == ["2.md"]


def test_strays_and_index_tables_get_one_notice(tmp_path: Path) -> None:
    write(tmp_path / "1.txt", "War.")
    write(tmp_path / "index.csv", "file\n1.txt\n")
    write(tmp_path / "old.csv", b"\xff\xfe")
    write(tmp_path / "layout.xml", "<layout/>")
    for name in (".DS_Store", "~$draft.docx", "taxoloom.yaml", "out/run.lock", "out/notes.txt"):
        write(tmp_path / name, "x")
    documents, notices = read(tmp_path)
    assert [document.id for document in documents] == ["1.txt"]
    assert notices == (
        "Skipped 7 stray files: layout.xml (not TEI), old.csv (an unreadable table), "
        "index.csv (no column 'text'), .DS_Store, out and 2 more."
    )


def test_several_tables_prefix_row_numbers_and_mixing_is_announced(tmp_path: Path) -> None:
    write(tmp_path / "a.csv", "text,app\none,x\n,\n\ntwo,y\n")
    write(tmp_path / "b.jsonl", '{"text": "three"}')
    write(tmp_path / "README.md", "About these files.")
    assert texts(tmp_path) == {"a.csv:1": "one", "a.csv:2": "two", "b.jsonl:1": "three"}
    write(tmp_path / "chapter.txt", "four")
    assert "mixes whole files with the rows of a.csv, b.jsonl" in read(tmp_path)[1]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CSV),
        ("a.csv", separated_by(";")),
        ("a.csv", separated_by("|")),
        ("a.csv", separated_by(", ")),
        ("a.csv", separated_by(", ").replace("007, ", "007,")),
        ("a.tsv", separated_by("\t")),
        ("a.csv", "\ufeff" + CSV.replace("id,text,", " ID ,Text ,")),
        ("a.csv", '"Best" reviews, May\n\n' + CSV + ",,\n\n"),
        ("a.csv", "sep=;\n" + separated_by(";")),
        ("a.csv", CSV.replace("\n8,", "\nid,text,app\n8,")),
        ("a.csv.gz", gzip.compress(CSV.encode(), mtime=0)),
        ("a.jsonl", JSON_LINES + "\n{}\n"),
        ("a.json", JSON_LINES.replace('"8"', "8")),
        ("a.json", json.dumps(RECORDS, indent=1)),
        ("a.json", json.dumps({"count": 2, "data": RECORDS})),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path: Path, name: str, content: str | bytes) -> None:
    assert read(write(tmp_path / name, content))[0] == REVIEWS


@pytest.mark.parametrize("above", ["", "Spring survey\n\n", "# Source: the shop\n", "sep=,\n"])
def test_one_column_needs_no_name_and_no_quoting(tmp_path: Path, above: str) -> None:
    path = write(tmp_path / "a.csv", above + "review\nslow, dear\n\nfine\nno sync; no use\n")
    assert texts(path) == {"1": "slow, dear", "2": "fine", "3": "no sync; no use"}


def test_cells_are_unchanged(tmp_path: Path) -> None:
    chapter = "x" * 200_000
    path = write(tmp_path / "a.csv", f'id,text\r\n1,"a\r\nb"\r\n2,NA\r\n3, \r\n4,{chapter}\r\n')
    assert texts(path) == {"1": "a\r\nb", "2": "NA", "3": " ", "4": chapter}
    unquoted = write(tmp_path / "a.tsv", 'id\ttext\n1\t"Great" app\n2\tok\n')
    assert texts(unquoted) == {"1": '"Great" app', "2": "ok"}


def test_workbook(tmp_path: Path) -> None:
    book = openpyxl.Workbook()
    book.worksheets[0].append(["About this export"])
    sheet = book.create_sheet("May")
    for row in (["Reviews"], [], [None, "ID", "Text", "day"], [None, 7, " a_x000B_", datetime.date(2024, 5, 1)]):
        sheet.append(row)
    sheet["B4"].number_format = "000"
    book.save(tmp_path / "a.xlsx")
    documents, notices = read(tmp_path / "a.xlsx")
    assert documents == [Document("007", " a\v", {"day": "2024-05-01"})]
    assert "a.xlsx:Sheet (no column 'text')" in notices


def test_one_sheet_can_be_read_beside_a_vast_one(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    book = openpyxl.Workbook()
    for number in range(1000):
        book.worksheets[0].append([number, 1, 2])
    book.create_sheet("Tree").append(["name"])
    book.save(path := tmp_path / "a.xlsx")
    monkeypatch.setattr(contents, "MAX_FILE_BYTES", 60_000)
    assert [table.columns for table in read_tables(path, None, "utf-8", "", 10, sheet=SheetChoice("Tree"))] == [
        ["name"]
    ]
    with pytest.raises(UserError, match="limit of 60,000 bytes"):
        read(path)


def test_parquet(tmp_path: Path) -> None:
    frame = pl.DataFrame({"id": [7.0, 8.0], "text": ["a", None], "kind": [[["x", "y"]], []]})
    frame.write_parquet(tmp_path / "a.parquet")
    documents, _ = read(tmp_path / "a.parquet", labels="kind")
    assert documents == [Document("7", "a", {}, (("x", "y"),)), Document("8", "")]


def test_docx_reads_as_with_its_changes_accepted(tmp_path: Path) -> None:
    body = (
        "<p><pPr><tabs><tab/></tabs></pPr><r><t>The </t></r><del><r><delText>duke</delText></r></del>"
        "<ins><r><t>king</t></r></ins><r><tab/><t>died.</t></r></p><tbl><tr><tc><p><r><t>618</t></r></p></tc></tr></tbl>"
    )
    assert texts(write(tmp_path / "a.docx", docx(body))) == {"a.docx": "The king\tdied.\n618"}


def test_tei_gives_the_edited_text(tmp_path: Path) -> None:
    tei = """<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><title>Annals</title></teiHeader><text><body>
      <p>The <choice><sic>kyng</sic><corr>king</corr></choice><note>Alfred</note>
         with<lb break="no"/>
         drew.</p>
      <p>帝崩於長<lb/>
         安。</p></body></text></TEI>"""
    assert texts(write(tmp_path / "a.xml", tei)) == {"a.xml": "The king withdrew.\n帝崩於長安。"}


@pytest.mark.parametrize(
    ("value", "paths"),
    [
        ([["a", "b"], ["c"]], (("a", "b"), ("c",))),
        ('[["a", "b"]]', (("a", "b"),)),
        (["a", "b > c"], (("a",), ("b", "c"))),
        ("a > b", (("a", "b"),)),
        (0, (("0",),)),
        (None, ()),
    ],
)
def test_labels_are_read_only_when_named(tmp_path: Path, value: object, paths: object) -> None:
    path = write(tmp_path / "a.jsonl", json.dumps({"text": "t", "Label": value, "stars": 5}))
    assert read(path)[0] == [Document("1", "t", {"stars": "5"})]
    (document,), _ = read(path, labels="label")
    assert (document.labels, document.metadata) == (paths, {"stars": "5"})


def test_a_repeated_row_is_kept_once(tmp_path: Path) -> None:
    documents, notices = read(write(tmp_path / "a.csv", "id,text\n7,a\n007,a\n7,a\n"))
    assert [document.id for document in documents] == ["7", "007"]
    assert "kept once (1 dropped): 7." in notices


@pytest.mark.parametrize("encoding", ["gb18030", "big5", "utf-16", "utf-16-le"])
def test_other_encodings_need_the_setting(tmp_path: Path, encoding: str) -> None:
    path = write(tmp_path / "a.csv", "text\n帝崩於長安\n".encode(encoding))
    with pytest.raises(UserError, match=r"a\.csv, line \d .* set `corpus\.encoding`"):
        read(path)
    assert texts(path, encoding=encoding) == {"1": "帝崩於長安"}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,kind,body\n1,text,a\n", r"columns are 'id', 'kind', 'body'\. Set `corpus\.text`"),
        ("a.csv", "text,Text\na,b\n", "2 columns named 'text'"),
        ("a.csv", "id,text\n7,a\n\n7,b\n", r"'7' has different texts at .*a\.csv, line 2 and .*, line 4"),
        ("a.csv", "id,text\n1,a\n,b\n", "line 3 has text but nothing under 'id'"),
        ("a.csv", "id,text\n1,slow, dear\n", "line 2 has 3 cells, but the header has 2"),
        ("a.csv", 'id,text\n1,"slow\n2,fine\n', "line 2 has a quotation mark that does not close"),
        ("a.csv", "id,text\n1,\n", "holds no text"),
        ("a.csv", "", "holds no rows"),
        ("a.jsonl", '{"text": "a"}\n{"text": b}\n', "line 2 is not valid JSON"),
        ("a.jsonl", '{"text": "a"}\n{"text": "\\ud83d"}\n', "line 2 holds half of a character"),
        ("a.json", '[{"text": "\\u0000"}]', "item 1 holds a NUL"),
        ("a.json", '[{"text": ["a"]}]', "item 1 has a list or an object under 'text'"),
        ("a.txt", b"a\nb\0", "line 2 holds a NUL byte"),
        ("a.txt.gz", gzip.compress(b"abc", mtime=0)[:-6], "not a whole gzip file"),
        ("a.xlsx", docx(""), "is damaged"),
        ("a.docx", "text", "is damaged"),
        ("a.parquet", "text", "is damaged"),
        ("a.xml", "<TEI>\n<p></TEI>", "line 2"),
        ("a.xml", "<html/>", "not TEI"),
        ("a.pdf", "text", "of no known format"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_a_bad_file_is_named_with_its_fault(tmp_path: Path, name: str, content: str | bytes, message: str) -> None:
    with pytest.raises(UserError, match=message) as error:
        read(write(tmp_path / name, content))
    assert name in str(error.value)


@pytest.mark.parametrize(
    ("name", "message"), [("gone", "does not exist"), ("*.txt", "No file matches"), ("", "no file to read")]
)
def test_a_path_without_files(tmp_path: Path, name: str, message: str) -> None:
    with pytest.raises(UserError, match=message):
        read(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "content", "limit"),
    [
        ("a.txt", "x" * 101, "100 characters"),
        ("a.csv", "text\n" + "x" * 101, "100 characters"),
        ("a.json.gz", gzip.compress(b'["x"' + b', "x"' * 450 + b"]"), "2,000 bytes"),
        ("a.csv.gz", gzip.compress(b"x\n" * 500_000), "200 times its size"),
        ("a.docx", docx("<p/>" * 5000), "2,000 bytes"),
    ],
    ids=["text", "cell", "json", "gzip", "docx"],
)
def test_limits(tmp_path: Path, monkeypatch: pytest.MonkeyPatch, name: str, content: str | bytes, limit: str) -> None:
    monkeypatch.setattr(contents, "MAX_DOCUMENT_CHARACTERS", 100)
    monkeypatch.setattr(contents, "MAX_FILE_BYTES", 2000)
    monkeypatch.setattr(contents, "FREELY_UNPACKED_BYTES", 100_000)
    with pytest.raises(UserError, match=f"limit of {limit}"):
        read(write(tmp_path / name, content))


def test_table_libraries_are_not_imported_up_front() -> None:
    code = "import sys, taxoloom.corpus.reading; sys.exit(bool({'polars', 'openpyxl'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_terms(tmp_path: Path) -> None:
    path = str(write(tmp_path / "a.csv", "code,Name\n1,ally of\n2, \n3,ally of \n4,adopts\n"))
    assert read_terms(Ontology(path=path, column="name")) == ["adopts", "ally of"]
    with pytest.raises(UserError, match=r"columns are 'code', 'Name'\. Set .*column"):
        read_terms(Ontology(path=path))
    assert read_terms(Ontology(path=str(write(tmp_path / "a.json", '["b", "a"]')))) == ["a", "b"]
