"""A new run that keeps an earlier one's work up to a stage, and its replies as a cache."""

from pathlib import Path

from taxoloom.api.changes import changed_inputs
from taxoloom.api.execution import Result, check_ready, execute
from taxoloom.config.loading import Overrides
from taxoloom.errors import UserError
from taxoloom.runs.folder import LEARNED_EMBEDDER, RunFolder, copy_database, creating, require_unused
from taxoloom.runs.history import PERSON, STAGES, stage_named
from taxoloom.runs.progress import Progress


def fork(
    source: Path, from_stage: str, out: Path, overrides: Overrides, progress: Progress, *, reread: bool = True
) -> Result:
    stage = stage_named(from_stage)
    if stage not in STAGES:
        raise UserError(
            f"A fork starts from one of: {', '.join(STAGES)}. To add other documents, update the run again."
        )
    require_unused(out)
    with RunFolder(source) as parent:
        earlier, steps = STAGES[: STAGES.index(stage)], parent.history.steps()
        kept = sum(step.stage in earlier for step in steps)
        if earlier and parent.fact("update"):
            raise UserError(
                f"{source} was updated, and its earlier stages never saw the new documents. "
                "Fork it --from inducer, which builds afresh on all of them."
            )
        if earlier and parent.fact("state") != "done" and parent.fact("stage", "inducer") in earlier:
            raise UserError(f"The run in {source} has not reached the {stage} stage. Resume it, or fork it earlier.")
        inputs = changed_inputs(parent, overrides, progress, fork_from=stage, reread=reread)
        inputs.check(progress)
        check_ready(inputs.config, inputs.documents)
        if left_behind := sum(step.agent == PERSON for step in steps[kept:]):
            progress.tell(
                f"The fork does not have the last {left_behind} of the edits that a person made in {source}, since it "
                f"does the {stage} stage again. To build on the edited tree, start a run with `seed: {source}`."
            )

        def fill(child: RunFolder) -> None:
            parent.db.backup(child.db)
            child.history.rewind(kept + 1)
            child.calls.inherit(kept + 1)
            if not kept:
                child.evidence.clear_findings()
            child.set_facts(first_stage=stage, stage=stage, state="running", message="", update=None)
            child.set_facts(review=None, approved=[], leads=None, edits_left_behind=left_behind)
            inputs.save(child)

        with creating(out, fill) as folder:
            # Vectors learned from one corpus mean nothing for another.
            is_outgrown = parent.fact("update") and parent.fact("embedder") == LEARNED_EMBEDDER
            if folder.fact("corpus") == parent.fact("corpus") and parent.vectors_file.exists() and not is_outgrown:
                copy_database(parent.vectors_file, folder.vectors_file)
            return execute(inputs.config, folder, progress)
