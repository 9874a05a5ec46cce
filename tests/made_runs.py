"""Small finished runs, put together by hand, for the pages to show."""

from taxoloom.config.schema import Config
from taxoloom.corpus.document import Document
from taxoloom.outputs.run_files import write_outputs
from taxoloom.runs.calls import Call
from taxoloom.runs.evidence import Gap, Mention, RawType
from taxoloom.runs.folder import creating
from taxoloom.runs.history import STAGES, Step
from taxoloom.taxonomy.editor import Editor
from taxoloom.taxonomy.edits import Assign, Rename, SetAside
from taxoloom.taxonomy.tree import ROOT, Taxonomy

HOSTILE = '</title></script><!--<img src=x onerror="document.title=1"><b id=injected>{{ 7*7 }}&amp;'
MODELS = {"fast": {"model": "small-one", "base_url": "http://127.0.0.1:9/v1"}}
DOCUMENTS = [
    Document("han/1", "春，大旱。𠮷將軍戰於河上。秋，來貢。", {"book": "漢書"}),
    Document("tang/1", "再戰，克之。遂圍城。", {"book": "唐書"}),
    Document(HOSTILE, f"They {HOSTILE} fled.", {"book": "<i>x</i>"}),
    Document("blank", "Nothing happened.", {"book": "唐書"}),
]


def build_run(path, documents, found, grow, gaps=(), **settings):
    """A finished run. `found` lists (document, start, end, type); `grow` edits the tree."""

    def fill(folder):
        config = Config.model_validate({"corpus": {"path": "texts"}, **settings})
        stages = list(filter(config.runs_stage, STAGES))
        folder.set_facts(config=config.model_dump(mode="json"), state="done", stages=stages)
        mentions = [Mention(*one) for one in found]
        keys = [mention.type for mention in mentions]
        folder.evidence.save_documents(documents)
        folder.evidence.save_findings(mentions, [RawType(k, k, "", keys.count(k), [], b"") for k in set(keys)], gaps)
        editor = Editor(Taxonomy.named(config.subject or "things"))
        folder.calls.stage, folder.calls.step = "inducer", 1
        model = ("small-one", "server") if config.models else ("local", "local")
        grow(editor, folder.calls.record("key", Call("generator", *model, "", "")).id)
        folder.history.record(Step(1, "inducer", "merger", 0, 0, 0, 0), editor.log, editor.tree)

    with creating(path, fill) as folder:
        write_outputs(folder)
        return folder.report_file


def chronicle(path, **settings):
    def grow(editor, call):
        war = editor.add(ROOT, "軍事", "用兵之事", "user", call)
        battle = editor.add(war, "交鋒", "兩軍相接", "corpus", call)
        editor.apply(Assign(node=battle, types=["戰", "圍"]), call)
        editor.apply(Rename(node=battle, name="戰爭"), call)
        # One mention lies apart from its type.
        editor.apply(Assign(node=editor.add(war, "围城", "", "topic", call), mentions={3: "圍"}), call)
        editor.add(war, "Naval Émeute", "Sailors rise up.", "knowledge", call)
        editor.apply(Assign(node=editor.add(ROOT, HOSTILE, HOSTILE, "ontology", call), types=[HOSTILE]), call)
        editor.apply(SetAside(types=["貢"], reason=f"fits no domain {HOSTILE}"), call)

    triggers = [(0, "戰"), (0, "貢"), (1, "戰"), (1, "圍"), (2, HOSTILE)]
    found = [(n, at := DOCUMENTS[n].text.index(word), at + len(word), word) for n, word in triggers]
    return build_run(path, DOCUMENTS, found, grow, [Gap(3, 0, 0, "no event was found in it")], **settings)


def shaped(path, shape, inner_holders=()):
    """The tree of the nested dict `shape`, with a whole document in each leaf and in each of `inner_holders`."""

    def holders(family):
        return sum((not below or name in inner_holders) + holders(below) for name, below in family.items())

    documents = [Document(str(n), f"Text {n}.") for n in range(holders(shape))]
    keys = (document.id for document in documents)

    def grow(editor, call, parent=ROOT, family=shape):
        for name, below in family.items():
            node = editor.add(parent, name, "", "corpus", call)
            if not below or name in inner_holders:
                editor.apply(Assign(node=node, types=[next(keys)]), call)
            grow(editor, call, node, below)

    found = [(n, 0, len(document.text), document.id) for n, document in enumerate(documents)]
    build_run(path, documents, found, grow, extract="none")
    return path


def many_leaves(path, leaves, each, **settings):
    """Documents in runs of `each`, every run in a leaf of its own."""

    def grow(editor, call):
        for leaf in range(leaves):
            editor.apply(Assign(node=editor.add(ROOT, f"leaf {leaf:03}", "", "corpus", call), types=[str(leaf)]), call)

    documents = [Document(f"{n:04}", f"Text {n}.", {"serial": str(n)}) for n in range(leaves * each)]
    found = [(n, 0, len(document.text), str(n // each)) for n, document in enumerate(documents)]
    return build_run(path, documents, found, grow, extract="none", **settings)
