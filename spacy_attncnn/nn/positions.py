"""What the position embeddings add to the convolution, as one small table for each entity.

The paper joins an embedding of its distance to each entity to every token, and convolves the
result. The convolution is linear, so the positions' part of it depends only on the three distances
in the window. A *position code* names those three:

    position code = edge * DISTANCE_CODES + distance code

- The distance code is the middle token's signed distance to the entity, clipped to REACH + 1 and
  shifted to start at 0. Three more codes stand for the first, a middle and the last token of an
  entity of several tokens.
- `edge` is 1 at the start of a context, 2 at its end and 3 at both. There the window has padding.
"""

import torch
from torch import Tensor, nn

from .frozen import constant

REACH = 30
"""Distances beyond this many tokens have one embedding."""
DISTANCES = 2 * REACH + 1
DISTANCE_CODES = 2 * REACH + 6
POSITIONS = 4 * DISTANCE_CODES


def _windows() -> Tensor:
    """(positions, 3) the embedding row of each token in the window; DISTANCES for padding."""
    distances = [[d - 1, d, d + 1] for d in range(-REACH - 1, REACH + 2)]
    distances += [[-1, 0, 0], [0, 0, 0], [0, 0, 1]]
    windows = (torch.tensor(distances).clamp(-REACH, REACH) + REACH).repeat(4, 1, 1)
    windows[[1, 3], :, 0] = DISTANCES
    windows[[2, 3], :, 2] = DISTANCES
    return windows.view(POSITIONS, 3)


class Positions(nn.Module):
    windows: Tensor

    def __init__(self, *, width: int, filters: int) -> None:
        super().__init__()
        self.embeddings = nn.Parameter(torch.randn(2, DISTANCES, width) * 0.2)
        self.weight = nn.Parameter(torch.empty(2, 3 * width, filters).uniform_(-0.1, 0.1))
        self.register_buffer("windows", _windows(), persistent=False)

    @constant
    def tables(self) -> Tensor:
        """(2, positions, filters), for the first and the second entity."""
        padded = torch.cat([self.embeddings, torch.zeros_like(self.embeddings[:, :1])], 1)
        windows = padded.index_select(1, self.windows.view(-1)).view(
            2, POSITIONS, self.weight.shape[1]
        )
        return torch.bmm(windows, self.weight)
