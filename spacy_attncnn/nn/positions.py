"""The position embeddings' share of the convolution, as two small tables.

A window of three distances to an entity is fixed by the middle token's *place*:

    place = edge * (2 * REACH + 6) + spot

`spot` is the signed distance, clipped to one past REACH and shifted to start at 0. Three more spots
follow, for the first, a middle and the last token of an entity of several. `edge` has bit 0 set
at the start of a context and bit 1 at its end, where the window holds padding.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

REACH = 30
"""Distances beyond this many tokens share one embedding."""
DISTANCES = 2 * REACH + 1
SPOTS = 2 * REACH + 6
PLACES = 4 * SPOTS


def _windows() -> Tensor:
    """(places, 3) the embedding row of each token in the window; DISTANCES for padding."""
    spots = [[d - 1, d, d + 1] for d in range(-REACH - 1, REACH + 2)]
    spots += [[-1, 0, 0], [0, 0, 0], [0, 0, 1]]
    windows = (torch.tensor(spots).clamp(-REACH, REACH) + REACH).repeat(4, 1, 1)
    windows[[1, 3], :, 0] = DISTANCES
    windows[[2, 3], :, 2] = DISTANCES
    return windows.view(PLACES, 3)


class Positions(nn.Module):
    windows: Tensor

    def __init__(self, *, width: int, filters: int) -> None:
        super().__init__()
        self.embeddings = nn.Parameter(torch.randn(2, DISTANCES, width) * 0.2)
        self.weight = nn.Parameter(torch.empty(2, 3 * width, filters).uniform_(-0.1, 0.1))
        self.register_buffer("windows", _windows(), persistent=False)

    def forward(self) -> Tensor:
        """(2, places, filters), for the first and the second entity."""
        padded = F.pad(self.embeddings, (0, 0, 0, 1))
        windows = padded.index_select(1, self.windows.view(-1)).view(2, PLACES, -1)
        return torch.bmm(windows, self.weight)
