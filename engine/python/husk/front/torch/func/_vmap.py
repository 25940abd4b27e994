"""vmap: matches in_dims and out_dims to the pytrees that they describe."""
from __future__ import annotations

from typing import Any

from _husk import UNMAPPED, Tensor

from torch._mistakes import mistaken
from torch.func._call import Call, Function, Transform, Tree, check_chunk_size, randomness_code
from torch.utils._pytree import tree_flatten, tree_leaves, tree_structure


def _spread(option: str, dims: Any, tree: Any) -> list[Any]:
    """An entry of `dims` for each leaf. As in PyTorch, a dict's come in the order of `dims`."""
    entries, spec = tree_flatten(dims)
    try:
        parts = spec.flatten_up_to(tree)
    except ValueError:
        raise mistaken("bad-dims", ValueError(
            f"vmap: {option}={dims!r} does not fit the structure "
            f"{tree_structure(tree)}")) from None
    return [entry for entry, part in zip(entries, parts) for _ in tree_leaves(part)]


def dims_of_tensors(option: str, dims: Any, tree: Any, leaves: list[Any]) -> list[int]:
    """An entry for each of the leaves of `tree` that is a tensor."""
    spread = _spread(option, dims, tree)
    for dim, leaf in zip(spread, leaves):
        if dim is not None and not isinstance(dim, int):
            raise mistaken("bad-dims", ValueError(
                f"vmap: {option} holds integers and None, not {dim!r}"))
        if dim is not None and not isinstance(leaf, Tensor):
            raise mistaken("bad-dims" if option == "in_dims" else "bad-output", ValueError(
                f"vmap: {option} maps a {type(leaf).__name__}, but only tensors have "
                f"dimensions. Make it a tensor, or give None as its entry of {option}"))
    return [UNMAPPED if dim is None else int(dim)
            for dim, leaf in zip(spread, leaves) if isinstance(leaf, Tensor)]


class _Mapping(Call):
    """Keyword arguments reach the function untouched."""

    def __init__(self, transform: Transform, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        super().__init__(transform, args, {})
        self.keywords = kwargs

    def in_dims(self, args: tuple[Any, ...]) -> list[int]:
        dims = self.transform.options["in_dims"]
        if not isinstance(dims, (int, tuple)):
            raise mistaken("bad-dims", ValueError(
                "vmap: in_dims must be an integer, or a tuple with an entry for each "
                f"positional argument, not {dims!r}"))
        return dims_of_tensors("in_dims", dims, args, self.arguments.leaves)

    def run(self, inputs: tuple[Tensor, ...]) -> Any:
        return self.transform.function(*self.arguments.holding(inputs)[0], **self.keywords)

    def split(self, output: Any) -> tuple[list[Tensor], list[Tensor], list[int]]:
        dims = self.transform.options["out_dims"]
        if isinstance(output, Tensor) and isinstance(dims, tuple) and len(dims) == 1:
            dims = dims[0]
        outputs = self.outputs = Tree(output)
        return outputs.tensors(), [], dims_of_tensors("out_dims", dims, output, outputs.leaves)


def vmap(func: Function, in_dims: Any = 0, out_dims: Any = 0, randomness: str = "error", *,
         chunk_size: int | None = None) -> Function:
    """Returns `func`, mapped over one dimension of its positional arguments."""
    transform = Transform("vmap", func, in_dims=in_dims, out_dims=out_dims, randomness=randomness,
                          chunk_size=chunk_size)
    code = randomness_code(randomness)
    check_chunk_size("vmap", chunk_size)

    def mapped(*args: Any, **kwargs: Any) -> Any:
        call = _Mapping(transform, args, kwargs)
        values = call.start("vmap", call.in_dims(args), (), chunk_size, code)[0]
        return call.outputs.holding(values)

    return transform.dress(mapped)
