"""The classes of what torch.ops holds."""
from torch._missing import no_attribute
from torch.ops import HigherOrderOperator, OpOverload

OpOverloadPacket = OpOverload

__all__ = ["HigherOrderOperator", "OpOverload", "OpOverloadPacket"]
__getattr__ = no_attribute(__name__)
