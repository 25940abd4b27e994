"""The transforms under their older name."""
from torch._missing import no_attribute
from torch.func import functionalize, grad, grad_and_value, hessian, jacfwd, jacrev, jvp, vjp, vmap

__all__ = ["functionalize", "grad", "grad_and_value", "hessian", "jacfwd", "jacrev", "jvp",
           "make_fx", "vjp", "vmap"]
__getattr__ = no_attribute(__name__, on_demand=("experimental",),
                           borrowed={"make_fx": "torch.fx.experimental.proxy_tensor"})
