import json
import shutil
from pathlib import Path

import jsonschema
import polars as pl
import pytest
import yaml
from typer.testing import CliRunner

import taxoloom
from taxoloom import init
from taxoloom.cli.app import app
from taxoloom.config.json_schema import config_schema
from taxoloom.config.loading import load_config
from taxoloom.corpus import survey
from taxoloom.corpus.reading import read_corpus
from tests.finished import DATA, REVIEWS, check_run

TEXTS = list(REVIEWS.values())[:40]
SCHEMA = jsonschema.Draft202012Validator(config_schema())


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def config_for(columns, name="a.csv", **options):
    pl.DataFrame(columns).write_csv(name)
    return load_config(init(name, **options))


def test_the_command_writes_a_config_that_runs_and_says_what_is_next():
    ids = [f"{n:03}" for n in range(40)]
    links = [f"https://example.org/reviews/of/the/app/{n}?from=" + "x" * 99 for n in ids]
    columns = {"Ticket ID": ids, "link": links, "kind": ["one of our many apps for your phone"] * 40, "said": TEXTS}
    pl.DataFrame(columns).write_csv("my tickets.csv", separator=";")
    result = CliRunner().invoke(app, ["init", "my tickets.csv"])
    assert (result.exit_code, result.stdout) == (0, "taxoloom.yaml\n")
    assert "40 documents" in result.stderr and "taxoloom run taxoloom.yaml" in result.stderr
    written = Path("taxoloom.yaml").read_text(encoding="utf-8")
    assert yaml.safe_load(written) == {
        "corpus": {"path": "my tickets.csv", "text": "said", "id": "Ticket ID"},
        "extract": "none",
    }
    schema = Path(written.splitlines()[0].removeprefix("# yaml-language-server: $schema="))
    assert json.loads(schema.read_text(encoding="utf-8")) == config_schema()
    run = taxoloom.run("taxoloom.yaml", "run", overrides={"enricher.topics": 0})
    check_run(run.path, dict(zip(ids, TEXTS, strict=True)), whole_documents=True)


def test_the_commented_settings_are_valid_once_uncommented():
    written = init(DATA / "app-reviews.csv").read_text(encoding="utf-8")
    for key in ("subject", "domains", "models", "  main"):
        written = written.replace(f"# {key}:", f"{key}:")
    config = load_config(yaml.safe_load(written))
    assert (len(config.domains), list(config.models)) == (3, ["main"])


def test_its_own_files_do_not_join_a_corpus_in_the_same_folder():
    shutil.copytree(DATA / "chronicle", ".", dirs_exist_ok=True)
    config = load_config(init("."))
    assert config.extract == "events"
    assert [document.id for document in read_corpus(config.corpus)] == [f"0{n}.txt" for n in range(1, 9)]


@pytest.mark.parametrize(
    ("text", "extract"),
    [
        ("The king rode to the north, and there he died. " * 100, "events"),
        ("The king rode to the north, and there he died.", "none"),
        ("帝崩於長安。", "events"),
        ("这个软件很慢，我的照片没了。", "none"),
        ("Der König ist nicht da, und der Hof ist leer. " * 100, "spans"),
    ],
    ids=["chapter", "note", "classical", "review", "foreign"],
)
def test_what_to_extract(text, extract):
    assert config_for({"text": [text]}).extract == extract


@pytest.mark.parametrize("name", ["no", "007", "a: b #c", '"q" {x}', "two\nlines", "正文\u2028\x85b"])
def test_names_stay_text(name):
    config = config_for({name: TEXTS, f"{name}\n: 2": [text[:-15] for text in TEXTS]}, "~null #1.csv")
    assert (config.corpus.text, Path(config.corpus.path).name) == (name, "~null #1.csv")
    assert [document.text for document in read_corpus(config.corpus)] == TEXTS


def test_an_ambiguous_column_is_said_to_be_so():
    pl.DataFrame({"liked": TEXTS[:20], "disliked": TEXTS[20:]}).write_csv("a.csv")
    assert "text column is ambiguous" in CliRunner().invoke(app, ["init", "a.csv"]).stderr
    assert "# A guess" in Path("taxoloom.yaml").read_text(encoding="utf-8")
    assert "ambiguous" not in CliRunner().invoke(app, ["init", "a.csv", "--text", "liked", "--out", "b.yaml"]).stderr
    assert load_config("b.yaml").corpus.text == "liked"


