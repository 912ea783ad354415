"""Batches that are bounded in both count and size."""

from collections.abc import Callable, Iterable, Iterator


def batched[Item](
    items: Iterable[Item], size_of: Callable[[Item], int], *, most: int, total: int
) -> Iterator[list[Item]]:
    """A batch ends at `most` items, or with the item that brings its size to `total`."""
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if len(batch) >= most or size >= total:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
