"""Run a PyTorch module's own `forward` on NumPy arrays, for fast prediction on a CPU."""

from collections.abc import Callable
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn


def constant[Method: Callable[[Any], Any]](method: Method) -> Method:
    """Mark a method whose tensors depend on the weights alone. A frozen module calls it once."""
    method.is_constant = True  # type: ignore[attr-defined]
    return method


def freeze(module: nn.Module) -> Any:
    """A copy of a module that is written in `ops`, with NumPy arrays in the place of its tensors.

    Make a new one after the weights change. It takes NumPy arrays, and gives NumPy arrays.
    """
    children = {name: freeze(child) for name, child in module.named_children()}
    if isinstance(module, nn.ModuleList | nn.ModuleDict):
        return children if isinstance(module, nn.ModuleDict) else list(children.values())
    tensors = *module.named_parameters(recurse=False), *module.named_buffers(recurse=False)
    kind: Any = type(module)
    copy: Any = object.__new__(_without_hooks(kind))
    vars(copy).update(vars(module), **children, **{name: _array(t) for name, t in tensors})
    for name in _constants(kind):
        with torch.no_grad():
            value = _array(getattr(module, name)())
        vars(copy)[name] = lambda value=value: value
    return copy


def _array(value: Tensor | tuple[Tensor, ...]) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_array, value))
    return value.detach().contiguous().numpy()


@cache
def _without_hooks(kind: type[nn.Module]) -> type:
    """A subclass whose call goes straight to `forward`."""
    return type(kind.__name__, (kind,), {"__call__": kind.forward})


@cache
def _constants(kind: type) -> list[str]:
    return [name for name in dir(kind) if hasattr(getattr(kind, name), "is_constant")]
