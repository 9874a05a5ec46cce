"""Loading a pretrained model, and keeping the processor busy with it."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from taxoloom.errors import RunError, UserError
from taxoloom.vectors.cores import Cores

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer

CPU_BATCH_TOKENS = 1024

_BFLOAT16_INSTRUCTIONS = ("avx512_bf16", "amx_bf16")


def sentence_transformer(name: str, suggested: str) -> "SentenceTransformer":
    from huggingface_hub.errors import HFValidationError, RepositoryNotFoundError
    from sentence_transformers import SentenceTransformer
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()  # type: ignore[no-untyped-call, unused-ignore]
    try:
        model = SentenceTransformer(name, local_files_only=True)
    except Exception as local_error:  # Each file format and backend fails in its own way.
        if Path(name).exists():
            raise UserError(f"{name} does not hold a sentence-transformers model.") from local_error
        try:
            model = SentenceTransformer(name)
        except Exception as error:
            unknown = (HFValidationError, RepositoryNotFoundError)
            if name.count("/") > 1 or name[:1] in "./" or _caused_by(error, unknown):
                raise UserError(
                    f"The embedding model {name!r} is neither a folder nor a public model on Hugging Face. "
                    f"Check its spelling, or use {suggested}."
                ) from error
            raise download_failed(name) from error
    return model


def _caused_by(error: BaseException | None, kinds: tuple[type[Exception], ...]) -> bool:
    return error is not None and (isinstance(error, kinds) or _caused_by(error.__cause__, kinds))


def download_failed(repository: str) -> RunError:
    return RunError(
        f"The embedding model {repository} could not be downloaded. Check its name and the connection to "
        "huggingface.co (HF_ENDPOINT names a mirror), then resume. To work offline, copy the Hugging Face "
        "cache from another machine, or give a model's folder in place of its name."
    )


@contextmanager
def quiet() -> Iterator[None]:
    from huggingface_hub.utils.tqdm import disable_progress_bars

    previous = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            disable_progress_bars()
            yield
    finally:
        logging.disable(previous)


def batches_by_length(texts: Sequence[str], lengths: Sequence[int], tokens: int) -> Iterator[list[int]]:
    """Longest first, so that little is padded.

    Int8 activations are scaled per batch, so ties go by the text: the order of rows changes no vector.
    """
    order = sorted(range(len(texts)), key=lambda index: (-lengths[index], texts[index]))
    start = 0
    while start < len(order):
        size = max(1, tokens // max(lengths[order[start]], 1))
        yield order[start : start + size]
        start += size


@contextmanager
def torch_cores() -> Iterator[Cores]:
    """A batch to each core: threads that share a batch wait for each other at every layer."""
    import torch

    count = torch.get_num_threads()
    try:
        with ThreadPoolExecutor(count, initializer=torch.set_num_threads, initargs=(1,)) as pool:
            yield Cores(count, pool)
    finally:
        torch.set_num_threads(count)


def has_bfloat16(device: str) -> bool:
    """In hardware: emulated, it is slower than float32."""
    import torch

    if device == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    # Older versions of torch do not say what the processor has.
    capabilities: dict[str, object] = getattr(torch.cpu, "get_capabilities", dict)()
    return device == "cpu" and any(map(capabilities.get, _BFLOAT16_INSTRUCTIONS))
