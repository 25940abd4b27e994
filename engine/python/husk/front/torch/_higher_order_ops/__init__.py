"""Control flow that depends on tensors. As in PyTorch, each op hides the module of its name."""
from torch._higher_order_ops.cond import cond
from torch._higher_order_ops.map import map
from torch._higher_order_ops.scan import scan
from torch._higher_order_ops.while_loop import while_loop
from torch._missing import no_attribute

__all__ = ["cond", "map", "scan", "while_loop"]
__getattr__ = no_attribute(__name__, on_demand=("utils",))
