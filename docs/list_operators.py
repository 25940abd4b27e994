"""Prints operators.md from the engine's op table: `husk run docs/list_operators.py`."""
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


def is_offered(name: str, value: object) -> bool:
    """Not what a module imported for its own use."""
    home = str(getattr(value, "__module__", None) or type(value).__module__)
    return callable(value) and not name.startswith("_") and name not in ("lacks", "no_attribute") and (
        home.startswith(("torch", "_husk")) or home in ("functools", "builtins") and name[0].islower())


def print_section(title: str, names: set[str]) -> None:
    words = [name + "(_)" * (f"{name}_" in names) for name in sorted(names, key=str.lower)
             if not (name.endswith("_") and name[:-1] in names)]
    print(f"\n## {title}\n\n```\n{textwrap.fill(' '.join(words), 100)}\n```")


print(HEADING, end="")
print_section("Tensor", {name for name in dir(torch.Tensor) if not name.startswith("_")})
for module in map(import_module, MODULES):
    print_section(module.__name__, {name for name, value in vars(module).items()
                                    if is_offered(name, value)})
