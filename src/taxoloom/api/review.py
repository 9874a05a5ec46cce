"""A review from the user's side: which points a config can have, the pause at one, and its approval."""

from typing import Any

from taxoloom.config.schema import Config
from taxoloom.errors import RunPaused, UserError
from taxoloom.runs.folder import RunFolder
from taxoloom.runs.history import STAGES
from taxoloom.runs.outline import offer_outline, outline_file, take_outline
from taxoloom.runs.progress import Progress
from taxoloom.runs.revision import Revision, is_sorting_types
from taxoloom.runs.topics import offer_topics, read_topics, topics_file
from taxoloom.taxonomy.edits import Pin
from taxoloom.taxonomy.tree import ROOT

_STAGE_OF = {"domains": "inducer", "topics": "enricher"}


def check_review_points(config: Config) -> None:
    for point in config.review:
        stage, why = _STAGE_OF.get(point, point), None
        if point == "domains" and config.method != "chisagent":
            why = f"only chisagent stops at its domains. With {config.method}, review `inducer`"
        elif not config.runs_stage(stage):
            why = (
                f"{config.method} has no {stage} stage. Review `inducer`"
                if config.is_baseline
                else f"the {stage} stage is off. Set `{stage}: true`, or leave `{point}` out"
            )
        elif point == "topics" and not (config.enricher.topics or config.enricher.ontologies):
            why = "the enricher has neither `topics` nor `ontologies`"
        if why:
            raise UserError(f"review: the run would never pause at `{point}`, since {why}.")


def check_points_ahead(folder: RunFolder, config: Config) -> None:
    """For the points that a resume adds."""
    taken = {(step.stage, step.agent) for step in folder.history.steps()}
    passed = set[str](STAGES if folder.fact("update") else STAGES[: STAGES.index(folder.fact("stage", "inducer"))])
    passed |= {"topics"} if ("enricher", "collector") in taken else set()
    passed |= {"domains"} if ("inducer", "classifier") in taken and (config.domains or config.seed) else set()
    for point in set(config.review) - set(folder.fact("config").get("review", [])):
        if (stage := _STAGE_OF.get(point, point)) in passed or point in passed:
            fork = f"taxoloom resume {folder.path} --from {stage} --out NEW_DIR --set ..."
            raise UserError(f"review: the run is past `{point}`. Fork it from there: {fork}")


def pause(folder: RunFolder, waiting: dict[str, Any]) -> RunPaused:
    point = waiting["point"]
    folder.set_facts(review=point)
    if point == "topics":
        offer_topics(folder, waiting["leads"])
        what = f"the enricher's topics and terms ({len(waiting['leads']):,}). Strike out or reword lines of"
        return RunPaused(f"Paused for your review of {what} {topics_file(folder)}")
    offer_outline(folder)
    if is_sorting_types(folder):
        what = "the domains, and of the types sorted into each"
    elif point == "domains":
        what = "the domains that were induced. The top level that you approve is pinned"
    else:
        what = f"the tree after the {point}"
    return RunPaused(f"Paused for your review of {what}.\nChange what you like in {outline_file(folder)}")


def approve(folder: RunFolder, progress: Progress) -> None:
    """Takes in the person's files. A fault in one leaves the run waiting as it was."""
    point = folder.fact("review")
    # Killed before it could say that it had paused, the run pauses again.
    if not point or folder.fact("state") != "paused":
        return
    revision, asked = Revision(folder), dict[str, object]()
    leads, struck = read_topics(folder) if point == "topics" else (None, {})
    if outline_file(folder).exists():
        asked |= take_outline(revision, outline_file(folder))
    if point == "domains" and not is_sorting_types(folder):
        domains = revision.tree[ROOT].children
        # The history knows an approval by its edits, so there are some even if all is pinned already.
        for domain in [domain for domain in domains if not revision.tree[domain].pinned] or domains:
            revision.apply(Pin(node=domain))
    if revision.settle() or struck:
        for summary in revision.save({"review": point, **asked, **struck}):
            progress.tell(f"You {summary}")
    if struck:
        progress.tell("You struck out {:,} topics and terms, and wrote in {:,}.".format(*map(len, struck.values())))
    outline_file(folder).unlink(missing_ok=True)
    folder.set_facts(review=None, approved=[*folder.fact("approved", []), point], leads=leads, state="running")
    topics_file(folder).unlink(missing_ok=True)
