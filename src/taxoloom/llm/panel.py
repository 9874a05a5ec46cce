"""The run's models, as plain blocking calls. Requests run on an event loop in a thread of their own."""

import asyncio
from collections.abc import Callable, Coroutine, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from anyio.from_thread import BlockingPortal, start_blocking_portal

from taxoloom.config.models import Server
from taxoloom.config.schema import Config
from taxoloom.errors import RunError, RunPaused
from taxoloom.llm import batch_files
from taxoloom.llm.batch_api import BatchApi
from taxoloom.llm.batch_queue import AwaitingBatchError
from taxoloom.llm.embeddings import ServerEmbeddings
from taxoloom.llm.endpoint import rooms
from taxoloom.llm.gateway import Gateway
from taxoloom.llm.inquiry import Inquiry, TooManyFailuresError
from taxoloom.llm.questions import Batch, Decision, E, K, Question
from taxoloom.llm.tasks import all_of
from taxoloom.runs.folder import RunFolder
from taxoloom.runs.progress import Progress
from taxoloom.vectors.embedder import Vectors

A = TypeVar("A")
T = TypeVar("T")


class Panel:
    def __init__(self, config: Config, folder: RunFolder, progress: Progress, portal: BlockingPortal) -> None:
        self._config = config
        self._folder = folder
        self._progress = progress
        self._portal = portal
        self.gateway = Gateway(config, folder, progress.called)
        self._work: asyncio.Task[Any] | None = None
        self._apis: dict[str, BatchApi] = {}

    def consult(self, question: Question[K, E], batches: Sequence[Batch[K]]) -> list[dict[K, Decision[E]]]:
        """The decisions of each model that plays the role."""
        models = self._config.models_for(question.role.name)
        room = rooms(self._config, question.role.name)
        fitted = [part for batch in batches for part in question.fitted(batch, *room)]
        # A file whose requests are answered must not lie there to be paid for again.
        batch_files.clear_requests(self._folder)
        while True:
            self._progress.expect(len(models) * sum(len(batch.items) for batch in fitted))
            share, advance = self._config.max_failed_share, self._progress.advance
            inquiries = [Inquiry(self.gateway, model, question, share, advance) for model in models]
            unread = self.gateway.batches.answered_count()
            try:
                decisions = self._wait(all_of, (inquiry.decide(fitted) for inquiry in inquiries))
            except AwaitingBatchError:
                self._await_batches(models)
            except RunPaused:
                # Batch answers that were read meanwhile have given back what was set aside for them.
                if self.gateway.batches.answered_count() < unread:
                    continue
                if self.gateway.brake.reason or not any(map(self.gateway.batches.waiting_count, models)):
                    raise
                # What fits the budget goes out first; its real cost may leave room for the rest.
                self._await_batches(models)
            except TooManyFailuresError:
                self._folder.calls.forget_failures()
                raise
            else:
                return decisions

    def embedder(self, server: Server) -> Callable[[Sequence[str]], Vectors]:
        embeddings = ServerEmbeddings(server, self.gateway)
        return lambda texts: self._wait(embeddings.embed, texts)

    async def close(self) -> None:
        """After Ctrl-C the requests end first, or they would take their closed connections for a server's fault."""
        if self._work:
            self._work.cancel()
            await asyncio.wait([self._work])
        await self.gateway.close()

    def _wait(self, work: Callable[[A], Coroutine[None, None, T]], argument: A) -> T:
        async def watched() -> T:
            self._work = task = asyncio.create_task(work(argument))
            return await task

        return self._portal.call(watched)

    def _await_batches(self, models: Sequence[str]) -> None:
        gateway = self.gateway
        endpoints = [gateway.endpoints[model] for model in models]
        if pause := batch_files.hand_over(self._folder, endpoints, "resume"):
            raise pause
        if not (served := [e for e in endpoints if e.uses_batch_api and gateway.batches.waiting_count(e.name)]):
            raise RunError(
                "Requests of this step are with a Batch API that the config no longer reaches. Resume with the "
                "earlier key and `batch: true`, or pass that batch's output with --answers FILE."
            )
        for endpoint in served:
            api = BatchApi(endpoint, gateway.connection(endpoint), gateway.batches, self._progress.tell)
            self._apis.setdefault(endpoint.name, api)
        self._wait(all_of, (self._apis[endpoint.name].settle() for endpoint in served))


@contextmanager
def open_panel(config: Config, folder: RunFolder, progress: Progress) -> Iterator[Panel]:
    with start_blocking_portal() as portal:
        panel = Panel(config, folder, progress, portal)
        try:
            yield panel
        finally:
            portal.call(panel.close)
