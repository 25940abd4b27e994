"""Control flow under its older name."""
from torch._higher_order_ops import cond, map

__all__ = ["cond", "map"]
