"""Which blocks of queries and keys an attention visits."""
from __future__ import annotations

from collections.abc import Callable
from itertools import islice, product
from math import prod
from typing import Any

import torch
from torch._missing import lacks
from torch.utils._pytree import register_pytree_node

MaskMod = Callable[[Any, Any, Any, Any], Any]
EMPTY, PARTIAL, FULL = range(3)
DEFAULT_BLOCK = 128


def noop_mask(batch: Any, head: Any, token_q: Any, token_kv: Any) -> Any:
    return batch.new_ones((), dtype=torch.bool)


def sliced_mask_mod(batch: Any, head: Any, token_q: Any, token_kv: Any) -> Any:
    raise RuntimeError("a slice of a BlockMask has no mask_mod, since its positions have moved. "
                       "Give it one that allows for that: sliced.mask_mod = ...")


def as_pair(size: int | tuple[int, int]) -> tuple[int, int]:
    return (size, size) if isinstance(size, int) else (size[0], size[1])


def count_blocks(length: int, block: int) -> int:
    return -(-length // block)


def _listed(counts: Any, indices: Any, n_columns: int) -> Any:
    """Whether each column is among the first `counts` of the `indices` in its row."""
    is_used = torch.arange(indices.shape[-1]) < counts.unsqueeze(-1)
    columns = torch.where(is_used, indices.long(), n_columns)
    nowhere = torch.zeros((*indices.shape[:-1], n_columns + 1), dtype=torch.bool)
    return nowhere.scatter(-1, columns, True)[..., :n_columns]


def _lists_of(state: int, by_key: bool) -> tuple[property, property]:
    """PyTorch's form of the blocks in `state`: how many each row has, and which."""
    def chosen(mask: BlockMask) -> Any:
        return ((mask._blocks.mT if by_key else mask._blocks) == state).int()

    def counts(mask: BlockMask) -> Any:
        return chosen(mask).sum(-1).int() if mask._lists(state) else None

    def indices(mask: BlockMask) -> Any:
        if not mask._lists(state):
            return None
        return chosen(mask).argsort(dim=-1, descending=True, stable=True).int()

    return property(counts), property(indices)


class BlockMask:
    """Holds a state for each block. PyTorch's lists of blocks are worked out when they are read."""

    kv_num_blocks, kv_indices = _lists_of(PARTIAL, by_key=False)
    full_kv_num_blocks, full_kv_indices = _lists_of(FULL, by_key=False)
    q_num_blocks, q_indices = _lists_of(PARTIAL, by_key=True)
    full_q_num_blocks, full_q_indices = _lists_of(FULL, by_key=True)

    _blocks: Any
    _has_full: bool
    seq_lengths: tuple[int, int]
    BLOCK_SIZE: tuple[int, int]
    mask_mod: MaskMod

    def __init__(self, seq_lengths: tuple[int, int], kv_num_blocks: Any, kv_indices: Any,
                 full_kv_num_blocks: Any, full_kv_indices: Any, q_num_blocks: Any, q_indices: Any,
                 full_q_num_blocks: Any, full_q_indices: Any,
                 BLOCK_SIZE: int | tuple[int, int] = DEFAULT_BLOCK,
                 mask_mod: MaskMod = noop_mask) -> None:
        """The lists by key say again what those by query do."""
        if kv_indices.ndim < 2:
            raise RuntimeError("kv_indices needs an axis for the query blocks and one for the list")
        if (full_kv_num_blocks is None) != (full_kv_indices is None):
            raise AssertionError("full_kv_num_blocks and full_kv_indices come together")
        self.seq_lengths, self.BLOCK_SIZE = as_pair(seq_lengths), as_pair(BLOCK_SIZE)
        self.mask_mod = mask_mod
        self._has_full = full_kv_indices is not None
        columns = max(count_blocks(seq_lengths[1], self.BLOCK_SIZE[1]), kv_indices.shape[-1])
        self._blocks = _listed(kv_num_blocks, kv_indices, columns).int()
        if self._has_full:
            is_full = _listed(full_kv_num_blocks, full_kv_indices, columns)
            self._blocks = self._blocks.masked_fill(is_full, FULL)

    @classmethod
    def from_kv_blocks(cls, kv_num_blocks: Any, kv_indices: Any, full_kv_num_blocks: Any = None,
                       full_kv_indices: Any = None,
                       BLOCK_SIZE: int | tuple[int, int] = DEFAULT_BLOCK,
                       mask_mod: MaskMod | None = None, seq_lengths: tuple[int, int] | None = None,
                       compute_q_blocks: bool = True) -> BlockMask:
        rows, columns = as_pair(BLOCK_SIZE)
        lengths = seq_lengths or (kv_indices.shape[-2] * rows, kv_indices.shape[-1] * columns)
        return cls(lengths, kv_num_blocks, kv_indices, full_kv_num_blocks, full_kv_indices,
                   None, None, None, None, BLOCK_SIZE, mask_mod or noop_mask)

    @classmethod
    def _of(cls, blocks: Any, seq_lengths: tuple[int, int], block_size: tuple[int, int],
            mask_mod: MaskMod, has_full: bool) -> BlockMask:
        mask = cls.__new__(cls)
        vars(mask).update(_blocks=blocks, seq_lengths=seq_lengths, BLOCK_SIZE=block_size,
                          mask_mod=mask_mod, _has_full=has_full)
        return mask

    def _lists(self, state: int) -> bool:
        return state != FULL or self._has_full

    def _covering_blocks(self) -> Any:
        """Four axes, with no block beyond the lengths."""
        rows, columns = map(count_blocks, self.seq_lengths, self.BLOCK_SIZE)
        blocks = self._blocks
        if blocks.shape[-2:] != (rows, columns):
            blocks = blocks[..., :rows, :columns]
        return blocks if blocks.ndim >= 4 else blocks[(None,) * (4 - blocks.ndim)]

    def _adjust(self, new_q_len: int, new_kv_len: int) -> BlockMask:
        rows, columns = map(count_blocks, (new_q_len, new_kv_len), self.BLOCK_SIZE)
        return self._of(self._blocks[..., :rows, :columns], (new_q_len, new_kv_len),
                        self.BLOCK_SIZE, self.mask_mod, self._has_full)

    def __getitem__(self, index: Any) -> BlockMask:
        """By batch, head and block of queries. An integer keeps its axis."""
        items = index if isinstance(index, tuple) else (index,)
        if len(items) > 3:
            raise IndexError("a BlockMask is indexed by batch, head and block of queries")
        items = tuple(slice(item, item + 1 or None) if isinstance(item, int) else item
                      for item in (*items, *[slice(None)] * (3 - len(items))))
        blocks = self._blocks[items]
        length, block = blocks.shape[-2] * self.BLOCK_SIZE[0], self.BLOCK_SIZE[0]
        if isinstance(items[2], slice):
            length = sum(min(block, self.seq_lengths[0] - row * block)
                         for row in range(self._blocks.shape[-2])[items[2]])
        return self._of(blocks, (length, self.seq_lengths[1]), self.BLOCK_SIZE, sliced_mask_mod,
                        self._has_full)

    @property
    def shape(self) -> tuple[int, ...]:
        return (*self._blocks.shape[:-2], *self.seq_lengths)

    def numel(self) -> int:
        return prod(self.shape)

    def to_dense(self) -> Any:
        return (self._blocks != EMPTY).int()

    def sparsity(self) -> float:
        """The blocks that are skipped, in percent."""
        n_blocks = prod(map(count_blocks, self.seq_lengths, self.BLOCK_SIZE))
        total: int = prod(self._blocks.shape[:-2]) * n_blocks
        return 100 * (1 - int(self.to_dense().sum()) / total)

    def to(self, device: Any) -> BlockMask:
        return self._of(self._blocks.to(device), self.seq_lengths, self.BLOCK_SIZE, self.mask_mod,
                        self._has_full)

    def to_string(self, grid_size: int | tuple[int, int] = (20, 20), limit: int = 4) -> str:
        """Draws the first `limit` heads, each in at most `grid_size` squares."""
        dense = self.to_dense()
        grid = as_pair(dense.shape[-2:] if grid_size == -1 else grid_size)
        heads = list(islice(product(*map(range, dense.shape[:-2])), limit + 1))
        drawn = [f"{head}\n" * bool(head) + _drawing(dense[head], grid) for head in heads[:limit]]
        return "\n".join(drawn + ["..."] * (len(heads) > limit))

    def __repr__(self) -> str:
        return (f"BlockMask(shape={self.shape}, sparsity={self.sparsity():.2f}%, \n"
                f"{self.to_string().strip()}\n)")

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(lacks(f"BlockMask.{name}"))


def _drawing(blocks: Any, grid: tuple[int, int]) -> str:
    height, width = (max(1, count_blocks(*sizes)) for sizes in zip(blocks.shape, grid))

    def square(row: int, column: int) -> str:
        part = blocks[row:row + height, column:column + width]
        return "██" if part.all() else "░░" if part.any() else "  "

    return "".join("".join(square(row, column) for column in range(0, blocks.shape[1], width))
                   + "\n" for row in range(0, blocks.shape[0], height))


def _flatten(mask: BlockMask) -> tuple[list[Any], Any]:
    return [mask._blocks], (mask.seq_lengths, mask.BLOCK_SIZE, mask.mask_mod, mask._has_full)


def _unflatten(leaves: Any, rest: Any) -> BlockMask:
    return BlockMask._of(*leaves, *rest)


register_pytree_node(BlockMask, _flatten, _unflatten)
