"""`taxoloom serve` in a process of its own, on 127.0.0.1, with a client that has its token."""

import json
import subprocess
import sys
from contextlib import contextmanager

import httpx


class Served(httpx.Client):
    def __init__(self, process, link):
        self.process, self.link = process, link
        self.address, _, self.token = link.partition("/?token=")
        headers = {"Authorization": f"Bearer {self.token}"}
        super().__init__(base_url=f"{self.address}/api", headers=headers, timeout=300, trust_env=False)

    def ask(self, path, body=None, **query):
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
