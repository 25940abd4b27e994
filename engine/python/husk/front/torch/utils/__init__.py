"""Of PyTorch's utilities, only pytrees."""
from torch._missing import no_attribute
from torch.utils import _pytree  # noqa: F401

__getattr__ = no_attribute(__name__)
