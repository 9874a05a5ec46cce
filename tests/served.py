"""`taxoloom serve` in a process of its own, on 127.0.0.1, with a client that has its token."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager

import httpx

_PLAIN = {"PYTHONUTF8": "1", "NO_PROXY": "127.0.0.1"}


class Served(httpx.Client):
    def __init__(self, process, link):
        self.process, self.link = process, link
        self.address, _, self.token = link.partition("/?token=")
        headers = {"Authorization": f"Bearer {self.token}"}
        super().__init__(base_url=f"{self.address}/api", headers=headers, timeout=300, trust_env=False)

    def ask(self, path, body=None, /, **query):
        """The reply to a GET, or with a body to a POST, which must succeed."""
        reply = self.get(path, params=query) if body is None else self.post(path, json=body)
        assert reply.is_success, reply.text
        return reply.json()

    def start(self, config, name=None):
        return self.ask("/runs", {"config": config, "name": name})["id"]

    def events(self, run):
        """The run each time that it changes, until it rests."""
        with self.stream("GET", f"/runs/{run}/events") as reply:
            assert reply.is_success
            for line in reply.iter_lines():
                if line.startswith("data: {"):
                    yield json.loads(line.removeprefix("data: "))

    def rested(self, run):
        return list(self.events(run))[-1]

    def kill(self):
        self.process.kill()
        self.process.wait()


@contextmanager
def served(workspace, *options, log=None):
    command = [sys.executable, "-m", "taxoloom", "serve", workspace, "--port", 0, *options]
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, stderr=log, text=True) as process:
        try:
            link = process.stdout.readline().strip()
            assert link, "The server did not start."
            with Served(process, link) as client:
                yield client
        finally:
            process.terminate()


def fuzz(server, run, folder, *options):
    """Schemathesis on the server's own OpenAPI document. Most requests name a real run, to get past the 404."""
    settings = f"""
        [dictionaries.runs]
        values = ["{run}"]
        [parameters]
        "path.run" = {{ dictionary = "runs", probability = 0.9 }}
    """
    (folder / "schemathesis.toml").write_text(settings, encoding="utf-8")
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.address}/api/openapi.json", "--seed", "8"]
    command += ["--header", f"Authorization: Bearer {server.token}", "--request-timeout", "120", "--no-color"]
    command += ["--checks", "not_a_server_error,response_schema_conformance", "--suppress-health-check", "all"]
    command += ["--generation-database", "none", "--no-shrink", *map(str, options)]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", env=os.environ | _PLAIN)


def offer(simulated, file, **model):
    """The operator's file for a simulated server."""
    settings = {"models": {"main": simulated.model(**model)}, "embeddings": simulated.model("vectors"), "cache": False}
    file.write_text(json.dumps(settings), encoding="utf-8")
    return file


def submitted(config):
    """A config as a request gives it: its models by name, and no embedding server."""
    return {key: value for key, value in config.items() if key != "embeddings"} | {"models": list(config["models"])}
