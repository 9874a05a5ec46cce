"""The whole config."""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from taxoloom.config.base import Section, Text
from taxoloom.config.filter import Filter
from taxoloom.config.inputs import Corpus
from taxoloom.config.models import Budget, Model, Server
from taxoloom.config.stages import Domain, Enricher, Expander, Inducer, Shape
from taxoloom.config.taxoscale import TaxoScale
from taxoloom.config.topicexpan import TopicExpan
from taxoloom.taxonomy.names import name_key

RoleName = Literal[
    "filter",
    "spanner",
    "extractor",
    "namer",
    "cluster_namer",
    "classifier",
    "generator",
    "merger",
    "judger",
    "layer_expander",
    "conceptualizer",
    "positioner",
    "verifier",
    "arbiter",
    "drafter",
    "filer",
    "bridger",
    "layerer",
    "labeller",
    "brancher",
    "path_judge",
    "level_judge",
    "novelty_judge",
    "counterpart_judge",
]
Method = Literal[
    "chisagent",
    "taxoscale",
    "topicexpan",
    "prompt_domains",
    "prompt_corpus",
    "prompt_corpus_domains",
    "chain_of_layer",
    "taxoadapt",
]
ReviewPoint = Literal["domains", "topics", "inducer", "expander", "enricher", "finisher"]
SEED_METHODS = ("taxoscale", "topicexpan")
_TEAM_ROLES = ("extractor", "generator", "drafter")


