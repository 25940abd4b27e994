"""The layers and losses, as functions."""
import _husk

from torch._missing import no_attribute

globals().update(_husk.operators("functional"))
__getattr__ = no_attribute(__name__)
