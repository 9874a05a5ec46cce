"""Joint training, which saves as it goes and goes on from where it stopped to the same weights."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from taxoloom.config.topicexpan import TopicExpan
from taxoloom.errors import UserError
from taxoloom.runs.folder import replacing
from taxoloom.runs.progress import Progress
from taxoloom.vectors.embedder import Labels
from taxoloom.vectors.topicexpan.network import Network

_SAVE_EVERY = 100
_PATIENCE = 3
_WARM_UP = 0.05
_SORTED_TOGETHER = 8


class Schedule(NamedTuple):
    batch_size: int
    rate: float
    steps_per_epoch: int
    steps: int


class Tested(NamedTuple):
    loss: float
    perplexity: float


@dataclass
class _Standing:
    step: int = 0
    lowest_loss: float = math.inf
    epochs_without_gain: int = 0


def plan(settings: TopicExpan, triples: int) -> Schedule:
    size, rate, most = (16, 5e-5, math.inf) if settings.fine_tune else (128, 4e-3, 200)
    size = settings.batch_size or size
    per_epoch = math.ceil(triples / size)
    steps = int(min(settings.epochs * per_epoch, settings.steps or most))
    return Schedule(size, settings.learning_rate or rate, per_epoch, steps)


@contextmanager
def torch_for(settings: TopicExpan) -> Iterator[None]:
    """The small model gains little from a second thread, and with one its result does not depend on the cores."""
    threads = torch.get_num_threads()
    torch.set_num_threads(threads if settings.fine_tune else 1)
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        torch.set_num_threads(threads)


def train(
    network: Network, triples: Labels, held_out: Labels, schedule: Schedule, file: Path, progress: Progress
) -> int:
    """Leaves the network with the weights that did best on the held-out triples. Returns the steps taken."""
    optimizer = torch.optim.AdamW(network.parameters(), fused=True)
    best: dict[str, torch.Tensor] = {}
    standing = _restore(network, optimizer, best, file) if file.exists() else _Standing()
    progress.expect(schedule.steps)
    progress.advance(standing.step)
    for batch in islice(_batches(triples, network.lengths, schedule.batch_size), standing.step, schedule.steps):
        if standing.epochs_without_gain >= _PATIENCE:
            break
        _learn(network, optimizer, batch, standing.step, schedule)
        standing.step += 1
        is_tested = standing.step % schedule.steps_per_epoch == 0 or standing.step == schedule.steps
        if is_tested:
            standing.epochs_without_gain += 1
            if (loss := tested(network, held_out, schedule.batch_size).loss) < standing.lowest_loss:
                standing.lowest_loss, standing.epochs_without_gain = loss, 0
                best = {name: weights.clone() for name, weights in network.state_dict().items()}
        is_last = standing.step == schedule.steps or standing.epochs_without_gain >= _PATIENCE
        if is_last or standing.step % _SAVE_EVERY == 0:
            _save(network, optimizer, best, standing, file)
        progress.advance(1)
    if not best:
        raise UserError("Training diverged. Fork the run from the inducer with a lower topicexpan.learning_rate.")
    network.load_state_dict(best)
    network.eval()
    return standing.step


@torch.no_grad()
def tested(network: Network, triples: Labels, batch_size: int) -> Tested:
    network.eval()
    batches = islice(_batches(triples, network.lengths, batch_size), math.ceil(len(triples) / batch_size))
    losses = np.array([[float(part) for part in network.losses(batch)] for batch in batches])
    similarity, generation = np.average(losses[:, :2], axis=0, weights=losses[:, 2])
    return Tested(float(similarity + generation), math.exp(min(generation, 50)))


def _learn(network: Network, optimizer: torch.optim.Optimizer, batch: Labels, step: int, schedule: Schedule) -> None:
    # An encoder's dropout must be the same after a resume.
    torch.manual_seed(step)
    network.train()
    share = (step + 1) / (schedule.steps + 1)
    optimizer.param_groups[0]["lr"] = schedule.rate * min(share / _WARM_UP, (1 - share) / (1 - _WARM_UP))
    losses = network.losses(batch)
    optimizer.zero_grad()
    torch.autograd.backward(losses.similarity + losses.generation)
    torch.nn.utils.clip_grad_norm_(network.parameters(), 5)
    optimizer.step()


def _batches(triples: Labels, lengths: Labels, size: int) -> Iterator[Labels]:
    """Epoch after epoch. Documents of like length go together, so that little is padded."""
    generator = np.random.default_rng(0)
    while True:
        shuffled = generator.permutation(triples)
        for start in range(0, len(shuffled), size * _SORTED_TOGETHER):
            some = shuffled[start : start + size * _SORTED_TOGETHER]
            batches = np.array_split(some[np.argsort(lengths[some[:, 1]], kind="stable")], math.ceil(len(some) / size))
            yield from (batches[number] for number in generator.permutation(len(batches)))


def _save(
    network: Network, optimizer: torch.optim.Optimizer, best: dict[str, torch.Tensor], standing: _Standing, file: Path
) -> None:
    groups = {"now": network.state_dict(), "best": best, **optimizer.state_dict()["state"]}
    tensors = {f"{group}/{name}": value for group, members in groups.items() for name, value in members.items()}
    with replacing(file) as partial:
        save_file(tensors, partial, {"standing": json.dumps(asdict(standing))})


def _restore(
    network: Network, optimizer: torch.optim.Optimizer, best: dict[str, torch.Tensor], file: Path
) -> _Standing:
    groups: dict[str, dict[str, torch.Tensor]] = {}
    for key, value in load_file(file).items():
        group, name = key.split("/")
        groups.setdefault(group, {})[name] = value.clone()
    network.load_state_dict(groups.pop("now"))
    best.update(groups.pop("best", {}))
    optimizer.load_state_dict({**optimizer.state_dict(), "state": {int(n): state for n, state in groups.items()}})
    with safe_open(file, "pt") as opened:
        return _Standing(**json.loads(opened.metadata()["standing"]))
