"""A configured server with its provider's defaults filled in, and the one key that may go to it."""

import os
import re
from typing import Generic, TypeVar

from taxoloom.config.models import Model, Server
from taxoloom.config.schema import Config, RoleName
from taxoloom.errors import UserError
from taxoloom.llm.providers import is_own_address, provider_of

S = TypeVar("S", bound=Server, covariant=True)

_ANY_ROOM = 1 << 20
# Some servers' errors quote a key's first and last characters around a row of stars.
_MASKED_KEY = re.compile(r"[\w-]*\*{4,}[\w-]{2,8}\b")


class Endpoint(Generic[S]):
    def __init__(self, name: str, settings: S) -> None:
        self.name = name
        self.settings = settings
        self.provider = provider_of(settings)
        self.base_url = settings.base_url or self.provider.base_url
        usual = self.provider.key_env if is_own_address(self.provider, self.base_url) else None
        self.key_env = settings.api_key_env or usual

    @property
    def place(self) -> str:
        """Where the config describes it."""
        return self.name

    @property
    def key(self) -> str | None:
        return os.environ.get(self.key_env or "", "").strip() or None

    def require_key(self) -> None:
        # A lower-case "name" is more likely a pasted key, and is not repeated.
        variable = self.key_env if (self.key_env or "").isupper() else "that api_key_env names"
        if self.key_env and not self.key:
            raise UserError(f"{self.place} needs a key, but the environment variable {variable} is not set.")
        if self.key and not (self.key.isascii() and self.key.isprintable()):
            raise UserError(f"The environment variable {variable} holds characters that no key has.")

    def redact(self, text: str) -> str:
        """Keys under eight characters are placeholders such as "ollama", and may be ordinary words."""
        return text.replace(self.key, "[key]") if self.key and len(self.key) >= 8 else text

    def redact_error(self, text: str) -> str:
        return _MASKED_KEY.sub("[key]", self.redact(text))


class ChatEndpoint(Endpoint[Model]):
    @property
    def place(self) -> str:
        return f"models.{self.name}"

    @property
    def context(self) -> int:
        return self.settings.context or max(self.provider.context, 2 * (self._chosen_reply_room or 0))

    @property
    def reply_room(self) -> int:
        return self._chosen_reply_room or min(self.context // 2, self.provider.max_output_tokens)

    @property
    def _chosen_reply_room(self) -> int | None:
        """A limit among the options is the one that the server gets, so the budget must count on it."""
        limits = (self.settings.options.get(name) for name in ("max_completion_tokens", "max_tokens"))
        return next((limit for limit in limits if isinstance(limit, int)), self.settings.max_output_tokens)

    @property
    def prompt_room(self) -> int:
        return self.context - self.reply_room

    @property
    def uses_batch_api(self) -> bool:
        return self.settings.batch is True and self.provider.batch_api and self.key is not None

    @property
    def destination(self) -> str:
        """Where the corpus goes, for the user to see."""
        if self.settings.batch and not self.uses_batch_api:
            return f"{self.settings.model}, through batch files"
        return f"{self.settings.model} at {self.base_url}" + (f", with the key in {self.key_env}" if self.key else "")


def chat_endpoints(config: Config) -> dict[str, ChatEndpoint]:
    return {name: ChatEndpoint(name, model) for name, model in config.models_in_use().items()}


def rooms(config: Config, role: RoleName) -> tuple[int, int]:
    """The tokens for a prompt and for a reply that all of a role's models have; with none, as good as no limit."""
    endpoints = [ChatEndpoint(name, config.models[name]) for name in config.models_for(role)]
    return (
        min((each.prompt_room for each in endpoints), default=_ANY_ROOM),
        min((each.reply_room for each in endpoints), default=_ANY_ROOM),
    )


def require_keys(config: Config) -> None:
    """Before any paid call. A batch model needs no key, since its requests can go out as files."""
    for endpoint in chat_endpoints(config).values():
        if not endpoint.settings.batch or endpoint.key:
            endpoint.require_key()
    if isinstance(config.embeddings, Server):
        Endpoint("embeddings", config.embeddings).require_key()
