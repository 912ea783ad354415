"""Turn a batch into the network's inputs, in chunks of a bounded size."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from ..errors import InputError
from ..lazy import LazyModule
from ..nn.layout import Layout
from ..nn.network import Inputs
from ..nn.parts import Feature, PairFeature
from .batches import AttentionWeights, Batch
from .tokens import IS_SPACE, Tokens

indexing = LazyModule(".indexing", __package__)

CPU_CHUNK, GPU_CHUNK = 65_536, 131_072
"""Tokens plus pairs in a chunk. A larger chunk has fewer distinct words for each token."""


class Chunk(NamedTuple):
    inputs: Inputs
    source: np.ndarray
    """(tokens,) each token's number in the batch"""
    runs: np.ndarray
    """as in `AttentionWeights`"""

    def attention(self, weights: np.ndarray | None) -> AttentionWeights:
        """A network without attention weighs all tokens alike."""
        if weights is None:
            mentions = self.inputs.layout.cell_mention
            weights = 1 / np.bincount(mentions)[mentions]
        return AttentionWeights(self.source, weights, self.runs)


def make_chunks(network: Any, batch: Batch, *, split: bool) -> Iterator[Chunk]:
    """The pairs in their order. A context is never divided, so no score depends on its chunk."""
    spans, _, bounds, pairs = batch.candidates
    if not len(pairs):
        return
    ids, columns = _token_ids(network, batch)
    values = {name: _read(name, part, batch) for name, part in network.features.items()}
    read, spans, bounds = _without_spaces(batch.tokens, spans, bounds)
    windows, contexts = indexing.group_pairs(pairs, spans, bounds, network.margin)
    for group in _split(network, contexts) if split and len(contexts) > 1 else [contexts]:
        source, entities, runs, *arrays = indexing.lay_out(group, pairs, windows, spans)
        source = source if read is None else read[source]
        words, of_token = indexing.distinct_rows(ids, source)
        own_values = {}
        for name, part in network.features.items():
            rows = values[name]
            if rows is not None and isinstance(part, PairFeature):
                rows = rows[group[0, 0] : group[-1, 1]]
                rows = np.concatenate([rows, part.turned(rows)]) if network.both_orders else rows
            elif rows is not None:
                rows = rows[entities]
            own_values[name] = rows
        layout = _in_both_orders(Layout(*arrays)) if network.both_orders else Layout(*arrays)
        own_ids = {name: words[:, where] for name, where in columns.items()}
        yield Chunk(Inputs(layout, of_token, own_ids, own_values), source, runs)


def join_attention(parts: Sequence[AttentionWeights]) -> AttentionWeights:
    """The attention of several chunks as one."""
    runs, tokens, cells = [], 0, 0
    for part in parts:
        runs.append(part.runs + (0, tokens, cells, cells))
        tokens, cells = tokens + len(part.tokens), cells + len(part.weights)
    all_tokens, all_weights, _ = zip(*parts, strict=True)
    return AttentionWeights(*map(np.concatenate, (all_tokens, all_weights, runs)))


def to_tensors(inputs: Inputs, device: torch.device) -> Inputs:
    def move(array: np.ndarray | None) -> torch.Tensor | None:
        return None if array is None else torch.from_numpy(np.ascontiguousarray(array)).to(device)

    return Inputs(
        Layout(*map(move, inputs.layout)),
        move(inputs.of_token),
        {name: move(ids) for name, ids in inputs.ids.items()},
        {name: move(values) for name, values in inputs.values.items()},
    )


def _in_both_orders(layout: Layout) -> Layout:
    return layout._replace(
        first=np.concatenate([layout.first, layout.second]),
        second=np.concatenate([layout.second, layout.first]),
        cell_shifts=np.concatenate([layout.cell_shifts, layout.cell_shifts[:, ::-1]]),
        ranges=np.concatenate([layout.ranges, layout.ranges]),
    )


def _read(name: str, part: Feature, batch: Batch) -> np.ndarray | None:
    """What a pair or entity feature reads."""
    rows, (spans, _, _, pairs) = part.read(batch), batch.candidates
    count = len(pairs if isinstance(part, PairFeature) else spans)
    if rows is not None and (not isinstance(rows, np.ndarray) or len(rows) != count):
        raise InputError(f"The feature {name!r} must read a NumPy array of {count} rows.")
    return rows


def _token_ids(network: Any, batch: Batch) -> tuple[np.ndarray, dict[str, slice]]:
    """What all token features read, as (tokens, columns), and which columns are whose."""
    count = len(batch.tokens.table)
    blocks, columns, start = [np.empty((count, 0), np.int64)], {}, 0
    for name, part in network.embedding.items():
        ids = np.asarray(part.read(batch))
        if ids.shape[:1] != (count,) or ids.dtype.kind not in "iub":
            raise InputError(
                f"The token feature {name!r} must read whole numbers, in a row for each of the "
                f"{count} tokens. It gave {ids.dtype} of shape {ids.shape}."
            )
        blocks.append(ids.reshape(count, -1))
        columns[name] = slice(start, start + blocks[-1].shape[1])
        start = columns[name].stop
    return np.concatenate(blocks, 1, dtype=np.int64, casting="unsafe"), columns


def _split(network: Any, contexts: np.ndarray) -> list[np.ndarray]:
    # glibc returns free memory to the system when it exceeds twice the largest block that was ever
    # freed, counting blocks up to 32 MB. Each chunk would then pay page faults to get it back. This
    # block is never touched, so it costs nothing, and lets the chunks reuse each other's memory.
    np.empty(31 << 20, np.uint8)
    size = CPU_CHUNK if next(network.parameters()).is_cpu else GPU_CHUNK
    work = np.cumsum(contexts[:, 3] - contexts[:, 2]) + contexts[:, 1]
    return np.split(contexts, np.flatnonzero(np.diff(work // size)) + 1)


def _without_spaces(
    tokens: Tokens, spans: np.ndarray, bounds: np.ndarray
) -> tuple[np.ndarray | None, np.ndarray, np.ndarray]:
    """Leave out line breaks and other tokens of white space, so that layout changes no score.

    Gives the rows of the tokens that are left, or None for all, and the arrays renumbered to match.
    """
    spaces = tokens.table[:, IS_SPACE]
    if not spaces.any():
        return None, spans, bounds
    kept = spaces == 0
    before = np.append(0, kept.cumsum())
    kept[spans[before[spans[:, 0]] == before[spans[:, 1]], 0]] = True  # an entity needs a token
    before = np.append(0, kept.cumsum())
    return np.flatnonzero(kept), before[spans], before[bounds]
