"""Servers' errors, sorted by what to do next."""

import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Literal

from taxoloom.config.models import Server
from taxoloom.errors import RunError
from taxoloom.llm.endpoint import Endpoint
from taxoloom.runs.calls import Outcome
from taxoloom.taxonomy.names import tidy

Kind = Literal["passing", "throttled", "refused", "overflow", "error"]

_MODERATION = re.compile(
    r"content.?(filter|policy|management)|data.?inspection|moderation|flagged|exists risk|responsibleai"
    r"|inappropriate content|invalid_prompt|\brefusal\b"
)
_OVERFLOW = re.compile(r"context.?(length|size|window)|range of input length|too many tokens|too large")
_MESSAGE_LENGTH = 500
_IN_WORDS: dict[Outcome, str] = {"refused": "the server refused it", "overflow": "it was too long for the model"}

UNREACHABLE = "could not connect"


class Fault(Exception):
    """One request failed. `passing` and `throttled` are worth another attempt; the rest need a smaller request."""

    def __init__(self, kind: Kind, message: str, *, wait: float | None = None, maybe_billed: bool = False) -> None:
        super().__init__(message)
        self.kind = kind
        self.wait = wait
        self.maybe_billed = maybe_billed

    @property
    def may_pass(self) -> bool:
        return self.kind in ("passing", "throttled")

    @property
    def outcome(self) -> Outcome:
        return self.kind if self.kind in ("refused", "overflow") else "error"


def diagnose(endpoint: Endpoint[Server], status: int, body: str, retry_after: str | None = None) -> Fault | RunError:
    """A `RunError` where no request to this server can succeed until the user acts."""
    said = f"HTTP {status}: {tidy(endpoint.redact_error(body))[:_MESSAGE_LENGTH]}"
    text, wait = body.casefold(), _seconds(retry_after)
    who = f"{endpoint.place} ({endpoint.base_url})"
    if status == 402 and wait is not None:
        return Fault("throttled", said, wait=wait)
    if status == 402 or (status in (400, 403, 429) and re.search(endpoint.provider.no_credit, text)):
        return RunError(f"The account behind {who} has no credit left. Add credit, then resume. {said}")
    # OpenAI's 429 for one request that is above the whole limit a minute does not pass.
    if status == 429 and "request too large" not in text:
        return Fault("throttled", said, wait=wait)
    if status != 401 and _MODERATION.search(text):
        return Fault("refused", said)
    if status in (401, 403):
        remedy = f"Put a valid key in {endpoint.key_env}" if endpoint.key else "Set api_key_env for it"
        return RunError(f"{who} refused the key. {remedy}, then resume. {said}")
    if status in (404, 405) or 300 <= status < 400:
        batch = "If it has no Batch API, set its batch to files. " * (getattr(endpoint.settings, "batch", 0) is True)
        return RunError(
            f"{who} does not serve {endpoint.settings.model}. Check its model and its base_url, "
            f"which usually ends in /v1, then resume with --set {endpoint.place}.model=NAME. {batch}{said}"
        )
    if status == 413 or _OVERFLOW.search(text) or (status in (400, 422) and "too long" in text):
        return Fault("overflow", said)
    if status >= 500 or status in (408, 409):
        return Fault("passing", said, wait=wait)
    return Fault("error", said)


def reason_to_share(outcome: Outcome, problem: str) -> str:
    """Without the provider's own words, which follow the colon and can name an account or a host."""
    ours = problem.partition(": ")[0]
    return f"{_IN_WORDS.get(outcome, 'the request failed')} ({ours})" if ours.startswith("HTTP ") else ours


def _seconds(retry_after: str | None) -> float | None:
    if retry_after is None:
        return None
    with suppress(ValueError):
        return max(0.0, float(retry_after))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    return None
