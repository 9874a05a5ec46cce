import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import taxoloom
from taxoloom.api.inputs import corpus_from
from taxoloom.config.loading import load_config
from taxoloom.corpus.document import Document
from taxoloom.corpus.reading import read_corpus
from taxoloom.runs.folder import RunFolder
from tests.finished import DATA, REVIEWS, check_run

RECORDS = [{"id": "007", "body": "Slow", "stars": 2}, {"id": "8", "body": None, "stars": None}]


@pytest.mark.parametrize(
    "make",
    [
        list,
        iter,
        pl.DataFrame,
        pd.DataFrame,
        lambda rows: pd.DataFrame(rows).convert_dtypes(),
        lambda rows: pd.DataFrame(rows).set_index("id"),
    ],
)
def test_records_and_frames_give_the_same_documents(make):
    corpus = corpus_from(make(RECORDS), text="body")
    expected = [Document("007", "Slow", {"stars": "2"}), Document("8", "", {"stars": ""})]
    assert read_corpus(corpus) == read_corpus(corpus) == expected


@pytest.mark.parametrize("make", [list, tuple, np.array, pd.Series, pl.Series])
def test_bare_texts_are_numbered_by_position_even_past_blanks(make):
    documents = read_corpus(corpus_from(make(["slow", "", None, "dear"])))
    assert [(d.id, d.text) for d in documents] == [("1", "slow"), ("2", ""), ("3", ""), ("4", "dear")]


def test_dates_and_arrays_in_pandas_cells():
    frame = pd.DataFrame({"text": ["a", "b"], "day": pd.to_datetime(["2024-05-01", None]), 7: [0.5, np.nan]})
    frame["kind"] = [np.array(["x > y", "z"]), None]
    assert read_corpus(load_config({"corpus": {"data": frame, "labels": "kind"}}).corpus) == [
        Document("1", "a", {"day": "2024-05-01", "7": "0.5"}, (("x", "y"), ("z",))),
        Document("2", "b", {"day": "", "7": ""}),
    ]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (pl.Series([b"slow"]), "row 1 has bytes under 'text'"),
        ([], "The list holds no rows"),
        (["a", 5], "The list, item 2 is not an object"),
        ([str(DATA / "app-reviews.csv")], "names of files"),
        ([DATA / "gone.txt"], "names of files"),
        (pl.DataFrame(RECORDS), "columns are 'id', 'body', 'stars'"),
        (pl.DataFrame(RECORDS).lazy(), "must be a path, a list"),
        ({"text": ["a"]}, "must be a path, a list"),
    ],
)
def test_what_is_not_a_corpus(given, message):
    with pytest.raises(taxoloom.UserError, match=message):
        read_corpus(corpus_from(given))


def test_a_list_in_a_yaml_file_is_never_taken_for_texts(tmp_path):
    (tmp_path / "a.yaml").write_text("corpus: [may.csv, june.csv]")
    with pytest.raises(taxoloom.UserError, match="line 1: corpus"):
        load_config(tmp_path / "a.yaml")


def test_a_run_keeps_its_own_copy_outside_its_config(tmp_path):
    texts = dict(list(REVIEWS.items())[:40])
    frame = pd.DataFrame({"id": texts.keys(), "body": texts.values()})
    config = {"corpus": {"data": frame, "text": "body"}, "extract": "none", "enricher": False}
    assert taxoloom.estimate(config).documents == 40
    run = taxoloom.run(config, tmp_path / "run").path
    tree, _ = check_run(run, texts)
    with RunFolder(run) as folder:
        stored = json.dumps([folder.fact("config"), folder.fact("given")])
    assert not any(json.dumps(text) in stored for text in texts.values())

    taxoloom.resume(run, overrides={"budget.tokens": 1000})
    forked = taxoloom.resume(run, from_stage="inducer", out=tmp_path / "fork")
    assert check_run(forked.path, texts)[0] == tree

    with pytest.raises(taxoloom.UserError, match="give it again from Python"):
        taxoloom.resume(run, overrides={"corpus.text": "id"})
    with pytest.raises(taxoloom.UserError, match="has changed"):
        taxoloom.resume(run, overrides={"corpus": frame[:30]})
    fewer = taxoloom.resume(run, from_stage="inducer", out=tmp_path / "fewer", overrides={"corpus.data": frame[:30]})
    check_run(fewer.path, dict(list(texts.items())[:30]))
