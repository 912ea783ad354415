"""From logits to a loss. Class 0 stands for no relation."""

import torch
from torch import Tensor
from torch.nn import functional as F

IMPOSSIBLE = -1e4


def loss(
    logits: Tensor,
    targets: Tensor,
    trained: Tensor,
    *,
    multi_label: bool,
    consistency: float,
    temperature: float,
) -> Tensor:
    """The mean over pairs of the cross-entropy, and of R-Drop's term if there are two passes.

    `logits` is (passes, pairs, classes). `targets` and `trained` are (pairs, classes); a class that
    is not `trained` on a pair gets no gradient. The probabilities are a softmax or, with
    `multi_label`, σ(logit - the logit of class 0) for each class. R-Drop adds the symmetric KL
    divergence between two passes, times `consistency`. `temperature` softens scores and targets.
    """
    logits = torch.where(trained, logits / temperature, IMPOSSIBLE)
    if multi_label:
        odds = (logits - logits[..., :1])[..., 1:]
        logs = torch.cat([F.logsigmoid(odds), F.logsigmoid(-odds)], -1)
        wanted = (targets[:, 1:].logit() / temperature).sigmoid() * trained[:, 1:]
        targets = torch.cat([wanted, 1 - wanted], -1)
    else:
        logs = logits.log_softmax(-1)
        targets = F.normalize((targets * trained) ** (1 / temperature), p=1)
    total = -(targets * logs).sum(-1).mean()
    if len(logits) == 2:
        one, other = logs
        total = total + consistency / 2 * ((one.exp() - other.exp()) * (one - other)).sum(-1).mean()
    return total
