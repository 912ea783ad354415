"""Mixed precision for transformers. spacy-transformers' own setting fails without a GPU."""

from collections.abc import Callable
from typing import Any

import torch
from spacy import registry
from spacy.language import Language


def has_bfloat16(device: str) -> bool:
    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    from llvmlite.binding import get_host_cpu_features  # numba's compiler, which is slow to import

    return device == "cpu" and get_host_cpu_features().get("avx512bf16", False)


@registry.callbacks("attncnn.mixed_precision.v1")
def make_mixed_precision() -> Callable[[Language], Language]:
    """For [initialize.after_init], so that it holds in training and not in the saved pipeline."""
    return use_mixed_precision


def use_mixed_precision(nlp: Language) -> Language:
    """Multiply in bfloat16 in the pipeline's transformers, where the hardware can."""
    for _, component in nlp.pipeline:
        for layer in component.model.walk() if hasattr(component, "model") else ():
            if layer.name == "transformer" and has_bfloat16(layer.transformer.device.type):
                hooks = _Autocast(layer.transformer.device.type)
                layer.transformer.register_forward_pre_hook(hooks.before)
                layer.transformer.register_forward_hook(hooks.after, always_call=True)
    return nlp


class _Autocast:
    """Two hooks that run a module's forward pass under autocast, and give float32 outputs."""

    def __init__(self, device: str) -> None:
        self.context = torch.autocast(device, torch.bfloat16)

    def before(self, module: Any, inputs: Any) -> None:
        self.context.__enter__()

    def after(self, module: Any, inputs: Any, output: Any) -> None:
        self.context.__exit__(None, None, None)
        for name, value in (output or {}).items():
            if isinstance(value, torch.Tensor):
                output[name] = value.float()
