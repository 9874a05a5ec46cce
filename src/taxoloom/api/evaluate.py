"""`evaluate`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from taxoloom.api.execution import check_ready
from taxoloom.api.inputs import read_documents, read_prompt
from taxoloom.config.loading import Overrides, load_config
from taxoloom.config.schema import Config
from taxoloom.errors import UserError
from taxoloom.evaluation.comparison import Comparison
from taxoloom.evaluation.judged import QUESTIONS
from taxoloom.evaluation.outline import Evidence, read_outline, read_outlines
from taxoloom.evaluation.ratings import Ratings
from taxoloom.evaluation.report import write_report
from taxoloom.evaluation.scores import Evaluation
from taxoloom.evaluation.sheet import write_sheet
from taxoloom.evaluation.workspace import calls_servers, open_workspace
from taxoloom.runs.naming import path_of_run
from taxoloom.runs.progress import Progress
from taxoloom.runs.telling import progress_from
from taxoloom.taxonomy.nested import Node

Place = str | PathLike[str]
Paths = Sequence[Place] | Place

_FROM_THE_FIRST_RUN = ("subject", "extract", "language")


def evaluate(
    trees: Paths,
    *,
    reference: Place | None = None,
    heldout: object = None,
    judge: str | Path | Mapping[str, object] | None = None,
    ask: Sequence[str] = (),
    out: str | Path | None = None,
    answers: Paths = (),
    embeddings: str | None = None,
    threshold: float | None = None,
    overrides: Overrides | None = None,
    report: str | Path | None = None,
    sheet: str | Path | None = None,
    seed: int = 0,
    ratings: Paths = (),
    progress: Progress | bool = True,
) -> Evaluation:
    """Score finished runs and taxonomy files side by side. No run is changed.

    `heldout` is a corpus: a path, a list or a DataFrame.
    """
    progress, paths = progress_from(progress), _paths(trees, path_of_run)
    if not paths:
        raise UserError("Name at least one run or taxonomy file.")
    if threshold is not None and not 0 < threshold < 1:
        raise UserError("--threshold is a cosine between 0 and 1.")
    if unknown := [name for name in ask if name not in QUESTIONS]:
        raise UserError(f"--ask takes {', '.join(QUESTIONS)}, not {unknown[0]!r}.")
    outlines = read_outlines(paths)
    standard = read_outline(_path(reference), _path(reference).name) if reference else None
    runs = [outline.evidence for outline in outlines if outline.evidence]
    # A config needs a corpus, but this one's is read only if it is held out.
    corpus = {"corpus.data": "." if heldout is None else heldout}
    chosen = {**corpus, **({"embeddings": embeddings} if embeddings else {}), **(overrides or {})}
    config = _like_the_run(load_config(judge or {}, chosen), runs)
    if (judge or ask or answers) and not config.models and (ask or answers or not calls_servers(config)):
        raise UserError("A judge is a model under `models` in the config that --judge names.")
    if calls_servers(config) and not out:
        raise UserError("Calls to a model are traced and resumed in a folder. Name one with --out DIR.")
    _check_outputs(paths, out, report, sheet)
    filled = Ratings(_paths(ratings), outlines)
    documents = read_documents(config, progress) if heldout is not None else []
    prompts = {role: text for run in runs[:1] for role, text in run.prompts.items() if role == "extractor"}
    prompts |= {role: read_prompt(Path(path)) for role, path in config.prompts.items()}
    check_ready(config)
    texts = [text for run in runs for text in run.texts] or [document.text for document in documents]
    texts = sorted(set(texts or [name for outline in outlines for name in outline.names]))
    with open_workspace(_path(out) if out else None, config, prompts, texts, _paths(answers), progress) as workspace:
        questions = (ask or list(QUESTIONS)) if config.models else []
        comparison = Comparison(workspace, outlines, standard, documents, threshold, questions, filled)
        evaluation = comparison.evaluate()
        if sheet:
            write_sheet(_path(sheet), outlines, comparison.vectors, seed)
    if report:
        write_report(evaluation, _path(report))
    return evaluation


def _like_the_run(config: Config, runs: Sequence[Evidence]) -> Config:
    """Held-out text is read as the first run read its corpus. A run's models and servers are never taken over."""
    if not runs:
        return config
    first = runs[0].config
    columns = {name: first["corpus"][name] for name in {"text", "encoding"} - config.corpus.model_fields_set}
    taken = {name: first[name] for name in _FROM_THE_FIRST_RUN if name not in config.model_fields_set}
    return config.model_copy(update={**taken, "corpus": config.corpus.model_copy(update={**columns, "labels": None})})


def _check_outputs(
    trees: Sequence[Path], out: str | Path | None, report: str | Path | None, sheet: str | Path | None
) -> None:
    """Before any paid call."""
    for output in (_path(given) for given in (out, report, sheet) if given):
        if tree := next((tree for tree in trees if output.resolve().is_relative_to(tree.resolve())), None):
            raise UserError(f"Writing {output} would change {tree}, which evaluating never does. Choose another place.")
    for file, suffix in ((_path(given), suffix) for given, suffix in ((report, ".html"), (sheet, ".xlsx")) if given):
        if file.suffix.lower() != suffix or file.is_dir():
            raise UserError(f"{file} must be a file whose name ends in {suffix}.")
        if not file.parent.is_dir() and not (out and file.parent.resolve() == _path(out).resolve()):
            raise UserError(f"There is no folder {file.parent} to write {file.name} in.")
    if sheet and _path(sheet).exists():
        raise UserError(f"{sheet} exists and may hold ratings, so it is never overwritten. Choose another name.")


def _path(given: Place) -> Path:
    return Path(given).expanduser()


def _paths(given: Paths, path: Callable[[Any], Path] = _path) -> list[Path]:
    if isinstance(given, Iterable) and not isinstance(given, str | Node):
        return [path(each) for each in given]
    return [path(given)]
