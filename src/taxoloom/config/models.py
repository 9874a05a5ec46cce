"""The config's sections about model servers and money."""

from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    Field,
    JsonValue,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from taxoloom.config.base import Section, Text

ProviderName = Literal["openai", "azure", "deepseek", "dashscope", "openrouter", "vllm", "ollama", "llama.cpp", "other"]
JsonMode = Literal["schema", "object", "none"]


class Price(Section):
    input: NonNegativeFloat
    """Per million input tokens, in your own currency. For a batch model, give the batch price."""
    output: NonNegativeFloat = 0
    """Per million output tokens."""
    cached_input: NonNegativeFloat | None = None
    """Per million input tokens that the provider's prefix cache served. Defaults to `input`."""

    def of(self, input_tokens: int, output_tokens: int, cached_tokens: int = 0) -> float:
        cached_rate = self.input if self.cached_input is None else self.cached_input
        fresh = input_tokens - cached_tokens
        return (fresh * self.input + cached_tokens * cached_rate + output_tokens * self.output) / 1e6


class Server(Section):
    model: Text
    """The model's name at its provider; on Azure, the deployment's name."""
    provider: ProviderName | None = None
    """Whose conventions to follow. Recognised from `base_url`; with neither, it is OpenAI."""
    base_url: Text | None = None
    """The server's OpenAI-compatible address. Defaults to the provider's."""
    api_key_env: str | None = Field(None, pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")
    """The environment variable that holds the key. A provider's usual one is used at its own address only."""
    price: Price | None = None
    """Needed for costs in `estimate` and `status`, and for a budget in money."""
    concurrency: int | None = Field(None, ge=1, le=1024)
    """The most requests in flight: by default 16, or 2 for Ollama and llama.cpp. It falls while a server throttles."""
    requests_per_minute: PositiveInt | None = None
    """A limit to stay under."""
    tokens_per_minute: PositiveInt | None = None
    """A limit to stay under."""
    timeout: PositiveFloat = 300
    """Seconds to wait for one reply."""
    retries: int = Field(6, ge=0, le=100)
    """Further attempts after a timeout, a dropped connection or a server error."""

    @field_validator("base_url")
    @classmethod
    def _plain_address(cls, address: str | None) -> str | None:
        if address is None:
            return None
        parts = urlsplit(address)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("must be an address that starts with http:// or https://")
        if "@" in parts.netloc or parts.query:
            raise ValueError("must hold no password and no query; name the key's variable in api_key_env")
        return address.rstrip("/")

    @model_validator(mode="after")
    def _has_address(self) -> Self:
        if self.provider in ("azure", "other") and not self.base_url:
            raise ValueError(f"provider {self.provider} needs a base_url")
        return self


class Model(Server):
    context: int | None = Field(None, ge=2048)
    """The context window in tokens; prompts are sized to fit it. Defaults to a safe size for the provider."""
    max_output_tokens: int | None = Field(None, ge=64)
    """The longest reply, reasoning included. Defaults to half the context, within the provider's limit."""
    temperature: float | None = Field(0.0, ge=0, le=2)
    """`null` leaves it out. It is also left out for a model that refuses it."""
    json_mode: JsonMode | None = None
    """How JSON is asked for. Defaults to the strictest that the provider and the model accept."""
    options: dict[str, JsonValue] = {}
    """Further fields for each request's body, such as `reasoning_effort`."""
    batch: bool | Literal["files"] = False
    """`true` uses the provider's Batch API if there is a key, else batch files; `files` always uses files."""

    @model_validator(mode="after")
    def _leaves_room_to_ask(self) -> Self:
        if self.context and self.max_output_tokens and self.context - self.max_output_tokens < 1024:
            raise ValueError("max_output_tokens must leave at least 1024 tokens of the context for the prompt")
        return self


class Budget(Section):
    tokens: PositiveInt | None = None
    """The most tokens, input and output together, that the run may use."""
    money: PositiveFloat | None = None
    """The most that the run may cost, in the currency of the prices."""
