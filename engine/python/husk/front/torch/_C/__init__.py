"""Of PyTorch's internals, only those that look at transforms."""
from torch._C import _functorch
from torch._missing import no_attribute

__getattr__ = no_attribute(__name__)
