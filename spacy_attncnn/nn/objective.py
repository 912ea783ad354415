"""From logits to a loss. Class 0 stands for no relation."""

import torch
from torch import Tensor
from torch.nn import functional as F

IMPOSSIBLE = -1e4


def loss(
    logits: Tensor,
    targets: Tensor,
    allowed: Tensor,
    *,
    multi_label: bool,
    consistency: float,
    temperature: float,
) -> Tensor:
    """The mean over pairs of cross-entropy, plus R-Drop's symmetric KL between two passes.

    `logits` is (passes, pairs, classes); `targets` and `allowed` are (pairs, classes). With
    `multi_label`, each class competes with class 0 alone. `temperature` softens both sides.
    """
    logits = torch.where(allowed, logits / temperature, IMPOSSIBLE)
    if multi_label:
        odds = (logits - logits[..., :1])[..., 1:]
        logs = torch.cat([F.logsigmoid(odds), F.logsigmoid(-odds)], -1)
        shares = (targets[:, 1:].logit() / temperature).sigmoid()
        targets = torch.cat([shares, 1 - shares], -1)
    else:
        logs = logits.log_softmax(-1)
        targets = F.normalize(targets ** (1 / temperature), p=1)
    total = -(targets * logs).sum(-1).mean()
    if len(logits) == 2:
        shares = logs.exp()
        total = (
            total + consistency / 2 * ((shares[0] - shares[1]) * (logs[0] - logs[1])).sum(-1).mean()
        )
    return total
