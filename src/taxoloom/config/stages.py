"""The config's sections about the stages. The defaults are the CHisAgent paper's constants."""

from typing import Self

from pydantic import Field, PositiveInt, model_validator

from taxoloom.config.base import Section, Text
from taxoloom.config.inputs import Ontology


class Domain(Section):
    name: Text = Field(max_length=200)
    """The name of a top-level node."""
    description: str = Field("", max_length=2000)
    """What belongs in it."""
    examples: list[Text] = []
    """Words or types that belong in it. Without a model, two or more let it refuse a type that is like none of them,
    and in Classical Chinese each counts as a word for an event."""


class Inducer(Section):
    chunk_tokens: int = Field(200, ge=20, le=4000)
    """The size of the chunks that extractors read. A request holds several; a refusal loses one."""
    read_documents: int = Field(3000, ge=10)
    """With `extract: none`, the most documents that a model reads. The rest follow the nearest of those."""
    fewer_than: int = Field(10, ge=3)
    """Grouping goes on until a domain has fewer top nodes than this."""
    max_rounds: int = Field(6, ge=1, le=12)
    """Grouping stops after this many rounds, whatever is left."""


class Expander(Section):
    enabled: bool = True
    """`expander: false` is short for turning this off."""
    layers: int = Field(3, ge=1, le=8)
    """How many layers to expand, from the top."""
    max_new_nodes: int = Field(3, ge=0, le=20)
    """The most nodes to add in one family."""


class Enricher(Section):
    enabled: bool = True
    """`enricher: false` is short for turning this off."""
    frequent_above: int = Field(5, ge=0)
    """Types with more mentions than this are candidates for a node of their own."""
    topics: int = Field(30, ge=0, le=500)
    """How many BERTopic topics to look for; 0 for none."""
    topic_words: int = Field(30, ge=3, le=100)
    """How many words describe each topic."""
    ontologies: list[Ontology] = []
    """Tables whose entries are candidates. A bare path stands for `{path: ...}`."""


class Shape(Section):
    depth: int | None = Field(None, ge=1, le=12)
    """How many levels to have below the root, domains included. It outranks `max_children`."""
    min_children: int = Field(2, ge=1)
    """An inner node with fewer children is dissolved; 1 allows only children."""
    max_children: PositiveInt | None = Field(None, ge=3)
    """A node with more children has them grouped further."""
    granularity: float = Field(1, ge=0.1, le=10)
    """Above 1 gives more and finer leaves; below 1, fewer and coarser ones."""

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if self.max_children and self.max_children < 2 * self.min_children - 1:
            raise ValueError(f"max_children must be at least {2 * self.min_children - 1} with this min_children")
        return self
