import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import NoReturn

import huggingface_hub
import numpy as np
import pytest

from taxoloom.errors import RunError, UserError
from taxoloom.vectors import local
from taxoloom.vectors.local import ENGLISH, LocalEmbedder

TEXTS = ["The kitten sleeps on the sofa.", "A cat is napping on the couch.", "Interest rates rose again."]


def refuse(*args: object, **kwargs: object) -> NoReturn:
    raise ConnectionError("no route")


def test_paraphrases_are_closer_than_strangers() -> None:
    vectors = LocalEmbedder(ENGLISH).embed(TEXTS)
    assert (vectors.shape, vectors.dtype) == ((3, 384), np.float32)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert vectors[0] @ vectors[1] > 0.6
    assert vectors[0] @ vectors[2] < 0.15


def test_the_order_of_rows_changes_no_vector() -> None:
    texts = [f"Parcel {number} arrived {'very ' * (number % 4)}late." for number in range(400)]
    embedder = LocalEmbedder(ENGLISH)
    assert embedder.embed(texts).tobytes() == embedder.embed(texts[::-1])[::-1].tobytes()


def test_a_long_text_is_not_judged_by_its_opening() -> None:
    opening = "Thank you all for coming to the meeting this evening. " * 30
    body = "The volcano erupted, and lava and ash buried the slopes. " * 120
    long, short, volcano = LocalEmbedder(ENGLISH).embed([opening + body, opening, "a volcanic eruption"])
    assert long @ volcano > short @ volcano + 0.2


def test_odd_texts_get_vectors() -> None:
    embedder = LocalEmbedder(ENGLISH)
    assert embedder.embed([]).shape == (0, 384)
    vectors = embedder.embed(["", " " * 5000, "broken \ud83d", "x" * 50_000, "天" * 3000])
    assert np.linalg.norm(vectors, axis=1) == pytest.approx([1] * 5, abs=1e-5)


def test_the_cached_model_is_silent_and_needs_neither_torch_nor_the_hub() -> None:
    LocalEmbedder(ENGLISH).embed(["fills the cache"])
    code = (
        "import sys, shutil, huggingface_hub; huggingface_hub.hf_hub_download = None; shutil.which = lambda _: None;"
        "from taxoloom.vectors.local import ENGLISH, LocalEmbedder;"
        "print(LocalEmbedder(ENGLISH).embed(['a']).shape, 'torch' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert (done.stdout, done.stderr) == ("(1, 384) False\n", "")


def test_a_failed_download_says_what_to_do(monkeypatch: pytest.MonkeyPatch) -> None:
    local._load.cache_clear()
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)
    embedder = LocalEmbedder(ENGLISH)
    with pytest.raises(RunError, match=r"could not be downloaded.*then resume"):
        embedder.embed(TEXTS)


def test_a_damaged_download_says_what_to_delete(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    local._load.cache_clear()
    damaged = tmp_path / "model" / "snapshots" / "main" / "tokenizer.json"
    damaged.parent.mkdir(parents=True)
    damaged.write_text("{")
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_: str(damaged))
    with pytest.raises(RunError, match=r"model is damaged\. Delete it"):
        LocalEmbedder(ENGLISH).embed(TEXTS)


def test_a_folder_without_a_model_is_the_users_error(tmp_path: Path) -> None:
    with pytest.raises(UserError, match="does not hold"):
        LocalEmbedder(str(tmp_path)).embed(TEXTS)
    with pytest.raises(UserError, match="neither a folder nor"):
        LocalEmbedder(str(tmp_path / "absent")).embed(TEXTS)


@pytest.mark.parametrize("bfloat16", [False, True])
def test_another_model_gives_sentence_transformers_vectors(
    monkeypatch: pytest.MonkeyPatch, tmp_path: Path, bfloat16: bool
) -> None:
    import torch
    from sentence_transformers import SentenceTransformer
    from transformers import BertConfig, BertModel, BertTokenizerFast

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *"abcdefghij"]
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    BertModel(BertConfig(vocab_size=len(words), **sizes)).save_pretrained(tmp_path)
    BertTokenizerFast(vocab={word: number for number, word in enumerate(words)}).save_pretrained(tmp_path)
    generator = np.random.default_rng(0)
    lengths = generator.integers(0, 40, 150)
    texts = list(dict.fromkeys(" ".join(generator.choice(words[5:], length)) for length in lengths))
    monkeypatch.setattr(local, "has_bfloat16", lambda _: bfloat16)
    expected = SentenceTransformer(str(tmp_path), local_files_only=True).encode(texts, normalize_embeddings=True)
    embedder = LocalEmbedder(str(tmp_path))
    vectors = embedder.embed(texts)
    error = np.abs(vectors - expected).max()
    assert 1e-5 < error < 0.01 if bfloat16 else error < 1e-5
    assert embedder.embed(texts[::-1])[::-1].tobytes() == vectors.tobytes()


@pytest.mark.parametrize(("finds_gpu", "backend"), [(True, "torch"), (False, "onnx")])
def test_with_a_gpu_driver_torch_decides(monkeypatch: pytest.MonkeyPatch, finds_gpu: bool, backend: str) -> None:
    device = SimpleNamespace(is_available=lambda: finds_gpu)
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(cuda=device, xpu=device))
    monkeypatch.setattr(local.shutil, "which", lambda tool: tool)
    monkeypatch.setattr(local, "_load_torch", lambda _: "torch")
    monkeypatch.setattr(local, "_load_onnx", lambda: "onnx")
    assert local._load.__wrapped__(ENGLISH) == backend
