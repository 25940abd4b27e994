"""Prints operators.md from the engine's op table: `husk run docs/list_operators.py`."""
import functools
import textwrap
from importlib import import_module

import torch

HEADING = """\
# Operators

Every name that scripts can use, as `docs/list_operators.py` prints them. `NAME(_)` has an in-place
form too. For an op, `torch.sum.signatures` gives the arguments; [Scripts](scripts.md) has the rest.
"""
MODULES = """torch torch.func torch.linalg torch.special torch.nn.functional torch.nn torch.nn.init
    torch.nn.utils torch.optim torch.optim.lr_scheduler torch.autograd torch.autograd.forward_ad
    torch.autograd.functional torch.testing""".split()

# Names that modules import from each other, and where each belongs.
IMPORTED = {
    **dict.fromkeys(["Tensor", "tensor", "as_tensor"], ["torch"]),
    **dict.fromkeys(["no_grad", "enable_grad"], ["torch", "torch.autograd"]),
    **dict.fromkeys(["lacks", "no_attribute", "tree_flatten", "get_fwd_grad_enabled"], []),
    "grad": ["torch.func", "torch.autograd"],
    "Optimizer": ["torch.optim"],
}


def is_offered(module: str, name: str, value: object) -> bool:
    """Not what a module imported for its own use."""
    home = str(getattr(value, "__module__", None) or type(value).__module__)
    is_borrowed = name in IMPORTED and module not in IMPORTED[name]
    return (callable(value) and not name.startswith("_") and not is_borrowed
            and (home.startswith(("torch", "_husk")) or isinstance(value, functools.partial)))


def print_section(title: str, names: set[str]) -> None:
    words = [name + "(_)" * (f"{name}_" in names) for name in sorted(names, key=str.swapcase)
             if not (name.endswith("_") and name[:-1] in names)]
    print(f"\n## {title}\n\n```\n{textwrap.fill(' '.join(words), 100)}\n```")


print(HEADING, end="")
print_section("Tensor", {name for name in dir(torch.Tensor) if not name.startswith("_")})
for module in map(import_module, MODULES):
    print_section(module.__name__, {name for name, value in vars(module).items()
                                    if is_offered(module.__name__, name, value)})
