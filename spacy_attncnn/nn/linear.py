"""Matrix products through oneDNN, which on AMD processors is twice as fast as PyTorch's default."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

ROW_STEP = 128
"""oneDNN compiles a kernel for each shape, so rows are padded to a multiple of this."""
MOST_ROWS = 32768
_AVAILABLE = (
    torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
)


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """As `F.linear`, for a matrix of inputs."""
    rows = inputs.shape[0]
    if not (
        ROW_STEP <= rows <= MOST_ROWS and _AVAILABLE and inputs.is_cpu and min(weight.shape) >= 32
    ):
        return F.linear(inputs, weight, bias)
    if not torch.is_grad_enabled():
        return _product(inputs, weight, bias)
    outputs = _Product.apply(inputs, weight)
    return outputs if bias is None else outputs + bias


def linear_joined(parts: Sequence[Tensor], weight: Tensor) -> Tensor:
    """As `linear` of the parts side by side, with no gradient worked out for a frozen first one."""
    first, *rest = parts
    if first.requires_grad or not rest or not torch.is_grad_enabled():
        return linear(torch.cat(list(parts), 1) if rest else first, weight)
    width = first.shape[1]
    frozen, trained = weight.split([width, weight.shape[1] - width], 1)
    return torch.addmm(linear(first, frozen), torch.cat(rest, 1), trained.T)


class Linear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)


def _padded(matrix: Tensor) -> Tensor:
    missing = -len(matrix) % ROW_STEP
    return torch.cat([matrix, matrix.new_zeros(missing, matrix.shape[1])]) if missing else matrix


def _product(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return _onednn(_padded(inputs), weight, bias)[: len(inputs)]


def _onednn(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if not weight.T.is_contiguous():  # on a slice of columns, oneDNN is a thousand times slower
        weight = weight.contiguous()
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor) -> Tensor:
        ctx.save_for_backward(inputs, weight)
        return _product(inputs, weight).detach()

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, Tensor]:
        inputs, weight = ctx.saved_tensors
        d_outputs = _padded(gradients[0])
        d_weight = _onednn(d_outputs.T, _padded(inputs).T)
        d_inputs = _product(d_outputs, weight.T)[: len(inputs)] if ctx.needs_input_grad[0] else None
        return d_inputs, d_weight
