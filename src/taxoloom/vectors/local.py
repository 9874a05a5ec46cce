"""Embedding on this machine, with no key and, once the model is cached, no network."""

import shutil
import threading
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from taxoloom.corpus.segments import chunks
from taxoloom.errors import RunError
from taxoloom.vectors.cores import Cores
from taxoloom.vectors.embedder import Vectors, unit
from taxoloom.vectors.pretrained import (
    CPU_BATCH_TOKENS,
    batches_by_length,
    download_failed,
    has_bfloat16,
    quiet,
    sentence_transformer,
    torch_cores,
)

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_ONNX_REPOSITORY = "Xenova/all-MiniLM-L6-v2"
_ONNX_WINDOW = 256
_GPU_BATCH_TOKENS = 16384
_TOKENIZED_AT_ONCE = 8192
_BYTES_PER_TOKEN = 5
_MAX_PIECES = 4
_GPU_DRIVER_TOOLS = ("nvidia-smi", "rocm-smi", "xpu-smi")

# A cluster's worker may have several threads, and a tokenizer serves one at a time.
_ONE_AT_A_TIME = threading.Lock()


class _Model(NamedTuple):
    encode: Callable[[list[str]], Vectors]
    window: int
    dimensions: int


class LocalEmbedder:
    """A sentence-transformers model, by its name on Hugging Face or its folder. It loads on first use."""

    def __init__(self, name: str) -> None:
        self.name = name

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row of length one per text; a long text is the mean of pieces spread over it."""
        with _ONE_AT_A_TIME:
            model = _load(self.name)
            if not texts:
                return np.zeros((0, model.dimensions), dtype=np.float32)
            pieces = [_pieces(text, model.window) for text in texts]
            flat = [piece for parts in pieces for piece in parts]
            vectors = model.encode(flat)
        if len(flat) == len(texts):
            return vectors
        vectors *= np.array([[len(piece) + 1] for piece in flat], dtype=np.float32)
        return unit(np.add.reduceat(vectors, np.cumsum([0, *map(len, pieces[:-1])])))


def needs_download(name: str) -> bool:
    from huggingface_hub import try_to_load_from_cache

    return not try_to_load_from_cache(_ONNX_REPOSITORY if _runs_on_onnx(name) else name, "tokenizer.json")


def _runs_on_onnx(name: str) -> bool:
    return name == ENGLISH and not _has_gpu()


def _pieces(text: str, window: int) -> list[str]:
    # Lone surrogates, which JSON allows, are refused by tokenizers.
    encoded = text.encode(errors="replace")
    text = encoded.decode()
    if len(encoded) <= window * _BYTES_PER_TOKEN:
        return [text]
    # Bytes predict tokens about equally well in every script; characters do not.
    spans = chunks(text, window * _BYTES_PER_TOKEN * len(text) // len(encoded))
    chosen = np.linspace(0, len(spans) - 1, min(len(spans), _MAX_PIECES)).round().astype(int)
    return [text[slice(*spans[index])] for index in chosen] or [""]


@cache
def _load(name: str) -> _Model:
    with quiet():
        return _load_onnx() if _runs_on_onnx(name) else _load_torch(name)


def _has_gpu() -> bool:
    """Torch takes seconds to import, so it is asked only where a GPU's driver is installed."""
    if not any(map(shutil.which, _GPU_DRIVER_TOOLS)):
        return False
    import torch

    return torch.cuda.is_available() or torch.xpu.is_available()


def _load_onnx() -> _Model:
    import onnxruntime
    from tokenizers import Tokenizer

    tokenizer_file, model_file = _fetch("tokenizer.json"), _fetch("onnx/model_quantized.onnx")
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    # Spinning threads would take the cores from the tokenizer and from NumPy.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    try:
        tokenizer = Tokenizer.from_file(tokenizer_file)
        session = onnxruntime.InferenceSession(model_file, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # Neither library has a narrower base class.
        folder = Path(tokenizer_file).parents[2]
        raise RunError(f"The embedding model in {folder} is damaged. Delete it, then resume.") from error
    tokenizer.no_padding()
    tokenizer.enable_truncation(_ONNX_WINDOW)
    dimensions = session.get_outputs()[0].shape[-1]

    def encode(texts: list[str]) -> Vectors:
        tokens = [
            np.array(encoding.ids, dtype=np.int32)
            for start in range(0, len(texts), _TOKENIZED_AT_ONCE)
            for encoding in tokenizer.encode_batch_fast(texts[start : start + _TOKENIZED_AT_ONCE])
        ]
        vectors = np.empty((len(texts), dimensions), dtype=np.float32)
        for batch in batches_by_length(texts, [len(ids) for ids in tokens], CPU_BATCH_TOKENS):
            ids = np.zeros((len(batch), len(tokens[batch[0]])), dtype=np.int64)
            mask = np.zeros_like(ids)
            for row, index in enumerate(batch):
                ids[row, : len(tokens[index])] = tokens[index]
                mask[row, : len(tokens[index])] = 1
            feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
            states = session.run(None, feed)[0]
            vectors[batch] = unit(np.einsum("btd,bt->bd", states, mask.astype(np.float32)))
        return vectors

    return _Model(encode, _ONNX_WINDOW, dimensions)


def _fetch(filename: str) -> str:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(_ONNX_REPOSITORY, filename)
    if isinstance(cached, str):
        return cached
    try:
        return hf_hub_download(_ONNX_REPOSITORY, filename)
    except Exception as error:  # The hub lets its HTTP client's own errors through.
        raise download_failed(_ONNX_REPOSITORY) from error


def _load_torch(name: str) -> _Model:
    import torch

    model = sentence_transformer(name, ENGLISH)
    on_cpu = model.device.type == "cpu"
    if has_bfloat16(model.device.type):
        model.to(torch.bfloat16)
    window = min(model.max_seq_length or 512, 512)

    def count_tokens(texts: list[str]) -> list[int]:
        # Static models have a tokenizer of another kind, and pad nothing.
        if not callable(tokenizer := getattr(model, "tokenizer", None)):
            return [1] * len(texts)
        return [len(ids) for ids in tokenizer(texts, truncation=True, max_length=window)["input_ids"]]

    def encode_batch(texts: list[str]) -> Vectors:
        return unit(np.asarray(model.encode(texts, batch_size=len(texts), show_progress_bar=False), dtype=np.float32))

    dimensions = encode_batch(["-"]).shape[1]

    def encode(texts: list[str]) -> Vectors:
        vectors = np.empty((len(texts), dimensions), dtype=np.float32)
        batches = list(batches_by_length(texts, count_tokens(texts), CPU_BATCH_TOKENS if on_cpu else _GPU_BATCH_TOKENS))

        def fill(batch: list[int]) -> None:
            vectors[batch] = encode_batch([texts[index] for index in batch])

        # The first batch, alone, switches the tokenizer's padding back on; the others only read its settings.
        fill(batches.pop())
        with torch_cores() if on_cpu else nullcontext(Cores()) as cores:
            cores.map(fill, batches)
        return vectors

    return _Model(encode, window, dimensions)
