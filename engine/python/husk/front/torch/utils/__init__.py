"""Of PyTorch's utilities, only pytrees and DLPack."""
from torch._missing import no_attribute
from torch.utils import _pytree, dlpack

__getattr__ = no_attribute(__name__)
