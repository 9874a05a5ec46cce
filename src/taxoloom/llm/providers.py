"""How providers differ. `docs/providers.md` gives the sources, and what they do not confirm."""

import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from pydantic import JsonValue

from taxoloom.config.models import JsonMode, ProviderName, Server


@dataclass(frozen=True)
class Provider:
    base_url: str = ""
    hosts: str = "(?!)"
    """The provider's own hosts: the only ones to which its usual key variable is sent unasked."""
    key_env: str | None = None
    json_mode: JsonMode = "schema"
    token_field: str = "max_tokens"
    context: int = 8192
    max_output_tokens: int = 8000
    embedding_inputs: int = 64
    concurrency: int = 16
    batch_api: bool = False
    may_cut_prompts: bool = False
    no_credit: str = "credit_balance|insufficient_quota"
    """What a 400, 403 or 429 says when waiting will not help."""
    options: dict[str, JsonValue] = field(default_factory=dict)


PROVIDERS: dict[ProviderName, Provider] = {
    "openai": Provider(
        base_url="https://api.openai.com/v1",
        hosts=r"([\w-]+\.)?api\.openai\.com",
        key_env="OPENAI_API_KEY",
        token_field="max_completion_tokens",
        context=64_000,
        max_output_tokens=16_000,
        embedding_inputs=2048,
        batch_api=True,
        no_credit="credit_balance|insufficient_quota|spend_limit_exceeded|usage_limit_exceeded",
    ),
    "azure": Provider(
        hosts=r"[\w-]+\.(openai|services\.ai)\.azure\.com",
        key_env="AZURE_OPENAI_API_KEY",
        token_field="max_completion_tokens",
        context=64_000,
        max_output_tokens=16_000,
        embedding_inputs=2048,
        batch_api=True,
    ),
    "deepseek": Provider(
        base_url="https://api.deepseek.com",
        hosts=r"api\.deepseek\.com",
        key_env="DEEPSEEK_API_KEY",
        json_mode="object",
        context=64_000,
        no_credit="insufficient balance",
        # Its default, thinking, ignores the temperature and spends the reply's tokens.
        options={"thinking": {"type": "disabled"}},
    ),
    "dashscope": Provider(
        base_url="https://dashscope.aliyuncs.com/compatible-mode/v1",
        hosts=r"dashscope(-intl|-us)?\.aliyuncs\.com",
        key_env="DASHSCOPE_API_KEY",
        json_mode="object",
        context=32_000,
        embedding_inputs=10,
        batch_api=True,
        # Here `insufficient_quota` is the limit on tokens a minute.
        no_credit="arrearage|overdue|freetieronly|free allocated quota|not purchased|budgetlimitexceeded",
        options={"enable_thinking": False},
    ),
    "openrouter": Provider(
        base_url="https://openrouter.ai/api/v1",
        hosts=r"openrouter\.ai",
        key_env="OPENROUTER_API_KEY",
        context=32_000,
        no_credit="payment_required|token_limit_exceeded",
        # Left on, it drops the middle of a long prompt without a word.
        options={"plugins": [{"id": "context-compression", "enabled": False}]},
    ),
    "vllm": Provider(base_url="http://localhost:8000/v1"),
    # These two queue what they cannot serve at once, and a request would spend its timeout in that queue.
    "ollama": Provider(base_url="http://localhost:11434/v1", context=4096, concurrency=2, may_cut_prompts=True),
    "llama.cpp": Provider(base_url="http://localhost:9931/v1", context=4096, concurrency=2),
    "other": Provider(batch_api=True, may_cut_prompts=True),
}


def provider_of(server: Server) -> Provider:
    if server.provider or not server.base_url:
        return PROVIDERS[server.provider or "openai"]
    if urlsplit(server.base_url).port == urlsplit(PROVIDERS["ollama"].base_url).port:
        return PROVIDERS["ollama"]
    return next((known for known in PROVIDERS.values() if is_own_address(known, server.base_url)), PROVIDERS["other"])


def is_own_address(provider: Provider, base_url: str) -> bool:
    parts = urlsplit(base_url)
    return parts.scheme == "https" and re.fullmatch(provider.hosts, parts.hostname or "") is not None
