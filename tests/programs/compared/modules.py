"""The layers, from the same seeds; Module itself; the optimisers."""
import copy
import pickle  # noqa: F401
from collections import OrderedDict

import torch
import torch.nn.functional as F  # noqa: F401
from _expressions import show
from torch import nn
from torch.func import functional_call, grad, stack_module_state  # noqa: F401

# Each is a layer, and then the arguments of a call; r draws a tensor.
LAYERS = """Transformer(2, 1, 1, 1, 2, 0.0) | r(2, 2), r(3, 2), None,
        nn.Transformer.generate_square_subsequent_mask(3);
    Linear(3, 2) | r(2, 3); Linear(0, 2, bias=False) | r(1, 0); Linear(3) | r(3);
    Bilinear(2, 3, 2) | r(2, 2), r(2, 3);
    Conv1d(2, 2, 2, padding='same', padding_mode='circular') | r(2, 3);
    Conv2d(2, 4, 2, padding=1, groups=2, bias=False, dilation=2, padding_mode='reflect') | r(1,
        2, 2, 2); Conv2d(3, 2, 1, groups=2) | r(1); Conv3d(1, 1, 2) | r(1, 2, 2, 3);
    ConvTranspose1d(2, 1, 2, 2) | r(2, 2), [5];
    ConvTranspose2d(2, 1, 3, 2, 1, 1) | r(1, 2, 1, 2); BatchNorm1d(2, momentum=None) | r(3, 2);
    BatchNorm2d(2) | r(2, 2, 1, 2); BatchNorm2d(2) | r(2, 2);
    BatchNorm1d(2, affine=False) | r(1, 2);
    InstanceNorm1d(2, affine=True, track_running_stats=True) | r(2, 2, 3);
    InstanceNorm2d(1) | r(1, 2, 2); GroupNorm(2, 4) | r(1, 4, 2);
    LayerNorm(3, bias=False) | r(2, 3); RMSNorm([2, 3]) | r(2, 3); Embedding(3, 2, -1) | i;
    Embedding(9, 2, max_norm=1.0) | i; Embedding.from_pretrained(r(3, 2)) | i;
    PReLU(3) | r(2, 3); ReLU(inplace=True) | r(3); LeakyReLU(0.2) | r(3); GELU('tanh') | r(3);
    Tanh() | r(3); Softplus(2) | r(3); Softmax(1) | r(2, 2); Threshold(0, 2) | r(3);
    Hardtanh(-2, 0.1) | r(3); ReLU(1, 2) | r(1); Identity(7) | r(1); Flatten() | r(1, 2, 2);
    Unflatten(0, (2, 1)) | r(2); Dropout(2) | r(1);
    MaxPool2d(2, return_indices=True) | r(1, 2, 4);
    AvgPool2d(2, 1, 1, False, False) | r(1, 2, 2); AdaptiveAvgPool2d(1) | r(2, 2, 2);
    AdaptiveMaxPool1d(2) | r(1, 3); ZeroPad2d(1) | r(1, 1, 1); ConstantPad1d((1, 0), 2.0) | r(2);
    ReflectionPad1d(1) | r(1, 2); Upsample(scale_factor=2.0) | r(1, 1, 2);
    MSELoss(reduction='sum') | r(2), r(2);
    CrossEntropyLoss(r(3).abs(), label_smoothing=0.1) | r(3, 3), i;
    BCEWithLogitsLoss(pos_weight=r(2).abs()) | r(2), r(2).sigmoid();
    HuberLoss(delta=0.2) | r(3), r(3); CosineSimilarity(0) | r(3), r(3);
    RNNCell(2, 3, False, 'relu') | r(2); GRUCell(2, 2) | r(2, 2), r(2, 2);
    LSTMCell(2, 2) | r(1, 2), (r(1, 2), r(1, 2)); GRUCell(2, 2) | r(2, 2), r(3, 2);
    RNN(2, 2, 2) | r(3, 2);
    GRU(2, 2, batch_first=True, bidirectional=True) | r(1, 3, 2), r(2, 1, 2);
    LSTM(2, 2) | r(3, 1, 3);
    LSTM(2, 3, 2, bias=False, bidirectional=True, proj_size=2) | r(3, 2, 2);
    MultiheadAttention(4, 2) | r(3, 2, 4), r(3, 2, 4), r(3, 2, 4), torch.eye(2, 3) > 0, True,
        later;
    MultiheadAttention(4, 2, 0, True, True, True, 2, 3) | r(3, 4), r(3, 2), r(3, 3), i == 2,
        True, r(2, 3, 3), False; MultiheadAttention(4, 3) | r(1);
    TransformerEncoderLayer(4, 2, 3, 0.0) | r(3, 2, 4), later;
    TransformerEncoder(nn.TransformerEncoderLayer(4, 1, 3, 0.0, 'gelu', 1e-5, True, True), 2) |
        r(1, 3, 4);
    TransformerDecoder(nn.TransformerDecoderLayer(4, 2, 3, 0.0), 1, nn.LayerNorm(4)) | r(3, 4),
        r(2, 4), later"""
