"""A Thinc wrapper for a PyTorch network whose sizes are known only once it has seen data."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import srsly
import torch
from thinc.api import Model, Optimizer, PyTorchShim, torch2xp
from thinc.util import get_torch_default_device
from torch import nn

from ..nn.frozen import freeze
from .saving import FORMAT_VERSION, check_version

Saved = dict[str, Any]
_FIRST_PROCESS = os.getpid()


class NetworkShim(PyTorchShim):
    """`make(**cfg)` builds the network. `cfg` is saved with the weights, and holds only data.

    `migrate` turns the cfg and weights of format 1 into today's, where those differ.
    """

    def __init__(
        self,
        make: Callable[..., nn.Module],
        learn_rate_scale: float = 1.0,
        migrate: Callable[[Saved, Saved], tuple[Saved, Saved]] | None = None,
    ) -> None:
        super().__init__(None)
        self.make, self.learn_rate_scale, self.migrate = make, learn_rate_scale, migrate
        self.network: Any = nn.Identity()
        self._frozen: Any = None
        # Thinc's choice of device holds only in the thread that made it, so keep it.
        self._device = get_torch_default_device()

    @property
    def device(self) -> torch.device:
        return self._device

    def to_device(self, device_type: str, device_id: int) -> None:
        self._device = torch.device(f"cuda:{device_id}" if device_type == "gpu" else "cpu")
        self.network, self._frozen = self.network.to(self._device), None

    def build(self, **cfg: Any) -> Any:
        self.network, self.cfg, self._frozen = self.make(**cfg).to(self._device), cfg, None
        return self.network.eval()

    def grow(self, **sizes: int) -> None:
        """Rebuild with larger sizes. Every weight keeps its index and its value."""
        old = self.network.state_dict()
        for name, new in self.build(**{**self.cfg, **sizes}).state_dict().items():
            new[tuple(map(slice, old[name].shape))] = old[name]

    def run(self, *inputs: Any) -> Any:
        """Predict with PyTorch. Threads may do so at once."""
        _guard_threads()
        with torch.inference_mode():
            return self.network(*inputs)

    @contextmanager
    def training(self) -> Iterator[Any]:
        """The network in training mode, which a user's part may depend on."""
        try:
            yield self.network.train()
        finally:
            self.network.eval()

    def frozen(self) -> Any:
        """The network for NumPy arrays, or None if it is not on the CPU."""
        _guard_threads()
        if self._frozen is None and self._device.type == "cpu":
            self._frozen = freeze(self.network)
        return self._frozen

    def finish_update(self, optimizer: Optimizer) -> None:
        for key, parameter in self._parameters():
            if parameter.grad is not None:
                weights, gradient = torch2xp(parameter.data), torch2xp(parameter.grad)
                updated, _ = optimizer(key, weights, gradient, lr_scale=self.learn_rate_scale)
                # Assigning would keep each step's array alive behind the next one's.
                parameter.data.copy_(torch.from_dlpack(updated))
                parameter.grad = None
        self._frozen = None

    @contextmanager
    def use_params(self, params: dict[Any, Any]) -> Iterator[None]:
        """Swap in the optimizer's averages, which Thinc's own shim never finds."""
        swapped = [(p, p.data, params[key]) for key, p in self._parameters() if key in params]
        try:
            for parameter, _, average in swapped:
                parameter.data = torch.from_dlpack(average).to(parameter.device)
            self._frozen = None
            yield
        finally:
            for parameter, current, _ in swapped:
                parameter.data = current
            self._frozen = None

    def to_bytes(self) -> bytes:
        weights = {name: t.cpu().numpy() for name, t in self.network.state_dict().items()}
        return srsly.msgpack_dumps({"format": FORMAT_VERSION, "cfg": self.cfg, "weights": weights})

    def from_bytes(self, bytes_data: bytes) -> "NetworkShim":
        saved = srsly.msgpack_loads(bytes_data)
        check_version(saved["format"])
        cfg, weights = saved["cfg"], saved["weights"]
        if cfg:
            if saved["format"] == 1 and self.migrate:
                cfg, weights = self.migrate(cfg, weights)
            with torch.random.fork_rng([]):
                network = self.build(**cfg)
            network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
        return self

    def __getstate__(self) -> Saved:
        """Pickle the weights as bytes.

        For a spawned process, PyTorch would move tensors to shared memory. That frees the memory
        under their NumPy views, and containers often have too little of it.
        """
        return {**vars(self), "network": self.to_bytes(), "_frozen": None}

    def __setstate__(self, state: Saved) -> None:
        self.__dict__.update(state, network=nn.Identity())
        self.from_bytes(state["network"])

    def _parameters(self) -> list[tuple[tuple[int, str], nn.Parameter]]:
        # The size is in the key so that a grown parameter gets new optimizer state.
        named = self.network.named_parameters()
        return [((self.id, f"{name} {p.numel()}"), p) for name, p in named if p.numel()]


def get_shim(model: Model) -> NetworkShim:
    shim = model.shims[0]
    assert isinstance(shim, NetworkShim)
    return shim


def _guard_threads() -> None:
    """A forked child would hang on its parent's thread pool, so it gets one thread."""
    if os.getpid() != _FIRST_PROCESS:
        torch.set_num_threads(1)
