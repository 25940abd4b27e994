"""The function transforms."""
import _husk
from _husk import Tensor

from torch._missing import no_attribute
from torch.func._derivatives import grad, grad_and_value, jvp, linearize, vjp
from torch.func._functionalize import functionalize
from torch.func._jacobians import hessian, jacfwd, jacrev
from torch.func._modules import functional_call, replace_all_batch_norm_modules_, stack_module_state
from torch.func._vmap import vmap

__all__ = ["debug_unwrap", "functional_call", "functionalize", "grad", "grad_and_value", "hessian",
           "jacfwd", "jacrev", "jvp", "linearize", "replace_all_batch_norm_modules_",
           "stack_module_state", "vjp", "vmap"]


def debug_unwrap(tensor: Tensor, *, recurse: bool = True) -> Tensor:
    """The tensor behind the wrappers, to look at. Transforms do not follow what is done with it."""
    return _husk.debug_unwrap(tensor, recurse)


__getattr__ = no_attribute(__name__)
