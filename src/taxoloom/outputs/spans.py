"""A run's calls as OpenTelemetry spans in the GenAI conventions: a trace for each step, and a span for each call."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

from taxoloom.config.models import Server
from taxoloom.errors import RunError, UserError
from taxoloom.llm.endpoint import Endpoint
from taxoloom.runs.calls import SELECT_CALLS, USABLE, Call
from taxoloom.runs.folder import RunFolder
from taxoloom.runs.stored_config import stored_config

if TYPE_CHECKING:
    from opentelemetry.sdk.trace import ReadableSpan

_SPANS_PER_REQUEST = 200

Attributes = dict[str, Any]


@dataclass(frozen=True)
class Collector:
    url: str
    """Of an OTLP/HTTP traces endpoint. Its headers come from `OTEL_EXPORTER_OTLP_HEADERS`."""
    prompts: bool = False
    """Whether prompts and replies go too. They hold the corpus."""

    def __post_init__(self) -> None:
        if not self.url.startswith(("http://", "https://")):
            raise UserError("Give the collector's whole address, such as http://127.0.0.1:4318/v1/traces.")
        if not (find_spec("opentelemetry") and find_spec("opentelemetry.exporter")):
            raise UserError("Sending spans needs the otel extra: pip install 'taxoloom[otel]'")


class Sent(NamedTuple):
    spans: int
    last_call: int


def send_spans(folder: RunFolder, collector: Collector, after: int = 0) -> Sent:
    """Those of the calls after `after`. A span that is sent again has the same id."""
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.trace.export import SpanExportResult

    last = folder.calls.last_id()
    exporter, spans, sent = OTLPSpanExporter(collector.url), _spans(folder, collector.prompts, after, last), 0
    try:
        while batch := list(islice(spans, _SPANS_PER_REQUEST)):
            if exporter.export(batch) is not SpanExportResult.SUCCESS:
                raise RunError(f"The collector did not take the spans of {folder.path}, after {sent:,} of them.")
            sent += len(batch)
    finally:
        exporter.shutdown()  # type: ignore[no-untyped-call]
    return Sent(sent, last)


def _spans(folder: RunFolder, prompts: bool, after: int, last: int) -> Iterator["ReadableSpan"]:
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import ReadableSpan
    from opentelemetry.sdk.util.instrumentation import InstrumentationScope
    from opentelemetry.trace import SpanContext, SpanKind, Status, StatusCode, TraceFlags

    config, run = stored_config(folder), folder.path.resolve().name
    servers = {each.model: each for each in (*config.models.values(), config.embeddings) if isinstance(each, Server)}
    resource, scope = Resource.create({"service.name": "taxoloom"}), InstrumentationScope("taxoloom")

    def span(name: str, context: SpanContext, start: float, end: float, **more: Any) -> ReadableSpan:
        times: Attributes = {"start_time": int(start * 1e9), "end_time": int(end * 1e9)}
        return ReadableSpan(name, context, resource=resource, instrumentation_scope=scope, **times, **more)

    def context(step: str, call: int) -> SpanContext:
        return SpanContext(_number(step, 16), _number(f"{step} {call}", 8), False, TraceFlags(TraceFlags.SAMPLED))

    chosen = "used AND calls.id > :after AND calls.id <= :last"
    steps = folder.db.execute(
        f"""SELECT step, stage, coalesce((SELECT agent FROM steps WHERE number = step), agent),
            min(started) FILTER (WHERE started), max(started + seconds), min(id)
        FROM calls WHERE {chosen} GROUP BY step""",
        {"after": after, "last": last},
    )
    for step, stage, agent, start, end, first in steps.fetchall():
        key = f"{run} {step} {first} {start}"
        shared = {"gen_ai.conversation.id": run, "taxoloom.stage": stage, "taxoloom.step": step}
        own = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": agent}
        yield span(f"invoke_agent {agent}", context(key, 0), start or 0, end, attributes=shared | own)
        query = f"{SELECT_CALLS} WHERE step = :step AND {chosen} ORDER BY calls.id"
        for row in folder.db.execute(query, {"step": step, "after": after, "last": last}):
            call = Call(**row)
            is_sent, began = call.source in ("server", "batch"), call.started or start or 0
            request = _request(call, servers.get(call.model)) if is_sent else {}
            yield span(
                f"{request['gen_ai.operation.name']} {call.model}" if is_sent else f"{call.source} {call.agent}",
                context(key, call.id),
                began,
                began + call.seconds,
                parent=context(key, 0),
                kind=SpanKind.CLIENT if is_sent else SpanKind.INTERNAL,
                status=Status(StatusCode.UNSET if call.outcome in USABLE else StatusCode.ERROR),
                attributes=shared | _outcome(call) | request | (_content(call) if prompts else {}),
            )


def _outcome(call: Call) -> Attributes:
    own = {"taxoloom.call": call.id, "taxoloom.source": call.source, "taxoloom.outcome": call.outcome}
    return {"gen_ai.agent.name": call.agent} | own | ({} if call.outcome in USABLE else {"error.type": call.outcome})


def _request(call: Call, server: Server | None) -> Attributes:
    """A run that was resumed with other models no longer says where its earlier ones were."""
    host = urlsplit(Endpoint("", server).base_url).hostname if server else None
    attributes = {
        "gen_ai.operation.name": "embeddings" if call.agent == "embedder" else "chat",
        # The conventions name a provider by the form of its API, and each of ours takes OpenAI's.
        "gen_ai.provider.name": "openai",
        "gen_ai.request.model": call.model,
        "gen_ai.usage.input_tokens": call.input_tokens,
        "gen_ai.usage.output_tokens": call.output_tokens,
        "gen_ai.usage.cache_read.input_tokens": call.cached_tokens,
        "server.address": host,
        "taxoloom.attempts": call.attempts,
        "taxoloom.cost": call.cost,
    }
    return {name: value for name, value in attributes.items() if value is not None}


def _content(call: Call) -> Attributes:
    """A problem can quote the reply, so it counts as content."""
    finish = {"cut_off": "length", "refused": "content_filter", "error": "error", "overflow": "error"}
    reply = {"role": "assistant", "parts": _parts(call.reply), "finish_reason": finish.get(call.outcome, "stop")}
    content = {
        "gen_ai.system_instructions": _parts(call.instructions),
        "gen_ai.input.messages": [{"role": "user", "parts": _parts(call.question)}],
        "gen_ai.output.messages": [reply],
    }
    encoded = {name: json.dumps(value, ensure_ascii=False) for name, value in content.items()}
    return encoded | ({"taxoloom.problem": call.problem} if call.problem else {})


def _parts(text: str) -> list[dict[str, str]]:
    return [{"type": "text", "content": text}]


def _number(text: str, size: int) -> int:
    return int.from_bytes(hashlib.sha256(text.encode(errors="replace")).digest()[:size])
