"""Sharing memory with other libraries."""
from torch._sharing import from_dlpack, to_dlpack

__all__ = ["from_dlpack", "to_dlpack"]
