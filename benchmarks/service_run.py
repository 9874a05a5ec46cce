"""Makes a large finished run out of made-up words. It shows size and speed, and nothing of quality.

python -m benchmarks.service_run NEW_FOLDER
"""

import json
import random
import sys
from itertools import accumulate, islice, product
from pathlib import Path

from taxoloom.api.inputs import Inputs
from taxoloom.config.loading import load_config
from taxoloom.corpus.document import Document
from taxoloom.outputs.run_files import write_outputs
from taxoloom.runs.calls import Call
from taxoloom.runs.evidence import Gap, Mention, RawType
from taxoloom.runs.folder import RunFolder, creating
from taxoloom.runs.history import Step
from taxoloom.taxonomy.editor import Editor
from taxoloom.taxonomy.edits import Assign, Rename
from taxoloom.taxonomy.tree import ROOT, Taxonomy

_MENTIONS_PER_DOCUMENT = 200
_TYPES_PER_NODE = 4
_CHILDREN = 8
_UNPLACED_TYPES = 200
_STEPS = (
    ("inducer", "extractor", 0.7),
    ("inducer", "generator", 0.15),
    ("expander", "layer_expander", 0.05),
    ("enricher", "positioner", 0.05),
    ("finisher", "verifier", 0.05),
)
"""Each with its share of the calls."""


def build(path: Path, nodes: int = 5000, mentions: int = 600_000, calls: int = 100_000) -> None:
    chance = random.Random(0)
    words = ["".join(letters) for letters in islice(product(*("bdgklmnprst", "aeiou") * 3), 0, None, 7)]
    chance.shuffle(words)
    types = [f"{word}d" for word in words[: nodes * _TYPES_PER_NODE]]
    documents, found = _corpus(chance, words, types, mentions)
    models = {name: {"model": f"made-up-{name}", "base_url": "http://127.0.0.1:9/v1"} for name in ("fast", "strong")}
    config = load_config({"corpus": "made-up", "subject": "made-up events", "models": models}, base=path)

    def fill(folder: RunFolder) -> None:
        Inputs(config, {}, [], None, documents).save(folder)
        counts = dict.fromkeys(types, 0)
        for mention in found:
            counts[mention.type] += 1
        raw = (RawType(key, key, "", count, [], b"") for key, count in counts.items())
        folder.evidence.save_findings(found, raw, [Gap(0, 0, 0, "the model refused this text")])
        _take_steps(folder, chance, words, counts, nodes, calls)
        folder.set_facts(state="done", stage="finisher", message="")

    with creating(path, fill) as folder:
        write_outputs(folder)


def _corpus(
    chance: random.Random, words: list[str], types: list[str], mentions: int
) -> tuple[list[Document], list[Mention]]:
    """A sentence to a mention. Every type occurs, and the rest follow Zipf's law."""
    weights = list(accumulate(1 / rank for rank in range(1, len(types) + 1)))
    triggers = types + chance.choices(types, cum_weights=weights, k=mentions - len(types))
    chance.shuffle(triggers)
    documents, found = [], []
    for position, at in enumerate(range(0, mentions, _MENTIONS_PER_DOCUMENT)):
        text = ""
        for trigger in triggers[at : at + _MENTIONS_PER_DOCUMENT]:
            text += " ".join(chance.choices(words, k=3)).capitalize() + " "
            found.append(Mention(position, len(text), len(text) + len(trigger), trigger))
            text += f"{trigger} {' '.join(chance.choices(words, k=4))}. "
        book = f"book-{position % 24 + 1:02}"
        documents.append(Document(f"{book}/{position:05}.txt", text, {"folder": book}))
    return documents, found


def _take_steps(
    folder: RunFolder, chance: random.Random, words: list[str], counts: dict[str, int], nodes: int, calls: int
) -> None:
    tree, ids = Taxonomy.named("made-up events"), [ROOT]
    types, first_leaf = list(counts), (nodes - 1) // _CHILDREN + 1
    tree.unplaced = dict.fromkeys(types, "fits no domain")
    for number, (stage, agent, share) in enumerate(_STEPS, start=1):
        folder.calls.stage, folder.calls.step = stage, number
        made = [folder.calls.record(None, _call(chance, words, agent)).id for _ in range(round(calls * share))]
        editor = Editor(tree)
        goal = {"generator": 0.8, "layer_expander": 0.9, "positioner": 1}.get(agent, 0)
        for place in range(len(ids), round(nodes * goal) + 1):
            name, definition = f"{words[place].capitalize()} {words[-place]}", " ".join(chance.choices(words, k=14))
            origin = {"generator": "corpus", "layer_expander": "knowledge"}.get(agent, "frequent")
            ids.append(editor.add(ids[(place - 1) // _CHILDREN], name, definition, origin, chance.choice(made)))
            if place >= first_leaf:
                own = types[place - first_leaf : -_UNPLACED_TYPES : nodes + 1 - first_leaf]
                editor.apply(Assign(node=ids[-1], types=own), chance.choice(made))
        if agent == "verifier":
            for node in ids[1::10]:
                editor.apply(Rename(node=node, name=f"{tree[node].name} {chance.choice(words)}"), chance.choice(made))
        placed = tree.counts(counts)[ROOT]
        step = Step(number, stage, agent, 0, len(ids) - 1, placed, sum(counts.values()) - placed)
        folder.history.record(step, editor.log, tree)


def _call(chance: random.Random, words: list[str], agent: str) -> Call:
    items = [{"id": number, "text": " ".join(chance.choices(words, k=30))} for number in range(1, 7)]
    answers = [{"id": item["id"], "name": chance.choice(words)} for item in items]
    outcome = chance.choices(("ok", "partial", "garbled"), (97, 2, 1))[0]
    return Call(
        *(agent, chance.choice(("fast", "strong")), "server", f"Made-up instructions for the {agent}."),
        *(json.dumps({"items": items}), json.dumps({"answers": answers}), outcome),
        attempts=1,
        input_tokens=600,
        output_tokens=80,
        cost=0.0002,
        started=1.8e9,
        seconds=chance.uniform(0.5, 4),
    )


if __name__ == "__main__":
    build(Path(sys.argv[1]).resolve())
