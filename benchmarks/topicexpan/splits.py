"""Hiding half of the leaves, and the rule by which they count as found.

A hidden leaf leaves the seed, and its documents lose their whole label, parent included. Other documents keep theirs.
A new topic matches a hidden leaf if it hangs under that leaf's parent, and their documents overlap with a Dice
coefficient of 0.5 or more. Precision is over all new topics; recall is over hidden leaves with 10 documents or more.
"""

import gzip
import json
import random
from collections import Counter
from pathlib import Path
from typing import NamedTuple

SETS = {"amazon": "english/amazon531-phrases", "clinc": "english/clinc150"}
OVERLAP = 0.5
FINDABLE = 10


class Topic(NamedTuple):
    parent: tuple[str, ...]
    name: str
    documents: list[str]


class Split:
    def __init__(self, data: Path, name: str, number: int, labelled: float = 1):
        """`labelled` is the share of the other documents that keep their label."""
        self.name, self.number = name, number
        with gzip.open(data / SETS[name] / "docs.jsonl.gz", "rt", encoding="utf-8") as lines:
            rows = list(map(json.loads, lines))
        self.texts = {row["id"]: row["text"] for row in rows}
        self.gold = {row["id"]: tuple(row["labels"][0]) if row["labels"] else () for row in rows}
        self.sizes = Counter(self.gold.values())
        self._tree = json.loads((data / SETS[name] / "hierarchy.json").read_text(encoding="utf-8"))
        leaves = sorted(path for path, node in _walk(self._tree) if not node["children"])
        self.known = set(random.Random(number).sample(leaves, len(leaves) // 2))
        self.hidden = set(leaves) - self.known
        chance = random.Random(number)
        self.labels = {
            id_: path if path not in self.hidden and chance.random() < labelled else ()
            for id_, path in self.gold.items()
        }

    def config(self, folder: Path) -> dict:
        """Writes all that the product gets to see."""
        folder.mkdir(parents=True, exist_ok=True)
        rows = ({"id": id_, "text": text, "known": [self.labels[id_]]} for id_, text in self.texts.items())
        corpus, labels = folder / "corpus.jsonl", any(self.labels.values())
        corpus.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
        (seed := folder / "seed.json").write_text(json.dumps(self._pruned(self._tree, ())), encoding="utf-8")
        return {"corpus": {"path": str(corpus), **({"labels": "known"} if labels else {})}, "seed": str(seed)}

    def match(self, topic: Topic):
        """The hidden leaf that has the topic's documents, under whatever parent."""
        shared = Counter(self.gold[id_] for id_ in topic.documents)
        dice = {leaf: 2 * shared[leaf] / (len(topic.documents) + self.sizes[leaf]) for leaf in shared}
        matches = (leaf for leaf in sorted(shared) if leaf in self.hidden and dice[leaf] >= OVERLAP)
        return max(matches, key=dice.get, default=None)

    def score(self, topics: list[Topic]) -> dict[str, float]:
        matches = [(self.match(topic), topic.parent) for topic in topics]
        right = {leaf for leaf, parent in matches if leaf and leaf[:-1] == parent}
        findable = {leaf for leaf in self.hidden if self.sizes[leaf] >= FINDABLE}
        precision, recall = len(right) / max(1, len(topics)), len(right & findable) / len(findable)
        return {
            "topics": len(topics),
            "precision": precision,
            "recall": recall,
            "F1": 2 * precision * recall / (precision + recall or 1),
            "repeats": self.repeats(topics),
            "recall, any parent": len({leaf for leaf, _ in matches} & findable) / len(findable),
        }

    def repeats(self, topics: list[Topic]) -> int:
        """Topics that a sibling in the seed already covers: by most of their documents, or by its name's words."""

        def words(name):
            return {word.removesuffix("s") for word in name.lower().replace("_", " ").split()}

        def is_repeat(topic):
            siblings = [leaf for leaf in self.known if leaf[:-1] == topic.parent]
            shared = Counter(self.gold[id_] for id_ in topic.documents)
            return any(
                2 * shared[leaf] > len(topic.documents) or words(topic.name) <= words(leaf[-1]) for leaf in siblings
            )

        return sum(map(is_repeat, topics))

    def without_known(self, topics: list[Topic]) -> list[Topic]:
        """Gives a method that cannot read labels their benefit afterwards: known documents make no new topic."""
        opened = [[id_ for id_ in topic.documents if self.labels[id_] not in self.known] for topic in topics]
        return [
            topic._replace(documents=rest)
            for topic, rest in zip(topics, opened, strict=True)
            if 2 * len(rest) > len(topic.documents)
        ]

    def _pruned(self, node, path):
        below = [(child, (*path, child["name"])) for child in node["children"]]
        return {"name": node["name"], "children": [self._pruned(*each) for each in below if each[1] not in self.hidden]}


def new_topics(result) -> list[Topic]:
    """A run's new leaves, each under its nearest node of the seed. A parent's "(other)" is no topic."""
    held = {}
    for row in map(json.loads, (result.path / "assignments.jsonl").read_text(encoding="utf-8").splitlines()):
        held.setdefault(row["node_id"], []).append(row["doc_id"])

    def below(node, parent):
        for child in node.children:
            if child.origin == "seed":
                yield from below(child, (*parent, child.name))
            elif child.children:
                yield from below(child, parent)
            elif child.name != f"{node.name} (other)":
                yield Topic(parent, child.name, held[child.id])

    return list(below(result.taxonomy, ()))


def _walk(node, path=()):
    yield path, node
    for child in node["children"]:
        yield from _walk(child, (*path, child["name"]))
