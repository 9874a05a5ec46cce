"""The whole model: the two encoders, the similarity predictor and the phrase generator."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from taxoloom.config.topicexpan import TopicExpan
from taxoloom.runs.progress import Progress
from taxoloom.vectors.embedder import Labels, Vectors
from taxoloom.vectors.topicexpan.decoder import END, LONGEST, Context, Decoder
from taxoloom.vectors.topicexpan.document_encoder import CachedEncoder, Pretrained, TunedEncoder, padded
from taxoloom.vectors.topicexpan.inventory import NONE, Inventory
from taxoloom.vectors.topicexpan.topic_encoder import WIDTH, TopicEncoder

_TEMPERATURE = 0.1
_SMALL_DECODER = 128, 4
_PAPERS_HEADS = 16
_AT_ONCE = 128
_SHARPNESS = 3


class Reading(NamedTuple):
    """The seed and the documents. Topics are numbered parents first, from the root."""

    parents: list[int]
    names: list[str]
    texts: list[str]
    topics: list[list[int]]
    """For each text, all topics on its label paths."""
    inventory: Inventory


class Losses(NamedTuple):
    similarity: Tensor
    generation: Tensor
    """The mean over `tokens`."""
    tokens: int


class Network(nn.Module):
    def __init__(
        self, reading: Reading, settings: TopicExpan, pretrained: Pretrained, cache: Path, progress: Progress
    ) -> None:
        super().__init__()
        self._reading, self._settings, self._device = reading, settings, pretrained.device
        tokens = pretrained.tokens(reading.texts)
        self.lengths = np.array([len(each) for each in tokens])
        self._learn_spellings(pretrained, tokens)
        names = pretrained.means(reading.names)
        width = names.shape[1]
        self.documents = (
            TunedEncoder(pretrained, tokens)
            if settings.fine_tune
            else CachedEncoder(pretrained, reading.texts, tokens, cache, progress)
        )
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            edges = {"hierarchy": settings.hierarchy_edges, "sideward": settings.sideward_edges}
            self.topics = TopicEncoder(reading.parents, names, **edges)
            self.interaction = nn.Linear(WIDTH, width, bias=False)
            papers = width - width % _PAPERS_HEADS, _PAPERS_HEADS
            self.decoder = Decoder(width, *(papers if settings.fine_tune else _SMALL_DECODER))
        self.to(self._device)

    def _learn_spellings(self, pretrained: Pretrained, tokens: list[list[int]]) -> None:
        """The decoder's vocabulary is that of the corpus's phrases."""
        phrases = [phrase.text for phrase in self._reading.inventory.phrases]
        spelt = [each[:LONGEST] for each in pretrained.tokens(phrases, bare=True)]
        vocabulary = sorted({token for each in spelt for token in each})
        numbers = {token: number for number, token in enumerate(vocabulary, start=END + 1)}
        spellings = [tuple(numbers[token] for token in each) for each in spelt]
        self._phrase_spelt = {spelling: phrase for phrase, spelling in reversed(list(enumerate(spellings))) if spelling}
        # The last row, which is what `NONE` picks, is empty.
        self._spellings = padded([*spellings, [END] * (LONGEST + 1)], END).to(self._device)
        self._tokens = padded([[numbers.get(token, END) for token in each] for each in tokens], END).to(self._device)
        self._meanings = pretrained.words(torch.tensor(vocabulary)).to(self._device)

    def losses(self, triples: Labels) -> Losses:
        topics, rows, phrases = triples.T
        distinct, place = np.unique(topics, return_inverse=True)
        queries, (tokens, documents) = self._queries(distinct), self._read(rows)
        belongs = [[topic in self._reading.topics[row] for row in rows.tolist()] for topic in distinct.tolist()]
        similarity = _info_nce(queries @ documents.T / _TEMPERATURE, self._tensor(np.array(belongs)))

        context, renumbered = self._context(queries.index_select(0, self._tensor(place)), tokens, rows)
        wanted = renumbered[self._spellings[self._tensor(phrases)]]
        written = nn.functional.pad(wanted[:, : int((wanted != END).sum(dim=1).max())], (1, 0), value=END)
        counts = written != END
        counts[:, 0] = True
        logits = self.decoder(context, written)
        return Losses(
            similarity, cross_entropy(logits[counts], wanted[:, : written.shape[1]][counts]), int(counts.sum())
        )

    @torch.no_grad()
    def scores(self, targets: Labels, rows: Labels) -> Vectors:
        """For each document and topic: log P(document | topic), but for a constant of the topic's."""
        queries = torch.cat([self._queries(targets[at : at + _AT_ONCE]) for at in range(0, len(targets), _AT_ONCE)])
        scores = np.zeros((len(rows), len(targets)), dtype=np.float32)
        for some in self._by_length(rows):
            scores[some] = (self._read(rows[some])[1] @ queries.T / _TEMPERATURE).cpu().numpy()
        return scores

    @torch.no_grad()
    def generate(self, targets: Labels, rows: Labels) -> Labels:
        """Each document's phrase for its topic, or `NONE` where the corpus does not contain what was written."""
        phrases = np.full(len(rows), NONE)
        for some in self._by_length(rows):
            distinct, place = np.unique(targets[some], return_inverse=True)
            context, renumbered = self._context(self._queries(distinct)[place], self._read(rows[some])[0], rows[some])
            is_free = self._settings.decoding == "free"
            written = self.decoder.greedy(context, None if is_free else renumbered[self._options(rows[some])])
            vocabulary = nn.functional.pad(renumbered.nonzero()[:, 0], (1, 0), value=END)
            spellings = (tuple(token for token in each if token != END) for each in vocabulary[written].tolist())
            phrases[some] = [self._phrase_spelt.get(spelling, NONE) for spelling in spellings]
        return phrases

    def _queries(self, targets: Labels) -> Tensor:
        """The topics' side of the bilinear form."""
        queries: Tensor = self.interaction(self.topics(targets.tolist()))
        return queries

    def _read(self, rows: Labels) -> tuple[Tensor, Tensor]:
        """Token vectors and their mean, scaled so that the mean has length one under any encoder."""
        tokens = self.documents(rows.tolist())
        means = tokens.sum(dim=1) / self._tensor(self.lengths[rows])[:, None]
        lengths = means.norm(dim=1, keepdim=True)
        return tokens / lengths[..., None], means / lengths

    def _options(self, rows: Labels) -> Tensor:
        held = self._reading.inventory.held[rows]
        return self._spellings[self._tensor(held[:, : max(1, (held != NONE).sum(axis=1).max())])]

    def _context(self, queries: Tensor, tokens: Tensor, rows: Labels) -> tuple[Context, Tensor]:
        """Also each word's number in this batch, whose vocabulary is only what its documents may write."""
        lengths = self._tensor(self.lengths[rows])[:, None]
        is_padding = torch.arange(tokens.shape[1], device=self._device) >= lengths
        memory = self.decoder.read(tokens)
        if self._settings.topic_attention:
            likeness = _SHARPNESS * (tokens @ queries[..., None])[..., 0]
            # Times the length, so that even attention leaves the tokens as they are.
            memory = memory * (likeness.masked_fill(is_padding, -torch.inf).softmax(dim=1) * lengths)[..., None]
        everything = torch.arange(len(self._meanings) + 1, device=self._device)
        is_free = self._settings.decoding == "free"
        allowed = everything.expand(len(rows), -1) if is_free else self._options(rows).flatten(start_dim=1)
        vocabulary = everything if is_free else everything[torch.bincount(allowed.flatten()).nonzero()[:, 0]]
        renumbered = torch.full_like(everything, END)
        renumbered[vocabulary] = everything[: len(vocabulary)]
        is_barred = is_padding.new_ones(len(rows), len(vocabulary)).scatter_(1, renumbered[allowed], False)
        own = renumbered[self._tokens[self._tensor(rows), : tokens.shape[1]]]
        words = self.decoder.embedded(self._meanings[vocabulary[1:] - 1])
        return Context(memory, own, is_padding, words, is_barred), renumbered

    def _by_length(self, rows: Labels) -> Sequence[Labels]:
        order = np.argsort(self.lengths[rows], kind="stable")
        return [order[start : start + _AT_ONCE] for start in range(0, len(order), _AT_ONCE)]

    def _tensor(self, array: "np.ndarray") -> Tensor:
        return torch.as_tensor(array, device=self._device)


def _info_nce(scores: Tensor, belongs: Tensor) -> Tensor:
    """Over topics by documents. A topic's other documents in the batch are positives too, and never negatives."""
    return -(scores.log_softmax(dim=1) * belongs).sum() / belongs.sum()
