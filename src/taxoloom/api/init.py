"""`init`: a short config that fits a corpus and runs as it is."""

import os
from contextlib import suppress
from pathlib import Path

import yaml

from taxoloom.api.inputs import corpus_from
from taxoloom.config.inputs import IN_MEMORY
from taxoloom.config.json_schema import schema_text
from taxoloom.corpus.survey import THIN_CORPUS, Survey, survey
from taxoloom.errors import UserError
from taxoloom.runs.progress import Progress
from taxoloom.runs.telling import progress_from

DEFAULT_NAME = "taxoloom.yaml"
# Hidden, so that it is not read as part of a corpus in the same folder.
SCHEMA_NAME = ".taxoloom.schema.json"

_LANGUAGES = {
    "english": "English",
    "classical_chinese": "Classical Chinese",
    "modern_chinese": "modern Chinese",
    "other": "neither English nor Chinese",
}

# A subject and domains. A local run compares these with the texts, so they are in the texts' language.
_EXAMPLES = {
    "classical_chinese": ("史事", "{name: 軍事, examples: [伐, 攻, 圍]}, {name: 禮儀, examples: [祭, 祀, 葬]}"),
    "modern_chinese": ("用户反馈", "{name: 费用, examples: [重复扣款, 退款]}, {name: 账号, examples: [无法登录]}"),
    "english_events": ("events in a dynastic history", "War, Ritual, Trade"),
    "other": ("what customers ask for", "Billing, Delivery, Accounts"),
}

_TEMPLATE = """\
# yaml-language-server: $schema=./{schema}
# {summary}

{corpus}

# What is organised: events (for chronicles and news), none (each document whole), or spans (each point that one makes).
extract: {extract}

# Say what this is a taxonomy of. It names the root, and tells a model what to look for.
# subject: {subject}

# Give the top level, if you know it.
# domains: [{domains}]

# With no model the run is local and free. A model gives better names and definitions; it is sent your texts.
# models:
#   main: {{provider: openai, model: YOUR-MODEL}}   # reads OPENAI_API_KEY; or provider: ollama, with no key
"""


def init(
    corpus: object,
    out: str | Path | None = None,
    *,
    text: str | None = None,
    id: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    progress: Progress | bool = True,
) -> Path:
    """Look at a sample of a corpus, and write a config for it to `out`, which must not exist. Returns its path."""
    progress, path = progress_from(progress), Path(os.path.expanduser(out or DEFAULT_NAME))  # noqa: PTH111
    given = corpus_from(corpus, text=text, id=id, sheet=sheet, encoding=encoding)
    if given.path == IN_MEMORY:
        config = _config_in_python(survey(given, progress.tell))
        raise UserError(f"A config file cannot hold a list or a DataFrame. Call taxoloom.run({config}).")
    if path.exists():
        raise UserError(f"{path} already exists, and is never overwritten. Name a new file with --out.")
    found = survey(given, progress.tell)
    _write_new(path, _config(found, path.parent))
    with suppress(FileExistsError), path.with_name(SCHEMA_NAME).open("x", encoding="utf-8") as file:
        file.write(schema_text())
    progress.tell(_summary(found))
    if found.is_thin:
        progress.tell(THIN_CORPUS)
    if found.other_texts:
        progress.tell(f"The text column is ambiguous: {_doubt(found)} Check `text` in {path}.")
    if found.unchecked_id:
        progress.tell(
            f"The rows are numbered. If {_quoted(found.unchecked_id)} holds their ids, uncomment `id` in {path}."
        )
    return path


def _config_in_python(found: Survey) -> str:
    columns = "".join(
        f", {key!r}: {name!r}" for key in ("text", "id") if (name := getattr(found.corpus, key)) is not None
    )
    corpus = f"{{'data': data{columns}}}" if columns else "data"
    return f"{{'corpus': {corpus}, 'extract': {found.extract!r}}}"


def _config(found: Survey, folder: Path) -> str:
    usual = "english_events" if found.extract == "events" else "other"
    subject, domains = _EXAMPLES.get(found.language, _EXAMPLES[usual])
    return _TEMPLATE.format(
        schema=SCHEMA_NAME,
        summary=_summary(found),
        corpus="\n".join(_corpus_lines(found, folder)),
        extract=found.extract,
        subject=subject,
        domains=domains,
    )


def _corpus_lines(found: Survey, folder: Path) -> list[str]:
    corpus, path = found.corpus, Path(found.corpus.path)
    # Relative where the two can be moved together.
    base = next((base for base in (Path.cwd() / folder, folder.resolve()) if path.is_relative_to(base)), None)
    shown = (path.relative_to(base) if base else path).as_posix()
    shown = _quoted(f"./{shown}" if shown.startswith(("~", " ")) else shown)
    keys = []
    if corpus.text:
        keys.append(f"  text: {_quoted(corpus.text)}" + (f"   # A guess: {_doubt(found)}" if found.other_texts else ""))
    if corpus.id is False:
        keys.append("  id: false   # The rows are numbered, and the column `id` is not used for that.")
    elif corpus.id:
        keys.append(f"  id: {_quoted(corpus.id)}")
    if found.unchecked_id:
        keys.append(f"  # id: {_quoted(found.unchecked_id)}   # In place of row numbers, if no two rows share one.")
    if corpus.sheet:
        keys.append(f"  sheet: {_quoted(corpus.sheet)}")
    if corpus.encoding != "utf-8":
        keys.append(f"  encoding: {_quoted(corpus.encoding)}")
    return ["corpus:", f"  path: {shown}", *keys] if keys else [f"corpus: {shown}"]


def _summary(found: Survey) -> str:
    counted = f"{found.documents:,} document{'s' * (found.documents > 1)}"
    return (
        f"{'The corpus has' if found.is_whole else 'A sample has'} {counted}, "
        f"typically of {found.typical_length:,} characters, in {_LANGUAGES[found.language]}."
    )


def _doubt(found: Survey) -> str:
    others = " or ".join(map(_quoted, found.other_texts[:5]))
    return f"{_quoted(found.corpus.text or '')} is the likeliest, but it could be {others}."


def _quoted(text: str) -> str:
    """On one line and in double quotes, a name such as `no`, `007` or `a: b` stays text, in a comment too."""
    return yaml.safe_dump(text, default_style='"', allow_unicode=True, width=float("inf")).strip()


def _write_new(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}. Name another file with --out.") from None
