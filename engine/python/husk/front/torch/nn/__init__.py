"""Neural networks."""
from torch._missing import no_attribute
from torch.nn import functional

__getattr__ = no_attribute(__name__)
