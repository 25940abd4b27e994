"""Plain autograd."""
from torch._grad_mode import enable_grad, no_grad, set_grad_enabled
from torch._missing import no_attribute
from torch.autograd import forward_ad, function, functional
from torch.autograd._checks import GradcheckError, gradcheck, gradgradcheck
from torch.autograd._passes import Variable, backward, grad
from torch.autograd.function import Function

__getattr__ = no_attribute(__name__)
