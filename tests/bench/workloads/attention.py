"""Four layers of causal attention, written out with products, a mask and softmax."""

import argparse
import time

import torch
import torch.nn.functional as F
from torch import nn

parser = argparse.ArgumentParser()
for name, default in dict(batch=8, length=100, heads=6, depth=24, steps=15).items():
    parser.add_argument(f"--{name}", type=int, default=default)
size = parser.parse_args()
width = size.heads * size.depth
future = torch.ones(size.length, size.length).tril() == 0


class Attention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.qkv = nn.Linear(width, 3 * width)
        self.out = nn.Linear(width, width)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        parts = self.qkv(self.norm(x)).split(width, dim=2)
        q, k, v = [part.view(size.batch, size.length, size.heads, size.depth).transpose(1, 2) for part in parts]
        scores = (q @ k.transpose(-2, -1)) * size.depth**-0.5
        mixed = scores.masked_fill(future, float("-inf")).softmax(-1) @ v
        return x + self.out(mixed.transpose(1, 2).reshape(size.batch, size.length, width))


torch.manual_seed(0)
model = nn.Sequential(nn.Embedding(65, width), *[Attention() for _ in range(4)], nn.Linear(width, 65))
x = torch.randint(0, 65, (size.batch, size.length))
y = torch.randint(0, 65, (size.batch * size.length,))
optimizer = torch.optim.AdamW(model.parameters(), lr=0.0003, fused=True)

start = time.perf_counter()
last = 0.0
for step in range(size.steps + 3):
    if step == 3:
        start = time.perf_counter()
    optimizer.zero_grad()
    loss = F.cross_entropy(model(x).view(-1, 65), y)
    loss.backward()
    optimizer.step()
    last = loss.item()
print(f"seconds {time.perf_counter() - start}")
print(f"check {last}")
