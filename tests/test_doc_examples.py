"""Each page's examples run in order, in a folder that holds `data/` and the runs of its two small configs.

A block whose first line is `# NAME.ext` is saved as that file. After `<!-- not run: REASON -->`, a block's commands are
only checked to exist, as are those in running text.
"""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import typer
import yaml
from typer.testing import CliRunner

import taxoloom
from taxoloom.cli.app import app
from taxoloom.config.loading import load_config
from tests.finished import DATA

PAGES = {
    page.name: page.read_text(encoding="utf-8") for page in [DATA.parent / "README.md", *DATA.parent.glob("docs/*.md")]
}
BLOCK = re.compile(r"(<!-- not run: .+ -->\n)?```(\w*)\n((?s:.*?))```")
COMMAND = re.compile(r"^taxoloom .+", re.MULTILINE)
MODELS = {name: {"model": "NAME"} for name in ("main", "fast", "strong")}


@pytest.fixture(scope="module")
def readers_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reader")
    taxoloom.examples(folder / "data")
    for name in ("reviews", "chronicle"):
        taxoloom.run(folder / "data" / f"{name}.yaml", folder / "runs" / name)
    return folder


@pytest.mark.parametrize("page", sorted(name for name, text in PAGES.items() if re.search("```(sh|python|yaml)", text)))
def test_a_pages_examples_run(page, readers_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(readers_folder, tmp_path / "reader"))
    names = {}
    for not_run, language, code in BLOCK.findall(PAGES[page]):
        if named := re.match(r"# ([\w./-]+\.\w+)\b.*\n", code):
            Path(named[1]).write_text(code[named.end() :], encoding="utf-8")
        elif language == "yaml":
            load_config({"corpus": "texts", "subject": "a subject", "models": MODELS} | yaml.safe_load(code))
        elif language == "python":
            program = compile(code, page, "exec")
            if not not_run:
                exec(program, names)
        elif language == "sh" and not not_run:
            for line in COMMAND.findall(code):
                run_command(line)


def run_command(line):
    result = CliRunner().invoke(app, shlex.split(line, comments=True)[1:])
    status = getattr(result.exception, "exit_status", result.exit_code)
    assert status == (3 if "pauses" in line else 0), f"{line}\n{result.exception!r}\n{result.output}"


@pytest.mark.parametrize("page", sorted(name for name, text in PAGES.items() if "taxoloom " in text))
def test_the_commands_that_a_page_names_exist(page):
    commands = typer.main.get_command(app).commands
    for name, rest in re.findall(r"(?:^|`|bin/)taxoloom ([a-z]+)([^`#\n]*)", PAGES[page], re.MULTILINE):
        known = {
            option for parameter in commands[name].params for option in (*parameter.opts, *parameter.secondary_opts)
        }
        assert set(re.findall(r"--[a-z-]+", rest)) <= {*known, "--help"}, f"taxoloom {name}{rest}"
