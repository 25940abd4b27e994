"""Of PyTorch's own subclasses, only fake tensors."""
from torch._missing import no_attribute
from torch._subclasses.fake_tensor import FakeTensor, FakeTensorMode

__all__ = ["FakeTensor", "FakeTensorMode"]
__getattr__ = no_attribute(__name__)
