"""The document encoder: a pretrained transformer, which is either trained too or read once into a cache."""

import hashlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from taxoloom.errors import UserError
from taxoloom.runs.folder import replacing
from taxoloom.runs.progress import Progress
from taxoloom.vectors.local import ENGLISH
from taxoloom.vectors.pretrained import (
    CPU_BATCH_TOKENS,
    batches_by_length,
    has_bfloat16,
    quiet,
    sentence_transformer,
    torch_cores,
)

_WINDOW = 128
_TEXTS_PER_FILE = 1024


class Pretrained:
    def __init__(self, name: str, device: str) -> None:
        self.name, self.device = name, checked_device(device)
        self._tokenizer, self._model = _load(name)

    def tokens(self, texts: Sequence[str], *, bare: bool = False) -> list[list[int]]:
        """With `bare`, without the marks that open and close a text."""
        options = {"truncation": True, "max_length": _WINDOW, "add_special_tokens": not bare}
        return list(self._tokenizer(list(texts), **options)["input_ids"])

    def words(self, tokens: Tensor) -> Tensor:
        """What these tokens mean out of context."""
        return nn.functional.normalize(self._model.get_input_embeddings().weight.detach()[tokens], dim=-1)

    def copy(self) -> Any:
        from copy import deepcopy

        return deepcopy(self._model).to(self.device)

    def frozen(self) -> Any:
        return self.copy().to(torch.bfloat16 if has_bfloat16(self.device.type) else torch.float32).eval()

    def means(self, texts: Sequence[str]) -> Tensor:
        """One vector of length one for each text."""
        vectors = _read(self.frozen(), texts, self.tokens(texts))
        return nn.functional.normalize(torch.stack([each.float().mean(dim=0) for each in vectors]), dim=-1)


class TunedEncoder(nn.Module):
    def __init__(self, pretrained: Pretrained, tokens: list[list[int]]) -> None:
        super().__init__()
        self.model, self._tokens = pretrained.copy(), tokens

    def forward(self, rows: list[int]) -> Tensor:
        return _states(self.model, [self._tokens[row] for row in rows])


class CachedEncoder(nn.Module):
    """Token vectors are kept as bytes, each with its own scale, in files that are named after their texts."""

    def __init__(
        self, pretrained: Pretrained, texts: Sequence[str], tokens: list[list[int]], folder: Path, progress: Progress
    ) -> None:
        super().__init__()
        self._device = pretrained.device
        self._vectors: list[Tensor] = []
        self._scales: list[Tensor] = []
        frozen = cache(pretrained.frozen)
        progress.expect(len(texts))
        for start in range(0, len(texts), _TEXTS_PER_FILE):
            part = slice(start, start + _TEXTS_PER_FILE)
            digest = hashlib.sha256(repr((pretrained.name, tokens[part])).encode()).hexdigest()[:16]
            if not (file := folder / f"tokens-{digest}.safetensors").exists():
                vectors = torch.cat(_read(frozen(), texts[part], tokens[part])).float()
                scales = vectors.abs().amax(dim=1, keepdim=True).clamp(min=1e-6) / 127
                with replacing(file) as partial:
                    save_file({"vectors": (vectors / scales).round().to(torch.int8), "scales": scales}, partial)
            stored, lengths = load_file(file), [len(each) for each in tokens[part]]
            self._vectors += torch.split(stored["vectors"].clone(), lengths)
            self._scales += torch.split(stored["scales"].clone(), lengths)
            progress.advance(len(lengths))

    def forward(self, rows: list[int]) -> Tensor:
        vectors, scales = (
            pad_sequence([kept[row] for row in rows], batch_first=True).to(self._device)
            for kept in (self._vectors, self._scales)
        )
        return vectors.float().mul_(scales)


def padded(rows: Sequence[Sequence[int]], filler: int) -> Tensor:
    table = np.full((len(rows), max(map(len, rows))), filler, dtype=np.int64)
    for cells, row in zip(table, rows, strict=True):
        cells[: len(row)] = row
    return torch.from_numpy(table)


def checked_device(name: str) -> torch.device:
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError):
        raise UserError(f"topicexpan.device: torch cannot use {name} on this machine. Set it to cpu.") from None


@cache
def _load(name: str) -> tuple[Any, Any]:
    with quiet():
        first: Any = sentence_transformer(name, ENGLISH)[0]
    if not hasattr(first, "auto_model"):
        raise UserError(f"topicexpan.encoder: {name} gives no vectors for tokens. Name a transformer, such as BERT.")
    return first.tokenizer, first.auto_model.float().cpu()


def _states(model: Any, tokens: Sequence[Sequence[int]]) -> Tensor:
    """Zero where a text has ended."""
    ids = padded(tokens, -1).to(model.device)
    states: Tensor = model(input_ids=ids.clamp(min=0), attention_mask=(ids >= 0).long()).last_hidden_state
    return states * (ids >= 0)[..., None]


def _read(model: Any, texts: Sequence[str], tokens: Sequence[Sequence[int]]) -> list[Tensor]:
    vectors: dict[int, Tensor] = {}

    @torch.no_grad()
    def fill(batch: list[int]) -> None:
        for row, states in zip(batch, _states(model, [tokens[row] for row in batch]).cpu(), strict=True):
            vectors[row] = states[: len(tokens[row])]

    with torch_cores() as cores:
        cores.map(fill, batches_by_length(texts, [len(each) for each in tokens], CPU_BATCH_TOKENS))
    return [vectors[row] for row in range(len(texts))]
