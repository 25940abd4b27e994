"""Neither a signal's exception nor odd arguments go astray in the hooks."""
import signal
import time

import torch


class Timeout(Exception):
    pass


def ring(number, frame):
    raise Timeout


class Key:
    def __repr__(self):
        print("a key was shown")
        return "key"


class Settings:
    def __getattr__(self, name):
        raise AttributeError(name) if name.startswith("__") else KeyError(name)

    def __call__(self, x, extra):
        return x.sin()


print(torch.func.grad(lambda x, extra: x.sin())(torch.tensor(1.0), {Key(): torch.ones(1)}))
print(torch.func.grad(Settings())(torch.tensor(1.0), None))

signal.signal(signal.SIGALRM, ring)
net = torch.nn.Sequential(torch.nn.Linear(2, 2), torch.nn.ReLU())
for attempt in range(50):
    try:
        deadline = time.monotonic() + 2
        signal.setitimer(signal.ITIMER_REAL, 0.002 + attempt * 1e-5)
        while time.monotonic() < deadline:
            net(torch.ones(2))
        print("the timeout was lost")
        break
    except Timeout:
        pass
