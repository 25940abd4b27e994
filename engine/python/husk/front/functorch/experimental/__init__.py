from torch._missing import no_attribute
from torch.func import functionalize

__all__ = ["functionalize"]
__getattr__ = no_attribute(__name__, on_demand=("control_flow",))
