"""Shen and Huang's equations as written: the whole network, once for each pair.

The tests hold the shared-work network to this, and the speed benchmark times it.
"""

import torch
from torch.nn import functional as F

from spacy_attncnn.nn.positions import REACH


def score_pair(network, words, tags, first, second):
    """`words` is (tokens, width), and the entities are (start, end). Gives logits and attention."""
    tokens = torch.arange(len(words))
    inputs, summaries, attention = [words, network.tags[tags]], [], []
    for role, (start, end) in enumerate((first, second)):
        distances = (tokens - tokens.clamp(start, end - 1)).clamp(-REACH, REACH)
        inputs.append(network.positions.embeddings[role][distances + REACH])

        entity = words[start:end].mean(0).expand_as(words)
        weight = torch.cat([network.attention.word.weight, network.attention.entity.weight], 1)
        hidden = F.linear(torch.cat([words, entity], 1), weight, network.attention.entity.bias)
        attention.append((hidden.tanh() @ network.attention.score).softmax(0))
        summaries.append(attention[-1] @ words)

    filters = network.design.filters
    kernel = torch.cat(
        [
            network.convolution.weight.permute(1, 2, 0),
            *(w.view(3, -1, filters).permute(2, 1, 0) for w in network.positions.weight),
        ],
        1,
    )
    convolved = F.conv1d(torch.cat(inputs, 1).T, kernel, network.convolution.bias, padding=1)
    features = torch.cat([convolved.tanh().amax(1), *summaries])
    weight = torch.cat([network.hidden.weight, *network.roles], 1)
    return network.output(F.linear(features, weight, network.hidden.bias).tanh()), attention
