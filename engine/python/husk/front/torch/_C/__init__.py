"""Of PyTorch's internals, only those that concern transforms."""
from torch._C import _functorch
from torch._missing import no_attribute

_are_functorch_transforms_active = _functorch.are_transforms_active
_is_fwd_grad_enabled = _functorch.get_fwd_grad_enabled
_set_fwd_grad_enabled = _functorch.set_fwd_grad_enabled


def _disabled_torch_function_impl(*args: object, **kwargs: object) -> object:
    """As a subclass's __torch_function__, it says that only __torch_dispatch__ is wanted."""
    return NotImplemented


__getattr__ = no_attribute(__name__)
