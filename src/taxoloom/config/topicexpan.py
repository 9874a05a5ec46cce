"""The config's section about TopicExpan. The defaults suit a CPU; the paper's values are given beside them."""

from typing import Literal

from pydantic import Field, PositiveFloat, PositiveInt

from taxoloom.config.base import Section, Text


class TopicExpan(Section):
    phrases: Text | None = None
    """The column that lists each document's phrases, as a list or with `;` between them. Extracted if unset."""
    encoder: Text | None = None
    """A Hugging Face model's name or folder (the paper: google-bert/bert-base-uncased). A small one if unset."""
    fine_tune: bool = False
    """Train the encoder too, with the paper's decoder, batch size and rate. On a CPU this takes hours or days."""
    device: str = Field("cpu", pattern=r"^(cpu|cuda|mps|xpu)(:[0-9]+)?$")
    """Where torch works, such as `cuda`."""
    decoding: Literal["document", "free"] = "document"
    """Generate one of the document's phrases; or, as in the paper, any tokens, and drop what the corpus lacks."""
    epochs: PositiveInt = 30
    """The most passes over the triples. Training stops sooner when the held-out loss no longer falls."""
    steps: PositiveInt | None = None
    """The most batches to train on. If unset: 200, or no limit with `fine_tune`."""
    batch_size: int | None = Field(None, ge=2)
    """Triples in a batch. If unset: 128, or 16 with `fine_tune`."""
    learning_rate: PositiveFloat | None = Field(None, le=1)
    """AdamW's highest rate. If unset: 0.004, or 0.00005 with `fine_tune`."""
    confidence: float = Field(0.3, ge=0, le=1)
    """Keep phrases whose score, scaled to 0..1 for each virtual topic, reaches this (the paper: 0.8)."""
    clusters: PositiveInt | None = None
    """The k of k-means under each parent (the paper: 10). Found from the data if unset."""
    min_documents: int | None = Field(None, ge=2)
    """The fewest different texts that make a new topic. It grows with the corpus if unset."""
    sideward_edges: bool = True
    """Siblings set a topic apart. Off is one of the paper's ablations."""
    hierarchy_edges: bool = True
    """A topic's parent and children describe it. Off is one of the paper's ablations."""
    topic_attention: bool = True
    """The decoder reads tokens by their likeness to the topic. Off is one of the paper's ablations."""
