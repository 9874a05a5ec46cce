"""Getting one model's answer for every item, or the reason why there is none."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Generic

from taxoloom.errors import RunError
from taxoloom.llm.faults import reason_to_share
from taxoloom.llm.gateway import Gateway
from taxoloom.llm.questions import Batch, Decision, E, K, Question
from taxoloom.llm.tasks import all_of
from taxoloom.runs.calls import Call, Outcome

_ATTEMPTS_ALONE: dict[Outcome, int] = {"garbled": 5, "cut_off": 5, "refused": 3, "overflow": 2, "error": 2}
_FAILURES_BEFORE_ANY_ANSWER = 24
_ALWAYS_TOLERATED = 2
_LEFT_OUT_PER_ANSWER = 8


class TooManyFailuresError(RunError):
    pass


class Inquiry(Generic[K, E]):
    def __init__(
        self,
        gateway: Gateway,
        model: str,
        question: Question[K, E],
        max_failed_share: float,
        advance: Callable[[int], None],
    ) -> None:
        self._gateway = gateway
        self._model = model
        self._question = question
        self._max_failed_share = max_failed_share
        self._advance = advance
        self._decisions: dict[K, Decision[E]] = {}
        self._total = self._failed_items = self._senseless_replies = 0

    async def decide(self, batches: Sequence[Batch[K]]) -> dict[K, Decision[E]]:
        """In the order of the items, whatever the order of the replies."""
        self._total = sum(len(batch.items) for batch in batches)
        await all_of(map(self._ask, batches))
        return {item.key: self._decisions[item.key] for batch in batches for item in batch.items}

    async def _ask(self, batch: Batch[K], attempt: int = 1) -> None:
        answers: dict[K, E] | None = None

        def verdict(reply: str) -> tuple[Outcome, str]:
            nonlocal answers
            answers = self._question.answers(batch, reply)
            if not answers:
                return "garbled", "the reply held no valid answer" if reply.strip() else "the reply was blank"
            left_out = len(batch.items) - len(answers)
            return (
                ("partial", f"{left_out} of {len(batch.items)} items had no valid answer") if left_out else ("ok", "")
            )

        request = self._question.request(batch, attempt)
        call = await self._gateway.ask(self._model, request, verdict)
        if call.outcome in ("ok", "partial") and (answers := answers or self._question.answers(batch, call.reply)):
            await self._take(batch, answers, call)
        else:
            await self._recover(batch, attempt, call)
            if call.source != "cache" and any(self._decisions[item.key].answer for item in batch.items):
                self._gateway.mark_detour(self._model, request, call.outcome)

    async def _take(self, batch: Batch[K], answers: dict[K, E], call: Call) -> None:
        self._decisions.update({key: Decision(answer, call.id) for key, answer in answers.items()})
        self._advance(len(answers))
        if left_out := [item for item in batch.items if item.key not in answers]:
            recap = batch.recap or self._question.role.recap(list(answers.values()))
            # A model that answers a few items at a time would otherwise be sent the whole list again and again.
            parts = 2 if len(left_out) > _LEFT_OUT_PER_ANSWER * len(answers) else 1
            await all_of(map(self._ask, replace(batch, items=left_out, recap=recap).split(parts)))

    async def _recover(self, batch: Batch[K], attempt: int, call: Call) -> None:
        alone = len(batch.items) == 1
        # Moderation and overflow are what splitting is for, and their errors come before any slower, good reply.
        expected = (call.outcome == "refused" and not call.input_tokens) or (call.outcome == "overflow" and not alone)
        self._senseless_replies += not expected and call.source != "cache"
        if self._senseless_replies >= _FAILURES_BEFORE_ANY_ANSWER and len(self._decisions) == self._failed_items:
            self._stop(f"none of its first {self._senseless_replies} replies was usable", call)
        if attempt < (_ATTEMPTS_ALONE.get(call.outcome, 1) if alone else 1 + (call.outcome == "garbled")):
            await self._ask(batch, attempt + 1)
        elif not alone:
            await all_of(map(self._ask, batch.split(2)))
        else:
            self._decisions[batch.items[0].key] = Decision(None, call.id, reason_to_share(call.outcome, call.problem))
            self._advance(1)
            self._failed_items += 1
            tolerated = min(max(_ALWAYS_TOLERATED, self._max_failed_share * self._total), self._total - 1)
            if self._failed_items > tolerated or not self._max_failed_share:
                self._stop(f"it gave no usable answer for {self._failed_items} of {self._total} items", call)

    def _stop(self, why: str, last: Call) -> None:
        if self._max_failed_share < 1:
            self._gateway.brake.pull(
                TooManyFailuresError(
                    f"The {last.agent} (models.{self._model}) stopped the {last.stage}: {why}. "
                    f"Last problem: {last.problem}. See `taxoloom trace DIR --failed`. Resume to try again, "
                    f"with --set agents.{last.agent}=MODEL for another model, or with a higher max_failed_share."
                )
            )
            self._gateway.brake.check()
