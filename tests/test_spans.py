"""Spans, as a collector on 127.0.0.1 gets them."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

import taxoloom
from taxoloom.outputs.spans import Collector
from taxoloom.web.worker import send_new_spans
from tests.simulated.trial import Trial, command


class Collecting(BaseHTTPRequestHandler):
    def do_POST(self):
        request = ExportTraceServiceRequest.FromString(self.rfile.read(int(self.headers["content-length"])))
        self.server.spans += [
            span for each in request.resource_spans for scope in each.scope_spans for span in scope.spans
        ]
        self.send_response(200 if self.path == "/v1/traces" else 404)
        self.send_header("content-length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def collector():
    with HTTPServer(("127.0.0.1", 0), Collecting) as server:
        server.spans, server.url = [], f"http://127.0.0.1:{server.server_port}/v1/traces"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    with Trial(tmp_path_factory.mktemp("spans")) as trial:
        trial.run(cache=False)
        return trial


def attributes(span):
    return {each.key: getattr(each.value, each.value.WhichOneof("value")) for each in span.attributes}


def test_each_call_is_a_span_under_its_step_with_no_text(trial, collector):
    assert command("spans", trial.out, "--to", collector.url) == 0
    steps = {(span.trace_id, span.span_id): span for span in collector.spans if not span.parent_span_id}
    calls = [span for span in collector.spans if span.parent_span_id]
    assert [attributes(span)["taxoloom.call"] for span in calls] == [call.id for call in taxoloom.trace(trial.out)]
    for span in calls:
        step = steps[span.trace_id, span.parent_span_id]
        assert (
            step.start_time_unix_nano <= span.start_time_unix_nano
            and span.end_time_unix_nano <= step.end_time_unix_nano
        )
    used = [attributes(span).get(f"gen_ai.usage.{way}_tokens", 0) for span in calls for way in ("input", "output")]
    assert sum(used) == trial.tokens
    first = next(span for span in calls if attributes(span)["gen_ai.agent.name"] == "extractor")
    assert (first.name, steps[first.trace_id, first.parent_span_id].name) == (
        "chat simulated",
        "invoke_agent extractor",
    )
    assert attributes(first).items() >= {"gen_ai.request.model": "simulated", "server.address": "127.0.0.1"}.items()
    assert "embeddings vectors" in {span.name for span in calls}
    assert not any(b"besieged" in span.SerializeToString() for span in collector.spans)


def test_prompts_and_replies_go_when_asked_for(trial, collector):
    assert command("spans", trial.out, "--to", collector.url, "--prompts") == 0
    call = taxoloom.trace(trial.out, agent="extractor")[0]
    (sent,) = (each for each in map(attributes, collector.spans) if each.get("taxoloom.call") == call.id)
    assert json.loads(sent["gen_ai.input.messages"])[0]["parts"][0]["content"] == call.prompt[1].content
    assert json.loads(sent["gen_ai.output.messages"])[0]["parts"][0]["content"] == call.reply


def test_a_worker_sends_each_call_once_and_keeps_what_the_collector_refused(trial, collector):
    assert command("spans", trial.out, "--to", f"{collector.url}/wrong") == 1
    send_new_spans(trial.out, Collector(f"{collector.url}/wrong"))
    collector.spans.clear()
    for _ in "12":
        send_new_spans(trial.out, Collector(collector.url))
    assert sum(bool(span.parent_span_id) for span in collector.spans) == len(taxoloom.trace(trial.out))