class Config(Section):
    corpus: Corpus
    """The documents. A bare path stands for `{path: ...}`. Paths are relative to the config file."""
    subject: Text | None = Field(None, max_length=1000)
    """What is being organised. It names the root, and is the only subject that the prompts carry."""
    method: Method = "chisagent"
    """How the taxonomy is built. All but the first three are the CHisAgent paper's baselines, and need a model."""
    extract: Literal["events", "spans", "none"] = "events"
    """Events, the words that state each point, or whole documents (the default of `taxoscale` and `topicexpan`)."""
    filter: Filter = Filter(enabled=False)
    """Keeps only the documents that are about the subject. Off unless it is given."""
    seed: Text | None = None
    """A taxonomy to extend: a file, or an earlier run's folder."""
    language: Text | None = None
    """The language in which models write names and definitions. Defaults to the corpus's."""
    domains: list[Domain] = Field([], max_length=200)
    """The top level. Without it, the top level is induced too. A bare name stands for `{name: ...}`."""
    models: dict[str, Model] = {}
    """Chat models, under names of your choice. Without any, the run is local and needs no key."""
    agents: dict[RoleName, Annotated[list[str], Field(min_length=1)]] = {}
    """The model for each role; `extractor` and `generator` take several. Other roles use the first model."""
    embeddings: Server | Text | None = None
    """A sentence-transformers model's name or folder, or a server. Defaults to a local one for the language."""
    prompts: dict[RoleName, Text] = {}
    """Files that replace the built-in prompts."""
    inducer: Inducer = Inducer()
    """The bottom-up stage."""
    taxoscale: TaxoScale = TaxoScale()
    """What `method: taxoscale` does in the inducer's place."""
    topicexpan: TopicExpan = TopicExpan()
    """What `method: topicexpan` does in the inducer's place."""
    expander: Expander = Expander()
    """The top-down stage. After `taxoscale` and `topicexpan`, it is off unless it is given."""
    enricher: Enricher = Enricher()
    """The stage that adds frequent types, topics and ontologies. Off where the expander is off by default."""
    shape: Shape = Shape()
    """The shape of the finished tree."""
    review: list[ReviewPoint] = []
    """The run pauses after each of these, so that you can change an outline of it and resume."""
    duplicate_similarity: float | None = Field(None, gt=0, le=1)
    """The cosine above which two nodes go to the judger (the paper: 0.6). Calibrated from the data if unset."""
    budget: Budget = Budget()
    """The run pauses before a request that could take it past this."""
    max_failed_share: float = Field(0.05, ge=0, le=1)
    """A step stops the run when a model gives no usable answer for more than this share of its items."""
    cache: bool | Text = True
    """Keep usable replies for other runs: `true` for the user's cache folder, a folder's path, or `false`."""
    cluster: Text | None = None
    """A Dask scheduler's address, on which local embedding and `taxoscale`'s clustering then run."""

    @model_validator(mode="after")
    def _defaults_of_the_method(self) -> Self:
        if self.method in SEED_METHODS:
            defaults = {"extract": "none", "expander": Expander(enabled=False), "enricher": Enricher(enabled=False)}
            # Not marked as set, so that a fork to another method gets that method's defaults.
            vars(self).update({name: value for name, value in defaults.items() if name not in self.model_fields_set})
        return self

    @field_validator("domains")
    @classmethod
    def _distinct_domains(cls, domains: list[Domain]) -> list[Domain]:
        keys = [name_key(domain.name) for domain in domains]
        for domain, key in zip(domains, keys, strict=True):
            if not key or keys.count(key) > 1:
                raise ValueError(f"each domain needs a name of its own, but {domain.name!r} is not")
        return domains

    @model_validator(mode="after")
    def _roles_have_models(self) -> Self:
        for role, names in self.agents.items():
            if len(names) > 1 and role not in _TEAM_ROLES:
                raise ValueError(f"agents.{role}: takes one model; only extractor, generator and drafter take several")
            if unknown := [name for name in names if name not in self.models]:
                known = ", ".join(self.models) or "there are none"
                raise ValueError(f"agents.{role}: {unknown[0]!r} is not one of the models ({known})")
        return self

    @model_validator(mode="after")
    def _method_has_its_inputs(self) -> Self:
        if self.is_baseline and not self.models:
            raise ValueError(f"method: {self.method} needs a model under `models`; chisagent runs without one")
        if self.seed and self.is_baseline:
            raise ValueError(f"seed: {self.method} takes none; chisagent, taxoscale and topicexpan do")
        if self.seed and self.domains:
            raise ValueError("seed: its top level is the domains, so leave `domains` out")
        if self.method in SEED_METHODS and self.extract == "events":
            raise ValueError(f"extract: {self.method} organises spans or whole documents; set it to spans or none")
        # Beside a method that is named, as in a fork, another's settings are only unused.
        for method in SEED_METHODS:
            if "method" not in self.model_fields_set and getattr(self, method) != Config.model_fields[method].default:
                raise ValueError(f"{method}: these settings need `method: {method}`")
        if self.method == "topicexpan" and not self.seed:
            raise ValueError("method: topicexpan needs a `seed`, the hierarchy whose missing topics it finds")
        if self.filter.enabled and not self.subject:
            raise ValueError("filter: needs a `subject`, which says what to keep")
        if self.method in ("prompt_domains", "prompt_corpus_domains") and not self.domains:
            raise ValueError(f"method: {self.method} needs `domains`; without them, use prompt_corpus")
        if self.method.startswith("prompt_") and len(self.models_for("drafter")) > 1:
            raise ValueError(f"agents.drafter: takes one model with {self.method}; only chain_of_layer takes several")
        return self

    @model_validator(mode="after")
    def _money_has_prices(self) -> Self:
        servers: dict[str, Server] = {f"models.{name}": model for name, model in self.models_in_use().items()}
        if isinstance(self.embeddings, Server):
            servers["embeddings"] = self.embeddings
        for place, server in servers.items():
            if self.budget.money and server.price is None:
                raise ValueError(f"{place}: needs a price, since the budget is in money")
        return self

    def models_for(self, role: RoleName) -> list[str]:
        """The names of the models that play a role; none in a local run."""
        return list(dict.fromkeys(self.agents.get(role, list(self.models)[:1])))

    def models_in_use(self) -> dict[str, Model]:
        named = {*list(self.models)[:1], *(name for names in self.agents.values() for name in names)}
        return {name: model for name, model in self.models.items() if name in named}

    @property
    def is_baseline(self) -> bool:
        return self.method not in ("chisagent", *SEED_METHODS)

    def runs_stage(self, stage: str) -> bool:
        switched_on = {"expander": self.expander.enabled, "enricher": self.enricher.enabled}.get(stage, True)
        return stage == "inducer" or (switched_on and not self.is_baseline)
