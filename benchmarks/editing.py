"""The speed of edits and of the verifier's search, on made-up trees and text: python -m benchmarks.editing [RUN]

No model is asked. With a finished run's folder, an edit and its undo are timed on a copy of it too.
"""

import random
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial

import taxoloom
from taxoloom.agents.finisher.wordings import find_wordings
from taxoloom.corpus.quotes import occurrences
from taxoloom.taxonomy.editor import Editor
from taxoloom.taxonomy.edits import Assign
from taxoloom.taxonomy.tree import ROOT, Taxonomy


def seconds(work):
    """The best of three."""
    times = []
    for _ in range(3):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def add_leaves(count):
    editor, keys = Editor(Taxonomy.named("all")), [f"type {number}" for number in range(2 * count)]
    editor.apply(Assign(node=ROOT, types=keys), None)
    random.Random(0).shuffle(keys)
    for leaf in range(count):
        node = editor.add(ROOT, f"leaf {leaf}", "", "corpus", None)
        editor.apply(Assign(node=node, types=keys[2 * leaf : 2 * leaf + 2]), None)


def made_up_text(scale):
    """Chinese characters by Zipf's law, and names of two to four of them."""
    chance, characters = random.Random(0), [chr(0x4E00 + number) for number in range(5000)]
    corpus = "".join(chance.choices(characters, [1 / rank for rank in range(10, 5010)], k=500_000 * scale))
    return corpus, ["".join(chance.choices(characters, k=chance.randint(2, 4))) for _ in range(250 * scale)]


def one_by_one(corpus, names):
    return {name: list(occurrences(corpus, name)) for name in names}


def edit_and_undo(run, node):
    for change in (["rename", node, "Timed"], ["undo"]):
        subprocess.run([sys.executable, "-m", "taxoloom", "edit", run, *change], check=True, capture_output=True)


def main():
    for count in (2000, 8000):
        print(f"{count:,} leaves under one head: {seconds(partial(add_leaves, count)):.2f} s")
    for scale in (1, 10):
        corpus, names = made_up_text(scale)
        assert find_wordings(corpus, names) == one_by_one(corpus, names)
        ours, plain = (seconds(partial(search, corpus, names)) for search in (find_wordings, one_by_one))
        print(f"{len(names):,} names in {len(corpus):,} characters: {ours:.3f} s (name by name: {plain:.2f} s)")
    print("Target: at most 11 times the time for 10 times the names and text.")
    for run in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as folder:
            copy = shutil.copytree(run, f"{folder}/run")
            each = seconds(partial(edit_and_undo, copy, taxoloom.show(copy).children[0].id)) / 2
        print(f"`taxoloom edit` on {run}: {each:.2f} s (target on a small run: under 1 s)")


if __name__ == "__main__":
    main()
