"""Finished runs made by hand, with known counts."""

from collections import Counter

from taxoloom.config.schema import Config
from taxoloom.corpus.document import Document
from taxoloom.runs.evidence import Gap, Mention, RawType
from taxoloom.runs.folder import creating
from taxoloom.runs.history import Step
from taxoloom.taxonomy.tree import ROOT, Concept, Taxonomy

ANNALS = [
    Document("007", "春，大旱。將軍戰於河上。秋，來貢。", {"folder": "han/shiji", "date": "2023-12-31", "n": "10"}),
    Document("b", "再戰，克之。遂圍城。來貢。", {"folder": "han/hanshu", "date": "03/05/2024", "n": "9"}),
    Document("c", "進貢。又進貢。來貢。圍之。雨。", {"folder": "viet/toan", "date": "2024-01-15 10:00", "n": "-2"}),
    Document("d", "無事。", {"folder": "viet/toan", "date": "", "n": ""}),
]


def finished_run(path, documents, mentions, tree, gaps=(), state="done", **settings):
    def fill(folder):
        config = Config.model_validate({"corpus": {"path": str(path.parent / "texts")}, **settings})
        folder.set_facts(config=config.model_dump(mode="json"), state=state, lineage="small")
        folder.evidence.save_documents(documents)
        types = [RawType(key, key, "", n, [], b"") for key, n in Counter(one.type for one in mentions).items()]
        folder.evidence.save_findings(mentions, types, gaps)
        folder.history.record(Step(1, "inducer", "merger", 0, 0, 0, 0), [], tree)

    with creating(path, fill):
        return path


def annals(path, **settings):
    """Ten mentions. 雨 is not placed, and the 圍 of the third document lies apart from its type."""
    mentions = [
        Mention(number, start, start + len(word), word)
        for number, document in enumerate(ANNALS)
        for word in ("戰", "圍", "來貢", "進貢", "雨")
        for start in range(len(document.text))
        if document.text.startswith(word, start)
    ]
    apart = next(n for n, mention in enumerate(mentions) if (mention.document, mention.type) == (2, "圍"))
    nodes = {
        ROOT: Concept(name="events in the annals", origin="user", children=["war", "ties"]),
        "war": Concept(name="軍事", definition="用兵之事", parent=ROOT, children=["siege"], members=["戰", "圍"]),
        "siege": Concept(name="圍城", parent="war", claimed={apart: "圍"}),
        "ties": Concept(name="外交", parent=ROOT, children=["in", "out"]),
        "in": Concept(name="來貢", parent="ties", members=["來貢"]),
        "out": Concept(name="進貢", parent="ties", members=["進貢"]),
    }
    tree = Taxonomy(nodes=nodes, unplaced={"雨": "fits no domain"})
    return finished_run(path, ANNALS, mentions, tree, [Gap(3, 0, 0, "no event was found in it")], **settings)


def one_leaf(path, documents, name="all", **settings):
    """Every document, whole, in one leaf."""
    leaf = Concept(name=name, parent=ROOT, members=["t"])
    tree = Taxonomy(nodes={ROOT: Concept(name="texts", children=["n1"]), "n1": leaf})
    mentions = [Mention(number, 0, len(document.text), "t") for number, document in enumerate(documents)]
    return finished_run(path, documents, mentions, tree, extract="none", **settings)
