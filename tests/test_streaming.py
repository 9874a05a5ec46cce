import gzip
import json
import tracemalloc
from itertools import islice

import polars as pl
import pytest

from taxoloom.api.inputs import corpus_from
from taxoloom.config.inputs import Corpus, Ontology
from taxoloom.corpus import contents, ontologies, parquet, reading
from taxoloom.corpus.document import Document
from taxoloom.corpus.ontologies import read_terms
from taxoloom.corpus.reading import read_corpus, stream_corpus
from taxoloom.errors import UserError
from tests.test_reading import read, texts, write

WRITERS = {"csv": "write_csv", "jsonl": "write_ndjson", "parquet": "write_parquet", "json": "write_json"}


@pytest.fixture
def tiny_chunks(monkeypatch):
    """Every boundary between reads then falls somewhere awkward."""
    monkeypatch.setattr(contents, "_CHUNK_BYTES", 37)
    monkeypatch.setattr(parquet, "_CELLS_AT_ONCE", 20)


@pytest.mark.parametrize("suffix", WRITERS)
def test_the_stream_gives_every_row_in_order(tmp_path, tiny_chunks, suffix):
    given = [f'帝崩 "{n}",\r\n' + "é" * n for n in range(60)]
    path = tmp_path / f"a [1].{suffix}"
    getattr(pl.DataFrame({"text": given, "n": range(60)}), WRITERS[suffix])(path)
    expected = [Document(str(n + 1), text, {"n": str(n)}) for n, text in enumerate(given)]
    assert list(stream_corpus(corpus_from(path))) == read_corpus(corpus_from(path)) == expected


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gb18030"])
def test_line_numbers_hold_across_reads(tmp_path, tiny_chunks, line_end, encoding):
    lines = ["id,text", *(f"{n},{'崩' * n}" for n in range(1, 50)), "7,other"]
    with pytest.raises(UserError, match=r"line 8 and at .*line 51\."):
        read(write(tmp_path / "a.csv", line_end.join(lines).encode(encoding)), encoding=encoding)


def test_a_bad_byte_far_down_is_found_before_any_document_is_given(tmp_path, tiny_chunks):
    path = write(tmp_path / "a.csv", b"text\n" + b"fine\n" * 100 + b"caf\xe9 noir\n")
    with pytest.raises(UserError, match=r"line 102 is not valid utf-8.*`--encoding`"):
        next(stream_corpus(corpus_from(path)))


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl.gz", "folder"])
def test_memory_stays_far_below_the_corpus(tmp_path, monkeypatch, name):
    monkeypatch.setattr(contents, "_CHUNK_BYTES", 10_000)
    rows = [{"id": f"r{n}", "text": f"{n} " * 5000} for n in range(100, 300)]
    pl.DataFrame(rows).write_csv(tmp_path / "a.csv")
    write(tmp_path / "a.jsonl.gz", gzip.compress("\n".join(map(json.dumps, rows)).encode()))
    for row in rows:
        write(tmp_path / "folder" / f"{row['id']}.txt", row["text"])
    tracemalloc.start()
    size = sum(len(document.text) for document in stream_corpus(corpus_from(tmp_path / name)))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert size == 4_000_000 > 4 * peak


def test_the_labels_of_a_later_repeat_reach_the_first_row(tmp_path):
    path = write(tmp_path / "a.csv", "id,text,kind\n1,a,x\n2,b,y\n1,a,z\n")
    (first,) = islice(stream_corpus(Corpus(path=str(path), labels="kind")), 1)
    assert first == Document("1", "a", {}, (("x",), ("z",)))


def test_files_that_each_count_from_one_can_be_numbered_instead(tmp_path):
    write(tmp_path / "may.csv", "id,text,app\n1,slow, Maps \n")
    write(tmp_path / "june.csv", "id,text,app\n1,dear,Maps\n")
    with pytest.raises(UserError, match="`--id` to another column, or to false"):
        read_corpus(corpus_from(tmp_path))
    documents = read_corpus(corpus_from(tmp_path, id="false"))
    assert [(document.id, document.id_from) for document in documents] == [("june.csv:1", "row"), ("may.csv:1", "row")]
    assert documents[1].metadata == {"id": "1", "app": "Maps"}


def test_json_lines_may_gain_a_column_late_and_name_a_cut_line(tmp_path):
    assert texts(write(tmp_path / "a.jsonl", '{"n": 1}\n{"n": 2}\n{"text": "late"}\n'))["3"] == "late"
    with pytest.raises(UserError, match="line 3 is not valid JSON"):
        read(write(tmp_path / "a.jsonl", '"a"\n"b"\n{"text": "c",\n"d"\n'))


def test_a_wrong_encoding_that_decodes_is_shown(tmp_path):
    path = write(tmp_path / "a.txt", "The café shut.")
    assert 'Read as cp1252, the text has "The cafÃ© shut."' in read(path, encoding="cp1252")[1]
    with pytest.raises(UserError, match="no known encoding"):
        read(path, encoding="hex")


@pytest.mark.parametrize(("limit", "value"), [("MAX_DOCUMENTS", 3), ("MAX_CORPUS_BYTES", 20)])
def test_a_run_has_limits_that_a_stream_has_not(tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(reading, limit, value)
    write(tmp_path / "a.csv", "text\none\ntwo\n")
    assert len(read_corpus(corpus_from(tmp_path))) == 2
    write(tmp_path / "b.csv.gz", gzip.compress(b"text\nsix\nten\n"))
    with pytest.raises(UserError, match=f"limit of {value} .* a run"):
        read_corpus(corpus_from(tmp_path))
    assert len(list(stream_corpus(corpus_from(tmp_path)))) == 4


def test_a_line_without_an_end_is_refused(tmp_path, tiny_chunks, monkeypatch):
    monkeypatch.setattr(contents, "MAX_FILE_BYTES", 500)
    assert len(texts(write(tmp_path / "a.csv", "text\n" + "short\n" * 200))) == 200
    with pytest.raises(UserError, match="a line over the limit of 500 bytes"):
        read(write(tmp_path / "a.csv", "text\n" + "x" * 600))


@pytest.mark.parametrize(
    ("limit", "value"), [("MAX_ONTOLOGY_BYTES", 10), ("MAX_ONTOLOGY_ROWS", 2), ("MAX_TERM_CHARACTERS", 5)]
)
def test_limits_of_an_ontology(tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(ontologies, limit, value)
    with pytest.raises(UserError, match=f"limit of {value} "):
        read_terms(Ontology(path=str(write(tmp_path / "a.csv", "name\nally\nheir\nadopts\n"))))
