"""The transforms under their older name."""
from torch._missing import no_attribute
from torch.func import functionalize, grad, grad_and_value, hessian, jacfwd, jacrev, jvp, vjp, vmap

__all__ = ["functionalize", "grad", "grad_and_value", "hessian", "jacfwd", "jacrev", "jvp", "vjp",
           "vmap"]
__path__: list[str] = []
__getattr__ = no_attribute(__name__)
