import threading

import torch

for dtype in torch.float16, torch.bfloat16, torch.complex64, torch.int8, torch.uint8, torch.int16:
    print(torch.arange(3).to(dtype) * 2)
print(torch.eye(2).to_sparse().neg())
print(torch.ones(2, device="meta").neg())
rows = [torch.ones(2, 3), torch.ones(1, 3)]
print(torch.nested.nested_tensor(rows, layout=torch.jagged).shape[0])


def work():
    for _ in range(50):
        torch.vmap(torch.cos)(torch.ones(2))


threads = [threading.Thread(target=work) for _ in range(3)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
