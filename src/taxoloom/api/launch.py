"""`run` and `resume`."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from taxoloom.api.changes import changed_inputs
from taxoloom.api.execution import Result, check_ready, execute
from taxoloom.api.fork import fork
from taxoloom.api.inputs import read_inputs
from taxoloom.api.review import approve, check_points_ahead
from taxoloom.config.loading import ConfigOrCorpus, Overrides, load_config
from taxoloom.errors import UserError
from taxoloom.llm.batch_files import read_answers
from taxoloom.llm.batch_queue import BatchQueue
from taxoloom.llm.endpoint import chat_endpoints
from taxoloom.runs.folder import RunFolder, creating, require_unused, writing
from taxoloom.runs.history import STAGES
from taxoloom.runs.naming import path_of_run
from taxoloom.runs.progress import Progress
from taxoloom.runs.telling import progress_from


def run(
    config: ConfigOrCorpus,
    out: str | Path | None = None,
    *,
    overrides: Overrides | None = None,
    progress: Progress | bool = True,
) -> Result:
    """Build a taxonomy in a new folder: `out`, or the first free one of `runs/NAME`, `runs/NAME-2` and so on.

    `config` is a YAML file or a dict. A list or a DataFrame stands for `{"corpus": it}`.
    """
    progress = progress_from(progress)
    settings = load_config(config, overrides)
    name = Path(config).stem if isinstance(config, str | PathLike) else "run"
    path = Path(out).expanduser() if out else _free_folder(name)
    require_unused(path)
    inputs = read_inputs(settings, progress)
    check_ready(inputs.config, inputs.documents)
    inputs.check(progress)
    with creating(path, inputs.save) as folder:
        return execute(settings, folder, progress)


def resume(
    run: str | PathLike[str],
    *,
    overrides: Overrides | None = None,
    answers: Sequence[str | Path] | str | Path = (),
    from_stage: str | None = None,
    out: str | Path | None = None,
    reread: bool = True,
    progress: Progress | bool = True,
) -> Result:
    """Go on with a run, approving the review that waits. With `from_stage` and `out`, fork it and leave it as it is.

    Without `reread`, the run's own copies of its input files stand.
    """
    progress, overrides = progress_from(progress), overrides or {}
    files = [answers] if isinstance(answers, str | Path) else answers
    if bool(from_stage) != bool(out):
        raise UserError("A fork takes both --from STAGE and --out NEW_DIR.")
    if from_stage and files:
        raise UserError("Hand the answers to the run that asked for them, before you fork it.")
    if from_stage and out:
        return fork(path_of_run(run), from_stage, Path(out).expanduser(), overrides, progress, reread=reread)
    with writing(path_of_run(run)) as folder:
        inputs = changed_inputs(folder, overrides, progress, fork_from=None, reread=reread)
        if folder.fact("state") == "done":
            progress.tell("This run is done. To change it, fork it with --from STAGE --out NEW_DIR.")
            return execute(inputs.config, folder, progress)
        check_ready(inputs.config, inputs.documents)
        check_points_ahead(folder, inputs.config)
        approve(folder, progress)
        for file in files:
            progress.tell(read_answers(folder, Path(file), chat_endpoints(inputs.config)))
        if overrides:
            _choose_the_way_again(folder)
            inputs.save(folder)
            BatchQueue(folder.db).drop_unsent()
        return execute(inputs.config, folder, progress)


def _choose_the_way_again(folder: RunFolder) -> None:
    """Stopped in a stage's first step, a checkpoint has already chosen that step, under the old settings."""
    begun = folder.history.stages_begun()
    if folder.fact("stage") not in begun and not folder.fact("update"):
        folder.set_facts(first_stage=STAGES[len(begun)], stage=STAGES[len(begun)])
        for file in sorted(folder.path.glob(f"{folder.checkpoints_file.name}*")):
            file.unlink()
        if not begun:
            folder.evidence.clear_findings()


def _free_folder(name: str) -> Path:
    path, number = Path("runs", name), 1
    while path.exists():
        number += 1
        path = Path("runs", f"{name}-{number}")
    return path