INITS = """xavier_uniform_(w, 2); xavier_normal_(w); kaiming_uniform_(w, 0.2); eye_(w);
    orthogonal_(w); kaiming_normal_(w, mode='fan_out', nonlinearity='tanh'); orthogonal_(w.T, 2);
    xavier_normal_(w[0]); trunc_normal_(w, a=-1); trunc_normal_(w, 0, 1, 0.5, 9);
    trunc_normal_(w, 1, 1, 2, 4)"""
OPTIMISERS = """SGD(p, 0.1, 0.9, 0.2, maximize=True); SGD(p, -1); SGD([]);
    Adam(p, 0.1, weight_decay=0.1); AdamW(p, 0.1, (0.5, 0.6), amsgrad=True);
    RMSprop(p, momentum=0.5, centered=True); Adam([p[0] * 2]);
    SGD([{'params': p[0]}, {'params': p[1:], 'lr': 0.5}], lr=0.1)"""
SCHEDULES = """StepLR(o, 2, 0.5); ExponentialLR(o, 0.9); MultiStepLR(o, [1, 3, 3]);
    CosineAnnealingLR(o, 3, 0.1); LambdaLR(o, lambda epoch: 1 / (1 + epoch))"""

r, i, later = torch.randn, torch.tensor([2, 0, 2]), torch.ones(3, 3).triu(1) > 0


def attempt(label, compute):
    torch.manual_seed(0)
    try:
        print(label, "->", compute())
    except Exception as error:
        print(label, "raises", type(error).__name__)


def each(table):
    return [" ".join(entry.split()) for entry in table.split(";")]


def leaves(output):
    if isinstance(output, torch.Tensor):
        return [output]
    return [leaf for part in output for leaf in leaves(part)]


def examine_layer(making, arguments):
    layer = eval(f"nn.{making}")
    arguments = eval(f"({arguments},)")
    outputs = leaves(layer(*arguments))
    if outputs[0].requires_grad:
        sum(output.sin().sum() for output in outputs).backward()
    gradients = [p.grad for p in layer.parameters() if p.grad is not None]
    # PyTorch's attention has a subclass of Linear, for the sake of quantisation.
    text = " ".join(repr(layer).replace("NonDynamicallyQuantizable", "").split())
    state = layer.state_dict()
    evaluated = leaves(layer.eval()(*arguments))
    return text, list(state), show([*state.values(), *outputs, *gradients, *evaluated])


def examine_optimiser(making):
    p = [r(2, requires_grad=True), r(1, requires_grad=True)]
    optimiser = eval(f"torch.optim.{making}", globals() | {"p": p})
    for _ in range(4):
        optimiser.zero_grad()
        (p[0] * p[1]).sin().sum().backward()
        optimiser.step()
        optimiser.load_state_dict(copy.deepcopy(optimiser.state_dict()))
    return show(p), sorted(optimiser.state[p[0]])


def examine_schedule(making):
    o = torch.optim.SGD([r(1)], 0.5)
    schedule = eval(f"torch.optim.lr_scheduler.{making}", globals() | {"o": o})
    return [(o.param_groups[0]["lr"], o.step(), schedule.step()) for _ in range(6)]


