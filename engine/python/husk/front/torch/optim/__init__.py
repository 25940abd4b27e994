"""Optimisers."""
from torch._missing import no_attribute
from torch.optim import lr_scheduler
from torch.optim._methods import SGD, Adam, AdamW, RMSprop
from torch.optim.optimizer import Optimizer

__getattr__ = no_attribute(__name__)
