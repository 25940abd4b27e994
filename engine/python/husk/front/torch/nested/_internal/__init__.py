from torch._missing import no_attribute

__getattr__ = no_attribute(__name__, on_demand=("nested_tensor",))
