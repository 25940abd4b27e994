"""Neural networks."""
from torch._missing import no_attribute
from torch.nn import functional, init, utils
from torch.nn._containers import ModuleDict, ModuleList, ParameterDict, ParameterList, Sequential
from torch.nn._losses import (BCELoss, BCEWithLogitsLoss, CosineSimilarity, CrossEntropyLoss,
                              HuberLoss, KLDivLoss, L1Loss, MSELoss, MarginRankingLoss, NLLLoss,
                              PairwiseDistance, SmoothL1Loss, SoftMarginLoss)
from torch.nn._module import Module
from torch.nn._norms import (BatchNorm1d, BatchNorm2d, BatchNorm3d, GroupNorm, InstanceNorm1d,
                             InstanceNorm2d, InstanceNorm3d, LayerNorm, RMSNorm)
from torch.nn._recurrent import GRU, GRUCell, LSTM, LSTMCell, RNN, RNNBase, RNNCell, RNNCellBase
from torch.nn._stateless import (AdaptiveAvgPool1d, AdaptiveAvgPool2d, AdaptiveAvgPool3d,
                                 AdaptiveMaxPool1d, AdaptiveMaxPool2d, AdaptiveMaxPool3d, AvgPool1d,
                                 AvgPool2d, AvgPool3d, CELU, CircularPad1d, CircularPad2d,
                                 ConstantPad1d, ConstantPad2d, Dropout, Dropout1d, Dropout2d,
                                 Dropout3d, ELU, Flatten, GELU, GLU, Hardshrink, Hardsigmoid,
                                 Hardswish, Hardtanh, Identity, LeakyReLU, LogSigmoid, LogSoftmax,
                                 MaxPool1d, MaxPool2d, MaxPool3d, Mish, ReLU, ReLU6,
                                 ReflectionPad1d, ReflectionPad2d, ReplicationPad1d,
                                 ReplicationPad2d, SELU, SiLU, Sigmoid, Softmax, Softmin, Softplus,
                                 Softshrink, Softsign, Tanh, Tanhshrink, Threshold, Unflatten,
                                 Upsample, ZeroPad1d, ZeroPad2d)
from torch.nn._transformer import (MultiheadAttention, Transformer, TransformerDecoder,
                                   TransformerDecoderLayer, TransformerEncoder,
                                   TransformerEncoderLayer)
from torch.nn._weighted import (Bilinear, Conv1d, Conv2d, Conv3d, ConvTranspose1d, ConvTranspose2d,
                                ConvTranspose3d, Embedding, Linear, PReLU)
from torch.nn.parameter import Buffer, Parameter

__getattr__ = no_attribute(__name__, on_demand=("attention",))