def test_a_longer_reply_is_not_the_text():
    assert config_for({"replyContent": [text * 3 for text in TEXTS], "content": TEXTS}).corpus.text == "content"


def test_an_id_column_that_would_stop_the_run_is_set_aside():
    config = config_for({"id": [n % 7 for n in range(40)], "text": TEXTS})
    assert (config.corpus.id, len(read_corpus(config.corpus))) == (False, 40)


def test_only_a_sample_is_read_and_an_id_is_not_trusted_beyond_it(monkeypatch):
    monkeypatch.setattr(survey, "_SAMPLED_ROWS", 10)
    Path("a.csv").write_text("user_id,body\n" + "".join(f"{n},slow app {n}\n" for n in range(20)) + '1,"unclosed')
    written = init("a.csv").read_text(encoding="utf-8")
    assert "A sample has 10 documents" in written and '# id: "user_id"' in written


def test_an_encoding_is_asked_for_then_kept():
    Path("a.txt").write_bytes("帝崩於長安。".encode("big5"))
    with pytest.raises(taxoloom.UserError, match="`--encoding`"):
        init("a.txt")
    assert list(Path().iterdir()) == [Path("a.txt")]
    assert read_corpus(load_config(init("a.txt", "new/a.yaml", encoding="big5")).corpus)[0].text == "帝崩於長安。"


def test_nothing_is_overwritten():
    for name in ("taxoloom.yaml", ".taxoloom.schema.json"):
        Path(name).write_text("mine")
    with pytest.raises(taxoloom.UserError, match="never overwritten"):
        init(DATA / "chronicle")
    init(DATA / "chronicle", "other.yaml")
    assert Path("taxoloom.yaml").read_text() == Path(".taxoloom.schema.json").read_text() == "mine"


def test_a_table_without_words_is_refused():
    with pytest.raises(taxoloom.UserError, match="no column that holds words"):
        config_for({"a": [1, 2], "b": ["2024-05-01", "r-17"]})


@pytest.mark.parametrize("path", sorted(DATA.glob("*.yaml")), ids=lambda path: path.name)
def test_the_examples_meet_the_schema(path):
    SCHEMA.validate(yaml.safe_load(path.read_text(encoding="utf-8")))


@pytest.mark.parametrize(
    ("settings", "is_valid"),
    [
        ("corpus: {path: a.csv, text: 2024, id: false}", True),
        ("subject:\nexpander:\ndomains:", True),
        ("domains: [War, {name: 1066, examples: [raid]}]", True),
        ("expander: false\nenricher: true\nfilter: true", True),
        ("enricher: {ontologies: a.csv}", True),
        ("enricher: {ontologies: {path: a.csv}}", True),
        ("enricher: {ontologies: [a.csv, {path: b.csv, column: name}]}", True),
        ("agents: {merger: m, extractor: [m]}", True),
        ("filter: {rules: [ads], examples: {keep: a, drop: [b]}, context: app}", True),
        ("filter: {rules: ads, examples: }", True),
        ("embeddings: {model: e}\ncache: false", True),
        ("corpus: {text: body}", False),
        ("corpus: [a.csv]", False),
        ("corpus:", False),
        ("extarct: none", False),
        ("extract: all", False),
        ("agents: {mergre: m}", False),
        ("agents: {merger: []}", False),
        ("expander: {layers: 99}", False),
        ("shape: false", False),
        ("domains: [{description: a}]", False),
    ],
)
def test_the_schema_and_the_loader_agree(settings, is_valid):
    given = {"corpus": "a.csv", "subject": "s", "models": {"m": {"model": "m"}}, **yaml.safe_load(settings)}
    Path("a.yaml").write_text(yaml.safe_dump(given))
    assert SCHEMA.is_valid(given) == is_valid
    if is_valid:
        load_config("a.yaml")
    else:
        with pytest.raises(taxoloom.UserError):
            load_config("a.yaml")


def test_every_key_of_the_schema_is_described():
    schema = config_schema()
    SCHEMA.check_schema(schema)
    sections = [schema, *(section for section in schema["$defs"].values() if "properties" in section)]
    assert [
        key for section in sections for key, place in section["properties"].items() if "description" not in place
    ] == []
