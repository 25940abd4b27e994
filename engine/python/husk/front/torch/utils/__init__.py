"""Of PyTorch's utilities, only pytrees, DLPack and what wrapper subclasses use."""
from torch._missing import no_attribute
from torch.utils import _pytree, dlpack

__getattr__ = no_attribute(__name__, on_demand=("_python_dispatch",))