class Tied(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(OrderedDict(first=nn.Linear(2, 2), bend=nn.Tanh()))
        self.heads = nn.ModuleDict({"b": nn.Linear(2, 2), "a": nn.Identity()})
        self.heads["b"].weight = self.body.first.weight
        self.gains = nn.ParameterDict({"z": r(2), "y": nn.Parameter(r(2))})
        self.register_buffer("calls", torch.tensor(0))
        self.register_buffer("scratch", r(2), persistent=False)

    def forward(self, x, scale=1):
        self.calls = self.calls + 1
        return self.heads["b"](self.body(x)) * self.gains["y"] * scale + self.scratch


def hooked(net):
    with net.body.register_forward_hook(lambda module, args, output: output + args[0]):
        net.register_forward_pre_hook(lambda _, args, kwargs: (args, {"scale": 2}),
                                      with_kwargs=True)
        net.body.register_forward_pre_hook(lambda _, args: args[0] * 3)
        first = net(r(2))
    return first, net(r(2))


def hooked_backward(net):
    seen = []
    net.body.register_full_backward_hook(lambda _, *gradients: seen.append(gradients))
    net.heads["b"].register_full_backward_hook(lambda _, inputs, outputs: (inputs[0] * 2,))
    net(r(2)).sum().backward()
    return seen, net.body[0].bias.grad


def captured_statistics():
    kept = torch.zeros(2), torch.ones(2)
    return grad(lambda x: F.batch_norm(x, *kept, training=True).sin().sum())(r(3, 2)), kept


def reassigned(net):
    given = {"calls": torch.tensor(5), "unknown": r(1)}
    functional_call(net, given, r(2))
    return given["calls"], net.calls, hasattr(net, "unknown")


def clipped(net):
    net(r(2)).sum().backward()
    return nn.utils.clip_grad_norm_(net.parameters(), 0.5), net.body[0].weight.grad


def edited(items):
    items.insert(1, nn.ReLU())
    del items[0]
    items += type(items)().append(nn.ReLU()).append(nn.ReLU())
    return " ".join(repr(items).split()), len(items[1:]), items[-1], list(items._modules)


USES = """captured_statistics(); grad(nn.BatchNorm1d(1))(r(2, 1));
    F.layer_norm(r(2, 3).T, (2,)).view(-1);
    F.scaled_dot_product_attention(*[r(1, 3, 2, 1).transpose(1, 2)] * 3).transpose(1, 2).view(-1);
    hooked_backward(net); copy.deepcopy([torch.sin, F.gelu])[1](r(2));
    pickle.loads(pickle.dumps([F.relu, torch.tanh]))[1](r(2)); F.dropout2d(r(2, 3, 1, 2), 0.5);
    nn.Dropout(0.3, True)(r(9)); nn.TransformerEncoderLayer(2, 1, 3, 0.2)(r(2, 2, 2)).tolist();
    nn.GRU(1, 2, 2, dropout=0.5)(r(3, 2, 1))[0].tolist();
    list(net.state_dict()); [name for name, _ in net.named_parameters()];
    net.body[0].bias.shape; list(dict(net.named_parameters('p', remove_duplicate=False)));
    list(dict(net.named_modules())); list(dict(net.named_buffers())); hooked(net);
    reassigned(net); clipped(net); net.body[5]; net.other; net.double()(r(2).double());
    net.to(torch.float64).calls; net.to(torch.int64); net.train(0); net.eval().body.training;
    net.requires_grad_(False)(r(2)); repr(net.gains['z']).splitlines();
    net.load_state_dict(Tied().state_dict()), net(r(2)); net.load_state_dict({'x': r(1)}, False);
    net.load_state_dict({});
    net.load_state_dict({'scratch': r(2), 'gains.y': r(3)}, strict=False);
    setattr(net.body[0], 'bias', r(2)); setattr(net, 'body', 3); net.add_module('a.b', None);
    net.register_buffer('body', None); nn.Module()(1);
    net.get_parameter('heads.b.bias').tolist();
    list(dict(copy.deepcopy(net).named_parameters())); pickle.loads(pickle.dumps(net))(r(2));
    copy.deepcopy(net).to('meta').body[0].weight.device;
    nn.Linear(2, 2, device='meta').bias.device, r(1); edited(nn.Sequential(nn.Tanh(), nn.GLU()));
    edited(nn.ModuleList([nn.Tanh(), nn.GLU()]));
    grad(lambda w: functional_call(net, {'heads.b.weight': w}, r(2)).sum())(r(2, 2)).tolist();
    functional_call(net, ({'heads.b.weight': r(2, 2)}, {}), (r(2),), {'scale': 2},
        tie_weights=False);
    functional_call(net, {'heads.b.weight': r(2, 2), 'body.first.weight': r(2, 2)}, r(2));
    functional_call(net, {}, r(2), strict=True); functional_call(net, {'no.weight': r(1)}, r(2));
    functional_call(net, {'calls': 1}, r(2));
    functional_call(net, [{'calls': i}, {'calls': i}], r(2));
    functional_call(net, {'body': r(1)}, r(2)); functional_call(net, net.parameters(), r(2));
    stack_module_state([net, Tied()])[0]['gains.y'].tolist();
    stack_module_state([net, Tied().eval()]); stack_module_state([]);
    nn.utils.vector_to_parameters(r(12), net.parameters()), net(r(2))"""

for entry in each(LAYERS):
    attempt(entry, lambda: examine_layer(*entry.split(" | ")))
for entry in each(INITS):
    attempt(entry, lambda: show(eval(f"nn.init.{entry}", {"nn": nn, "w": torch.empty(3, 6)})))
for entry in each(OPTIMISERS):
    attempt(entry, lambda: examine_optimiser(entry))
for entry in each(SCHEDULES):
    attempt(entry, lambda: examine_schedule(entry))
for entry in each(USES):
    attempt(entry, lambda: " ".join(str(eval(entry, globals() | {"net": Tied()})).split()))
