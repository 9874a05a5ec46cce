"""Makes Tables 1 and 2 of the CHisAgent paper with the models of one config. Repeat the command to go on.

python -m benchmarks.paper_tables CONFIG.yaml --reference FILE --heldout CORPUS --out DIR
"""

import argparse
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import taxoloom
from taxoloom.config.loading import load_config
from taxoloom.config.schema import Config
from taxoloom.evaluation.metrics import METRICS
from taxoloom.evaluation.outline import read_outline
from taxoloom.evaluation.scores import Evaluation, Scores
from taxoloom.runs.folder import holds_run
from taxoloom.terminal import put, say

_COLUMNS = ("path_granularity", "csc", "coverage_rate", "node_recall", "judged_recall", "novelty", "significance")
_SHAPE = ("nodes", "max_depth", "mean_depth", "branching")
_AGAINST_REFERENCE = ("node_recall", "judged_recall", "novelty", "significance")
_SETTINGS = {"prompt_domains": "Domains", "prompt_corpus": "Corpus", "prompt_corpus_domains": "Corpus + Domains"}
_WHOLE = "chisagent"


class Fork(NamedTuple):
    label: str
    stage: str
    overrides: Mapping[str, object]


_ABLATIONS = {
    "inducer": Fork("Inducer", "expander", {"expander": False, "enricher": False}),
    "inducer-expander": Fork("Inducer + Expander", "enricher", {"enricher": False}),
}


def main(words: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", type=Path)
    parser.add_argument("--reference", type=Path, required=True, help="the human taxonomy")
    parser.add_argument("--heldout", required=True, help="text that is not in the config's corpus")
    parser.add_argument("--out", type=Path, required=True, help="the folder for all runs and the tables")
    parser.add_argument("--judge", type=Path, help="another config for the judge; by default CONFIG's first model")
    parser.add_argument("--threshold", type=float, help="the paper's is 0.6, with text-embedding-3-small")
    parser.add_argument("--answers", type=Path, action="append", default=[], help="a batch's output")
    try:
        put(_tables(parser.parse_args(words)))
    except taxoloom.TaxoloomError as error:
        say(str(error))
        return error.exit_status
    return 0


def _tables(given: argparse.Namespace) -> str:
    config = load_config(given.config)
    if not (config.models and config.domains and config.method == _WHOLE):
        raise taxoloom.UserError("The tables need a chisagent config with `models` and `domains`.")
    if not (config.expander.enabled and config.enricher.enabled):
        raise taxoloom.UserError("Table 2 needs a config with the expander and the enricher on.")
    # A slip in these should show before anything is paid for.
    read_outline(given.reference, "")
    if given.judge:
        load_config(given.judge, {"corpus": given.heldout})
    whole, baselines = given.out / _WHOLE, _baselines(config)
    _finish({whole: partial(taxoloom.run, given.config, whole)}, given.answers)
    forks = {
        given.out / name: partial(
            taxoloom.resume, whole, from_stage=fork.stage, out=given.out / name, overrides=fork.overrides
        )
        for name, fork in (baselines | _ABLATIONS).items()
    }
    _finish(forks, given.answers)
    evaluation = taxoloom.evaluate(
        [*forks, whole, given.reference],
        reference=given.reference,
        heldout=given.heldout,
        judge=given.judge or given.config,
        ask=["path", "counterpart"],
        out=given.out / "evaluation",
        answers=given.answers,
        threshold=given.threshold,
        report=given.out / "tables.html",
    )
    text = _markdown(evaluation, baselines, config)
    (given.out / "tables.md").write_text(text + "\n", encoding="utf-8")
    (given.out / "tables.json").write_text(evaluation.model_dump_json(indent=1), encoding="utf-8")
    return text


def _baselines(config: Config) -> dict[str, Fork]:
    """Forks, so that all share one extraction. As in the paper, the extractors' models write the single prompts."""
    team = config.models_for("extractor")
    forks = {
        re.sub(r"[^\w-]", "_", f"{method}-{number}-{name}"): Fork(
            f"{config.models[name].model}, {setting}", "inducer", {"method": method, "agents.drafter": [name]}
        )
        for method, setting in _SETTINGS.items()
        for number, name in enumerate(team, start=1)
    }
    return forks | {
        "chain_of_layer": Fork("Chain-of-Layer", "inducer", {"method": "chain_of_layer", "agents.drafter": team}),
        "taxoadapt": Fork("TaxoAdapt", "inducer", {"method": "taxoadapt"}),
    }


def _finish(starts: Mapping[Path, Callable[[], object]], answers: Sequence[Path]) -> None:
    """Takes every run as far as it can go, so that their batch files can be answered together."""
    pauses = []
    for folder, start in starts.items():
        say(f"Working in {folder}")
        try:
            taxoloom.resume(folder, answers=answers) if holds_run(folder) else start()
        except taxoloom.RunPaused as pause:
            pauses.append(str(pause))
    if pauses:
        raise taxoloom.RunPaused("\n".join([*pauses, "To resume them all, repeat this command."]))


def _markdown(evaluation: Evaluation, baselines: Mapping[str, Fork], config: Config) -> str:
    *forks, whole, human = (tree.scores for tree in evaluation.trees)
    rows = [
        (fork.label, scores) for fork, scores in zip([*baselines.values(), *_ABLATIONS.values()], forks, strict=True)
    ]
    human = {**human, **dict.fromkeys(_AGAINST_REFERENCE)}
    builders = (f"{model.model} at {model.base_url or model.provider or 'openai'}" for model in config.models.values())
    setting = {"Built by": ", ".join(builders), **evaluation.setting()}
    return "\n\n".join(
        [
            _table("Table 1: methods", [*rows[: len(baselines)], ("Reference", human), ("CHisAgent", whole)]),
            _table("Table 2: ablation", [*rows[len(baselines) :], ("Inducer + Expander + Enricher", whole)]),
            "\n".join(
                [*(f"- {name}: {text}" for name, text in setting.items()), *(f"- {n}" for n in evaluation.notes)]
            ),
        ]
    )


def _table(title: str, rows: Sequence[tuple[str, Scores]]) -> str:
    keys = (*_COLUMNS, *_SHAPE)
    lines = [["Method", *(METRICS[key].label for key in keys)], ["---", *["---:"] * len(keys)]]
    lines += [[label, *(METRICS[key].text(scores[key]) for key in keys)] for label, scores in rows]
    return f"## {title}\n\n" + "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


if __name__ == "__main__":
    sys.exit(main())
