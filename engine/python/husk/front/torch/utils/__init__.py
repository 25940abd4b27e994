"""Of PyTorch's utilities, only pytrees."""
from torch._missing import no_attribute
from torch.utils import _pytree

__getattr__ = no_attribute(__name__)
