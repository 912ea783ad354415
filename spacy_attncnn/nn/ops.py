"""The operations that the networks are written in. Each takes PyTorch tensors or NumPy arrays.

Training and the GPU use tensors. Prediction on a CPU runs the same modules on NumPy arrays (see
`frozen`), because on one sentence PyTorch's cost per operation would be most of the time. Besides
these functions, a module may use what both kinds of array have: arithmetic, slices and `reshape`.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ..lazy import LazyModule

primitives = LazyModule(".cpu_primitives", __package__)

Array = Any
"""A tensor or a NumPy array."""
ROW_STEP = 128
"""oneDNN builds code for each shape, so a large matrix's rows are padded to a multiple of this."""
HAS_AVX512 = torch.backends.cpu.get_cpu_capability() == "AVX512"
"""Without it, a convolution's gradients take longer than those of a matrix product."""


def linear(inputs: Array, weight: Array, bias: Array | None = None) -> Array:
    """inputs @ weight.T + bias: (rows, inputs) and (outputs, inputs) give (rows, outputs)."""
    if isinstance(inputs, np.ndarray):
        if len(inputs) < ROW_STEP:
            return primitives.small_linear(inputs, weight, bias)
        tensors = (None if a is None else torch.from_numpy(a) for a in (inputs, weight, bias))
        return linear(*tensors).numpy()
    is_small = len(inputs) < ROW_STEP or min(weight.shape) < 16
    if is_small or not inputs.is_cpu or (weight.requires_grad and not HAS_AVX512):
        return F.linear(inputs, weight, bias)
    return _linear_as_convolution(inputs, weight, bias)


def linear_of_blocks(blocks: list[Array], weight: Array, bias: Array | None = None) -> Array:
    """`linear` of matrices side by side.

    The first is the word vectors, and by far the widest. It is not copied, and if it is frozen no
    gradient is worked out for it.
    """
    first, *rest = blocks = [block for block in blocks if block.shape[1]]
    if not rest or len(first) < ROW_STEP:
        return linear(concatenate(blocks), weight, bias)
    width = first.shape[1]
    outputs = linear(first, weight[:, :width], bias)
    if isinstance(first, Tensor):
        return torch.addmm(outputs, concatenate(rest), weight[:, width:].T)
    others, their_weight = map(torch.from_numpy, (concatenate(rest), weight[:, width:].T))
    return torch.from_numpy(outputs).addmm_(others, their_weight).numpy()


def _linear_as_convolution(inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """PyTorch gives convolutions to oneDNN, which on AMD processors is twice as fast as its BLAS.

    Each row is a pixel of a 1x1 convolution. PyTorch takes that route for 16 images or more.
    """
    rows, width = inputs.shape
    padded = F.pad(inputs, (0, 0, 0, -rows % ROW_STEP)) if rows % ROW_STEP else inputs
    images = padded.reshape(16, -1, 1, width).permute(0, 3, 1, 2)
    outputs = F.conv2d(images, weight.contiguous()[:, :, None, None], bias)
    return outputs.permute(0, 2, 3, 1).reshape(len(padded), -1)[:rows]


def take(matrix: Array, rows: Array) -> Array:
    """matrix[rows], for a vector of row numbers."""
    return matrix.take(rows, 0) if isinstance(matrix, np.ndarray) else matrix.index_select(0, rows)


def concatenate(parts: list[Array], axis: int = 1) -> Array:
    """By default, matrices side by side."""
    if len(parts) == 1:
        return parts[0]
    return (np.concatenate if isinstance(parts[0], np.ndarray) else torch.cat)(parts, axis)


def add_left(matrix: Array, change: Array) -> Array:
    """Add `change` to the first columns of the matrix. May overwrite `matrix`."""
    if isinstance(matrix, np.ndarray):
        return primitives.add_left(matrix, change)
    return matrix + F.pad(change, (0, matrix.shape[1] - change.shape[1]))


def dot(matrix: Array, vector: Array) -> Array:
    """(rows,) each row's dot product with the vector."""
    return primitives.dot(matrix, vector) if isinstance(matrix, np.ndarray) else matrix.mv(vector)


def sum_rows(
    matrix: Array, rows: Array, starts: Array | None = None, weights: Array | None = None
) -> Array:
    """(groups, width) the sum of each group's rows of the matrix, each row times its weight.

    `rows` is (groups, size), or else flat, with `starts` saying where each group begins in it.
    """
    if not isinstance(matrix, np.ndarray):
        return F.embedding_bag(rows, matrix, starts, mode="sum", per_sample_weights=weights)
    if starts is None:
        starts, rows = np.arange(0, rows.size, rows.shape[1]), rows.ravel()
        weights = None if weights is None else weights.ravel()
    return primitives.sum_groups(matrix, rows, starts, weights, False)


def mean_rows(matrix: Array, rows: Array, starts: Array) -> Array:
    """(groups, width) as `sum_rows`, but the mean."""
    if isinstance(matrix, np.ndarray):
        return primitives.sum_groups(matrix, rows, starts, None, True)
    return F.embedding_bag(rows, matrix, starts, mode="mean")


def max_groups(matrix: Array, group_of: Array, groups: int) -> Array:
    """(groups, width) the highest value of each column among a group's rows, but at least 0."""
    if isinstance(matrix, np.ndarray):
        return primitives.max_groups(np.ascontiguousarray(matrix), group_of, groups)
    zeros = matrix.new_zeros(groups, matrix.shape[1])
    return zeros.scatter_reduce(0, group_of[:, None].expand_as(matrix), matrix, "amax")


def softmax_groups(scores: Array, group_of: Array, starts: Array) -> Array:
    """A softmax within each group of a flat vector. `group_of` and `starts` both say the groups."""
    if isinstance(scores, np.ndarray):
        return primitives.softmax_groups(scores, starts)
    zeros = scores.new_zeros(len(starts))
    highest = zeros.scatter_reduce(0, group_of, scores.detach(), "amax", include_self=False)
    powers = (scores - take(highest, group_of)).exp()
    return powers / take(zeros.index_add(0, group_of, powers), group_of)


def tanh(values: Array) -> Array:
    """May overwrite `values`."""
    if isinstance(values, np.ndarray):
        return primitives.tanh(values)
    return values.mul(2).sigmoid_().mul(2).sub_(1)  # several times faster than tanh() on a CPU


def gelu(values: Array) -> Array:
    return primitives.gelu(values) if isinstance(values, np.ndarray) else F.gelu(values)


def glu(values: Array) -> Array:
    """The left half of the columns, times the sigmoid of the right half."""
    return primitives.glu(values) if isinstance(values, np.ndarray) else F.glu(values)


def drop(values: Array, rate: float) -> Array:
    """Dropout. Random numbers are most of its cost on a CPU, so each draw serves four values."""
    if not rate:
        return values
    draws = values.new_empty(values.numel() // 4 + 1, dtype=torch.int64).random_(-(2**63), None)
    shorts = draws.view(torch.int16)[: values.numel()].view(values.shape)
    return values * shorts.to(values.dtype).ge_(2**16 * rate - 2**15).div_(1 - rate)


class Linear(torch.nn.Linear):
    def forward(self, input: Array) -> Array:
        return linear(input, self.weight, self.bias)
