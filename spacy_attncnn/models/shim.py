"""A Thinc wrapper for a PyTorch network whose sizes are known only once it has seen data."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import srsly
import torch
from thinc.api import ArgsKwargs, Model, Optimizer, PyTorchShim, torch2xp, xp2torch
from thinc.util import get_torch_default_device
from torch import nn

from ..errors import InputError
from ..files import BUNDLED

FORMAT_VERSION = 1
_FIRST_PROCESS = os.getpid()


class NetworkShim(PyTorchShim):
    """`make(**cfg)` builds the network. `cfg` is saved with the weights, and holds only data."""

    def __init__(self, make: Callable[..., nn.Module], learn_rate_scale: float = 1.0) -> None:
        super().__init__(nn.Identity())
        self.make, self.learn_rate_scale = make, learn_rate_scale
        # Thinc's choice of device holds only in the thread that made it, so keep it.
        self.chosen_device = get_torch_default_device()

    def __getstate__(self) -> dict[str, Any]:
        """Pickle the weights as bytes.

        For a spawned process, PyTorch would move tensors to shared memory. That frees the memory
        under their NumPy views, and containers often have too little of it.
        """
        return {**self.__dict__, "_model": self.to_bytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _model=nn.Identity())
        self.from_bytes(state["_model"])

    def to_device(self, device_type: str, device_id: int) -> None:
        self.chosen_device = torch.device(f"cuda:{device_id}" if device_type == "gpu" else "cpu")
        self._model.to(self.chosen_device).eval()

    @property
    def network(self) -> Any:
        return self._model

    def build(self, **cfg: Any) -> Any:
        self._model, self.cfg = self.make(**cfg).to(self.chosen_device).eval(), cfg
        return self._model

    def grow(self, **sizes: int) -> None:
        """Rebuild with larger sizes. Every weight keeps its place and value."""
        old = self._model.state_dict()
        for name, new in self.build(**{**self.cfg, **sizes}).state_dict().items():
            new[tuple(map(slice, old[name].shape))] = old[name]

    def predict(self, inputs: ArgsKwargs) -> Any:
        """Unlike Thinc's, this leaves the module's mode alone, so threads can share it."""
        guard_threads()
        with torch.inference_mode():
            return self._model(*inputs.args, **inputs.kwargs)

    def finish_update(self, optimizer: Optimizer) -> None:
        for key, parameter in self._parameters():
            if parameter.grad is not None:
                weights, gradient = torch2xp(parameter.data), torch2xp(parameter.grad)
                updated, _ = optimizer(key, weights, gradient, lr_scale=self.learn_rate_scale)
                # Assigning would keep each step's array alive behind the next one's.
                parameter.data.copy_(xp2torch(updated, device=parameter.device))
                parameter.grad = None
        self._model.eval()

    @contextmanager
    def use_params(self, params: dict[Any, Any]) -> Iterator[None]:
        """Swap in the optimizer's averages, which Thinc's own shim never finds."""
        swapped = [(p, p.data, params[key]) for key, p in self._parameters() if key in params]
        try:
            for parameter, _, average in swapped:
                parameter.data = xp2torch(average, device=parameter.device)
            self._model.eval()
            yield
        finally:
            for parameter, current, _ in swapped:
                parameter.data = current
            self._model.eval()

    def to_bytes(self) -> bytes:
        weights = {name: t.cpu().numpy() for name, t in self._model.state_dict().items()}
        return srsly.msgpack_dumps({"format": FORMAT_VERSION, "cfg": self.cfg, "weights": weights})

    def from_bytes(self, bytes_data: bytes) -> "NetworkShim":
        saved = srsly.msgpack_loads(bytes_data)
        check_version(saved["format"])
        if saved["cfg"]:
            with torch.random.fork_rng([]):
                network = self.build(**saved["cfg"])
            network.load_state_dict({name: torch.tensor(a) for name, a in saved["weights"].items()})
        return self

    def _parameters(self) -> list[tuple[tuple[int, str], nn.Parameter]]:
        # The size is in the key so that a grown parameter gets new optimizer state.
        named = self._model.named_parameters()
        return [((self.id, f"{name} {p.numel()}"), p) for name, p in named if p.numel()]


def guard_threads() -> None:
    """Call before predicting. A forked child would hang on its parent's thread pool."""
    if os.getpid() != _FIRST_PROCESS:
        torch.set_num_threads(1)


def bundled_weights() -> dict[str, Any]:
    """The bundled model's arrays, by name."""
    model = srsly.msgpack_loads((BUNDLED / "model").read_bytes())
    return srsly.msgpack_loads(model["shims"][0][0])["weights"]


def get_shim(model: Model) -> NetworkShim:
    shim = model.shims[0]
    assert isinstance(shim, NetworkShim)
    return shim


def check_version(version: Any) -> None:
    if version != FORMAT_VERSION:
        raise InputError(
            f"This model has format version {version}, and this release reads version "
            f"{FORMAT_VERSION}. Upgrade spacy-attncnn."
        )
