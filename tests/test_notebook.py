"""What a Python caller sees: progress, results as text, and errors."""

import subprocess
import sys
import tomllib

import polars as pl
import pytest
from typer.testing import CliRunner

import taxoloom
from taxoloom.cli.app import app
from taxoloom.config.loading import load_config
from taxoloom.taxonomy.nested import Node
from tests.finished import DATA

REVIEWS = pl.read_csv(DATA / "app-reviews.csv").head(40)
SETTINGS = {"extract": "none", "enricher.topics": 0}


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    return taxoloom.run(REVIEWS, tmp_path_factory.mktemp("done") / "run", overrides=SETTINGS)


def printed(*words):
    result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0
    return (result.stdout + result.stderr).removesuffix("\n")


class Notices(list, taxoloom.Progress):
    tell = list.append


class Interrupting(taxoloom.Progress):
    def began(self, *_):
        raise KeyboardInterrupt


def test_a_run_tells_of_repeated_rows_and_of_each_step(tmp_path, capsys):
    found = taxoloom.run(pl.concat([REVIEWS, REVIEWS.head(10)]), tmp_path / "run", overrides=SETTINGS)
    out, err = capsys.readouterr()
    notice, opening, *rest = err.splitlines()
    assert (out, opening) == ("", f"Working in {found.path}")
    assert "10" in notice and "id" in notice
    steps = [f"{step.stage}: {step.agent}" for step in taxoloom.status(found).checkpoints]
    assert [" ".join(line.split()[:2]) for line in rest if line.endswith(" nodes")] == steps


def test_progress_is_on_off_or_the_callers_own(capsys):
    repeated, own = pl.concat([REVIEWS, REVIEWS.head(10)]), Notices()
    taxoloom.estimate(repeated, overrides=SETTINGS, progress=False)
    taxoloom.estimate(repeated, overrides=SETTINGS, progress=own)
    assert capsys.readouterr() == ("", "") and len(own) == 1
    taxoloom.estimate(repeated, overrides=SETTINGS, progress=True)
    assert capsys.readouterr() == ("", f"{own[0]}\n")


def test_results_read_as_their_commands_print_them(done):
    tree, config = done.path / "taxonomy.json", DATA / "reviews.yaml"
    name, call = done.taxonomy.children[0].name, taxoloom.trace(done)[0]
    for found, words in [
        (taxoloom.status(done), ["status", done.path]),
        (taxoloom.trace(done), ["trace", done.path]),
        (taxoloom.trace(done, node=name), ["trace", done.path, "--node", name]),
        (taxoloom.trace(done, failed=True), ["trace", done.path, "--failed"]),
        (taxoloom.counts(done, "app"), ["counts", done.path, "--by", "app"]),
        (taxoloom.diff(done.taxonomy, done), ["diff", tree, done.path]),
        (taxoloom.estimate(config), ["estimate", config]),
        (taxoloom.evaluate(done), ["evaluate", done.path]),
        (taxoloom.show(done, depth=1), ["show", done.path, "--depth", 1]),
    ]:
        assert repr(found) == str(found) == printed(*words), words
    assert repr(call) == repr(taxoloom.trace(done, call.id))
    assert repr(call).startswith(f"call {call.id}: {call.stage}, {call.agent}")


def test_a_long_result_loses_its_middle_and_no_escape_code_gets_through():
    names = ["\x1b[2J" + "x" * 5000, *(f"node {number}" for number in range(999))]
    found = taxoloom.diff(Node(name="root"), Node(name="root", children=[Node(name=name) for name in names]))
    lines = repr(found).splitlines()
    assert len(found.added) == 1000 and len(lines) == 101
    assert (lines[0], lines[70]) == ("Added (1,000)", "… 902 more lines …")
    assert lines[1] == "  \\u001b[2J" + "x" * 489 + "…"
    assert lines[-1].startswith("The two have no common past")


def test_show_keeps_to_a_depth_and_changes_no_tree():
    tree = Node(name="a", children=[Node(name="b", count=3, children=[Node(name="c", count=3)])])
    assert str(taxoloom.show(tree, depth=1)) == "a (0)\n└─ b (3)"
    assert [node.name for node in tree.walk()] == ["a", "b", "c"]


def test_an_interrupt_says_how_to_go_on(done, tmp_path):
    with pytest.raises(KeyboardInterrupt) as stopped:
        taxoloom.run(REVIEWS, tmp_path / "run", overrides=SETTINGS, progress=Interrupting())
    hint = f"The work so far is saved. Go on with: taxoloom.resume({str(tmp_path / 'run')!r})"
    assert stopped.value.__notes__ == [hint]
    assert stopped.value._render_traceback_() == ["KeyboardInterrupt", hint]
    assert taxoloom.resume(tmp_path / "run").taxonomy == done.taxonomy


def test_a_notebook_shows_an_expected_error_as_its_message():
    assert taxoloom.UserError("No \x1b[2J.")._render_traceback_() == ["UserError: No \\u001b[2J."]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda done: taxoloom.frames(done.taxonomy), "a tree alone, which holds no mentions"),
        (lambda done: taxoloom.evaluate(done.taxonomy), "a tree alone"),
        (lambda done: taxoloom.counts(done, ["app", "rating"]), "one column"),
        (lambda done: taxoloom.show(done, depth="2"), "depth is '2'"),
        (lambda _: taxoloom.status(REVIEWS), "This is a DataFrame"),
        (lambda _: taxoloom.run(None), "A config is the path of a YAML file, or a dict"),
        (lambda _: taxoloom.run(REVIEWS, progress="yes"), "True, False or"),
        (lambda _: load_config({"corpus": "a.csv", "text": "body"}), "nearest valid one is corpus.text"),
        (lambda _: load_config({"corpus": "a.csv", "model": "big"}), "nearest valid one is models"),
    ],
)
def test_a_wrong_argument_gets_a_clear_error(done, call, message):
    with pytest.raises(taxoloom.UserError, match=message):
        call(done)


def test_the_version_is_the_projects():
    project = tomllib.loads((DATA.parent / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert taxoloom.__version__ == project["version"]


def test_only_the_warning_about_widgets_is_hidden():
    code = "import taxoloom, warnings; warnings.warn('IProgress not found. Please update'); warnings.warn('another')"
    said = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stderr
    assert "UserWarning: another" in said and "UserWarning: IProgress" not in said


def test_a_huge_tree_shows_only_its_top_in_a_notebook():
    family = [Node(name="leaf", definition="long " * 1000)] * 200
    page = Node(name="all", children=[Node(name="parent", children=family) for _ in range(60)])._repr_html_()
    assert page.count("<b>") == 501 and "… and 10 more" in page and len(page) < 200_000
