"""Run an outside encoder, such as a transformer, for the relation network."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from spacy.tokens import Doc
from thinc.api import Model, torch2xp, xp2torch

from ..batching import batched
from ..errors import InputError
from .shim import get_shim

CPU_PIECES, GPU_PIECES = 1024, 16_384
"""Word pieces in one pass of a transformer."""


def context_width(tok2vec: Model, docs: Sequence[Doc]) -> int:
    """spacy-transformers' layers leave their width unset, so ask a listener or try a Doc."""
    if width := tok2vec.maybe_get_dim("nO"):
        return width
    if tok2vec.has_ref("listener"):
        return tok2vec.get_ref("listener").get_dim("nO")
    return tok2vec.predict(list(docs[:1]))[0].shape[1]


def encode(
    model: Model, docs: Sequence[Doc], is_train: bool
) -> tuple[torch.Tensor | None, Callable[[], Any]]:
    """An outside encoder's row for each token of the batch, from one pass over each Doc."""
    if not model.layers:
        return None, lambda: None
    tok2vec = model.layers[0]
    arrays, backprop = tok2vec(list(docs), True) if is_train else (_predict(tok2vec, docs), id)
    filled = [array for array in arrays if len(array)]
    if any(a.shape[1] != get_shim(model).cfg["context_width"] or not a.any() for a in filled):
        raise InputError(
            "The relation component listens to a tok2vec or transformer that has not run on this "
            "Doc. Put that component before it in the pipeline, and do not disable it."
        )
    context = xp2torch(model.ops.xp.concatenate(filled), requires_grad=is_train)

    def backprop_context() -> Any:
        gradient = torch2xp(torch.zeros_like(context) if context.grad is None else context.grad)
        return backprop(
            model.ops.xp.split(gradient, np.cumsum([len(d) for d in docs])[:-1].tolist())
        )

    return context, backprop_context


def _predict(tok2vec: Model, docs: Sequence[Doc]) -> list[Any]:
    """A transformer pads to its longest text, so it gets texts of like length together."""
    layer: Any = next((layer for layer in tok2vec.walk() if layer.name == "transformer"), None)
    if layer is None:
        return tok2vec.predict(list(docs))
    docs = [doc for doc in docs if len(doc)]
    # The layer's own padding setting: the tokenizer keeps it as state, which threads share.
    sizes = [len(layer.tokenizer(d.text, padding="longest", verbose=False).input_ids) for d in docs]
    order = sorted(range(len(docs)), key=sizes.__getitem__)
    total = CPU_PIECES if layer.transformer.device.type == "cpu" else GPU_PIECES
    arrays: dict[int, Any] = {}
    for group in batched(order, sizes.__getitem__, most=total, total=total):
        arrays.update(zip(group, tok2vec.predict([docs[i] for i in group]), strict=True))
    return [arrays[i] for i in range(len(docs))]
