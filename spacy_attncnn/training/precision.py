"""Mixed precision for transformers. spacy-transformers' own setting fails without a GPU."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from spacy import registry
from spacy.language import Language


def has_bfloat16(device: str) -> bool:
    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device == "cpu" and torch.cpu._is_avx512_bf16_supported()


@registry.callbacks("attncnn.mixed_precision.v1")
def make_mixed_precision() -> Callable[[Language], Language]:
    """For [initialize.after_init], so that it holds in training and not in the saved pipeline."""
    return use_mixed_precision


def use_mixed_precision(nlp: Language) -> Language:
    """Multiply in bfloat16 in the pipeline's transformers, where the hardware can."""
    for _, component in nlp.pipeline:
        for layer in component.model.walk() if hasattr(component, "model") else ():
            if layer.name == "transformer" and has_bfloat16(layer.transformer.device.type):
                module = layer.transformer
                module.forward = partial(_autocast, module.device.type, module.forward)
    return nlp


def _autocast(device: str, forward: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    with torch.autocast(device, torch.bfloat16):
        output = forward(*args, **kwargs)
    for name, value in output.items():
        if isinstance(value, torch.Tensor):
            output[name] = value.float()
    return output
