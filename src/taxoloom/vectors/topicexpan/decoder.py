"""The phrase generator: one transformer layer that writes a phrase from a document's topic-attentive tokens."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

END = 0
"""The token that opens a phrase, and closes it."""
LONGEST = 10


class Context(NamedTuple):
    """What the decoder knows of a batch of documents. Tokens are numbered by their place in `words`."""

    memory: Tensor
    tokens: Tensor
    """The document's own, with `END` for those that cannot be written."""
    is_padding: Tensor
    words: Tensor
    is_barred: Tensor
    """For each document, the words that it may not write."""

    def of(self, rows: Tensor) -> "Context":
        return Context(self.memory[rows], self.tokens[rows], self.is_padding[rows], self.words, self.is_barred[rows])


class Decoder(nn.Module):
    def __init__(self, encoder_width: int, width: int, heads: int) -> None:
        super().__init__()
        self.read = nn.Linear(encoder_width, width, bias=False)
        self.spell = nn.Linear(encoder_width, width, bias=False)
        # Their inputs have length one, and the layer expects entries near one.
        nn.init.normal_(self.read.weight, std=0.3)
        nn.init.normal_(self.spell.weight, std=0.3)
        self.end = nn.Parameter(torch.randn(1, width) * 0.3)
        self.places = nn.Parameter(torch.randn(LONGEST + 1, width) * 0.3)
        self.layer = nn.TransformerDecoderLayer(width, heads, 2 * width, dropout=0, batch_first=True)
        self.write, self.point = nn.Linear(width, width), nn.Linear(width, width)

    def embedded(self, meanings: Tensor) -> Tensor:
        """`END`, then the other words. They come from the encoder, so a word unseen in training can be written."""
        return torch.cat([self.end, self.spell(meanings)])

    def forward(self, context: Context, written: Tensor) -> Tensor:
        """Logits for the token after each of `written`. A word gains by where it stands in the document."""
        length, scale = written.shape[1], 4 * self.end.shape[1] ** -0.5
        states = self.layer(
            nn.functional.embedding(written, context.words) + self.places[:length],
            context.memory,
            tgt_mask=torch.ones(length, length, dtype=torch.bool, device=written.device).triu(1),
            memory_key_padding_mask=context.is_padding,
        )
        logits = (self.write(states) * scale) @ context.words.T
        pointed = (self.point(states) * scale) @ context.memory.mT * (context.tokens != END)[:, None]
        logits = logits.scatter_add(2, context.tokens[:, None].expand_as(pointed), pointed)
        barred: Tensor = logits.masked_fill(context.is_barred[:, None], -torch.inf)
        return barred

    def greedy(self, context: Context, options: Tensor | None) -> Tensor:
        """Each document's phrase, padded with `END`. With `options`, it spells one of the document's own."""
        written = context.tokens.new_full((len(context.tokens), LONGEST + 1), END)
        rows = torch.arange(len(written), device=written.device)
        for place in range(LONGEST):
            logits = self(context.of(rows), written[rows, : place + 1])[:, -1]
            if options is not None:
                is_open = (options[rows, :, :place] == written[rows, None, 1 : place + 1]).all(dim=2)
                offered, is_open = options[rows, :, place], is_open & (options[rows, :, 0] != END)
                best = logits.gather(1, offered).masked_fill(~is_open, -torch.inf).argmax(dim=1, keepdim=True)
                written[rows, place + 1] = offered.gather(1, best)[:, 0]
            else:
                written[rows, place + 1] = logits.argmax(dim=1)
            if not len(rows := rows[written[rows, place + 1] != END]):
                break
        return written[:, 1:]
