"""What the teacher, the writer and the student share: batches, and the steps of training."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from rich.progress import track
from torch import Tensor
from torch.utils.data import DataLoader

WORKERS = min(os.cpu_count() // 4, 4)
WARMUP = 0.05


def prepared(
    items: Sequence, prepare: Callable[[Sequence], Iterable], size: int, title: str
) -> Iterator[tuple[float, Any]]:
    """The batches that other processes make of each `size` items, with the share that is done."""
    starts = range(0, len(items), size)
    parts = DataLoader(
        starts,
        batch_size=None,
        collate_fn=lambda start: list(prepare(items[start : start + size])),
        num_workers=WORKERS,
        multiprocessing_context="fork" if WORKERS else None,
    )
    for start, batches in zip(starts, track(parts, title), strict=True):
        count = min(size, len(items) - start)
        for number, batch in enumerate(batches):
            yield (start + count * (number + 0.5) / len(batches)) / len(items), batch


def fit(groups: list[dict], losses: Iterable[tuple[float, Tensor]]) -> None:
    """Take a step for each loss. Each group's rate rises, then falls to 0 as the work is done."""
    optimizer = torch.optim.AdamW(groups, fused=True)
    rates = [group["lr"] for group in groups]
    weights = [weight for group in optimizer.param_groups for weight in group["params"]]
    for done, loss in losses:
        for group, rate in zip(optimizer.param_groups, rates, strict=True):
            group["lr"] = rate * min(done / WARMUP, 1 - done)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0, foreach=True)
        optimizer.step()
        optimizer.zero_grad()


def of_like_length(lengths: Sequence[int], total: int) -> list[np.ndarray]:
    """The numbers of the items in each batch, which has at most `total` places when padded."""
    order, batches = np.argsort(lengths), []
    while len(order):
        count = max(1, total // lengths[order[-1]])
        order, batches = order[:-count], [*batches, order[-count:]]
    return [batches[i] for i in np.random.default_rng(sum(lengths)).permutation(len(batches))]


def padded(arrays: Sequence, fill: int) -> np.ndarray:
    """Arrays of any shapes, stacked into one."""
    arrays = list(map(np.asarray, arrays))
    result = np.full((len(arrays), *np.max([a.shape for a in arrays], 0)), fill, arrays[0].dtype)
    for row, array in zip(result, arrays, strict=True):
        row[tuple(map(slice, array.shape))] = array
    return result
