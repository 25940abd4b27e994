"""A wrapper subclass that runs each op on two tensors, of which the second may be absent."""
import torch
from torch.utils._python_dispatch import return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map_only


class Pair(torch.Tensor):
    @staticmethod
    def __new__(cls, a, b=None):
        return torch.Tensor._make_wrapper_subclass(
            cls, a.shape, strides=a.stride(), storage_offset=a.storage_offset(), dtype=a.dtype,
            device=a.device)

    def __init__(self, a, b=None):
        self.a, self.b = a, b

    def __repr__(self):
        return f"Pair({self.a.tolist()}, {None if self.b is None else self.b.tolist()})"

    def __tensor_flatten__(self):
        return ["a"] if self.b is None else ["a", "b"], None

    @staticmethod
    def __tensor_unflatten__(inner, context, outer_size, outer_stride):
        return Pair(inner["a"], inner.get("b"))

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        def run(pick):
            picked, keywords = tree_map_only(cls, pick, (args, kwargs or {}))
            return func(*picked, **keywords)

        a = run(lambda t: t.a)
        has_b = any(t.b is not None for t in tree_leaves((args, kwargs)) if isinstance(t, cls))
        b = run(lambda t: t.a if t.b is None else t.b) if has_b else None
        if isinstance(a, (tuple, list)):
            out = type(a)(cls(*both) for both in zip(a, b or [None] * len(a)))
        else:
            out = cls(a, b) if isinstance(a, torch.Tensor) else a
        return return_and_correct_aliasing(func, args, kwargs, out)
