"""Shen and Huang's equations as written: the whole network, once for each pair.

The tests hold the shared-work network to this, and the speed benchmark times it.
"""

import torch
from torch.nn import functional as F

from spacy_attncnn.models.lexicon import word_ids
from spacy_attncnn.models.tokens import POS, TAG_ROWS, Tokens
from spacy_attncnn.nn.positions import REACH


def read_tokens(network, doc):
    """Each token's word vector, and its row of the POS embedding."""
    tokens, words = Tokens([doc]), network.embedding["words"]
    vectors = words.static(torch.from_numpy(word_ids(words, tokens)[:, 0]))
    return vectors, torch.from_numpy(TAG_ROWS[tokens.table[:, POS]])


def score_pair(network, words, tags, first, second):
    """`words` is (tokens, width), and the entities are (start, end). Gives logits and attention."""
    convolution, attention = network.features["convolution"], network.features["attention"]
    scorer, tokens = network.scorer, torch.arange(len(words))
    inputs, summaries, weights = [words, network.embedding["pos"].vectors[tags]], [], []
    for role, (start, end) in enumerate((first, second)):
        distances = (tokens - tokens.clamp(start, end - 1)).clamp(-REACH, REACH)
        inputs.append(convolution.positions.embeddings[role][distances + REACH])

        entity = words[start:end].mean(0).expand_as(words)
        weight = torch.cat([attention.word.weight, attention.entity.weight], 1)
        hidden = F.linear(torch.cat([words, entity], 1), weight, attention.entity.bias)
        weights.append((hidden.tanh() @ attention.score).softmax(0))
        summaries.append(weights[-1] @ words)

    of_positions = convolution.positions.weight.view(2, 3, -1, convolution.width)
    kernel = torch.cat(
        [convolution.words.weight.permute(1, 2, 0), *of_positions.permute(0, 3, 2, 1)], 1
    )
    convolved = F.conv1d(torch.cat(inputs, 1).T, kernel, convolution.words.bias, padding=1)
    features = torch.cat([convolved.tanh().amax(1), *summaries])
    weight = torch.cat([scorer.hidden.weight, *scorer.roles], 1)
    hidden = F.linear(features, weight, scorer.hidden.bias).tanh()
    return F.linear(hidden, scorer.output.weight, scorer.output.bias), weights
