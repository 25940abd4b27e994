"""Prints what each case, a line of Python, gives or raises."""
import torch
from torch.utils._pytree import tree_map_only


def described(tensor):
    return tensor.dtype, tensor.tolist()


def examine_cases(cases, names, before_each=""):
    """A case is statements and then an expression, apart by semicolons."""
    for case in filter(None, cases.splitlines()):
        *statements, expression = case.split("; ")
        scope = vars(torch.func) | names
        try:
            exec("\n".join([before_each, *statements]), scope)
            print(case, "->", tree_map_only(torch.Tensor, described, eval(expression, scope)))
        except Exception as error:
            print(case, "raises", type(error).__name__)
