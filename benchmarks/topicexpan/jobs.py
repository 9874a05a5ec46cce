"""The runs on one split. Each job gives its scores by title."""

from contextlib import closing
from pathlib import Path

from benchmarks.topicexpan.kmeans import kmeans_scores
from benchmarks.topicexpan.runs import decided, run
from benchmarks.topicexpan.splits import Split, new_topics
from taxoloom.runs.progress import Progress
from taxoloom.vectors.local import ENGLISH, LocalEmbedder
from taxoloom.vectors.store import StoredEmbedder

NAMES_SHOWN = 12


def topicexpan(split: Split, work: Path, title: str, **settings) -> dict:
    folder = work / f"{split.name}-{split.number}" / title.replace(" ", "-").replace(",", "")
    config = {**split.config(folder), "method": "topicexpan", "topicexpan": settings}
    result = run(config, folder / "run", work / split.name)
    topics, trained = new_topics(result), decided(result.path, "trainer")
    if title == "topicexpan" and not split.number:
        for topic in sorted(topics, key=lambda topic: topic.documents)[:NAMES_SHOWN]:
            hidden = " > ".join(split.match(topic) or ["no hidden leaf"])
            print(f"  {' > '.join([*topic.parent, topic.name])} ({len(topic.documents)}) = {hidden}", flush=True)
    figures = {
        "clusters dropped as repeats": len(decided(result.path, "discoverer")["repeats"]),
        "phrase accuracy": trained["phrase_accuracy"],
        "perplexity": trained["perplexity"],
    }
    return {title: split.score(topics) | figures}


def recovery(data: Path, work: Path, name: str, number: int) -> dict:
    split, folder = Split(data, name, number), work / f"{name}-{number}" / "taxoscale"
    scores = topicexpan(split, work, "topicexpan")
    result = run({**split.config(folder), "method": "taxoscale"}, folder / "run", work / name)
    scores["taxoscale"] = split.score(split.without_known(new_topics(result)))
    with closing(StoredEmbedder(ENGLISH, LocalEmbedder(ENGLISH).embed, result.path / "vectors.db", Progress())) as kept:
        return scores | kmeans_scores(split, kept)


def ablation(data: Path, work: Path, name: str, number: int, part: str) -> dict:
    return topicexpan(Split(data, name, number), work, f"no {part.replace('_', ' ')}", **{part: False})


def fewer_labels(data: Path, work: Path, name: str, number: int, share: float) -> dict:
    return topicexpan(Split(data, name, number, share), work, f"{share:.0%} of known documents labelled")
