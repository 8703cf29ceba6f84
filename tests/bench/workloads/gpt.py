"""A four-block character-level transformer."""

import time

import torch
import torch.nn.functional as F
from torch import nn

WIDTH = 128


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm1 = nn.LayerNorm(WIDTH)
        self.qkv = nn.Linear(WIDTH, 3 * WIDTH)
        self.out = nn.Linear(WIDTH, WIDTH)
        self.norm2 = nn.LayerNorm(WIDTH)
        self.mlp = nn.Sequential(nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        q, k, v = self.qkv(self.norm1(x)).view(16, 64, 3, 4, -1).permute(2, 0, 3, 1, 4).unbind(0)
        mixed = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.out(mixed.transpose(1, 2).reshape(16, 64, WIDTH))
        return x + self.mlp(self.norm2(x))


torch.manual_seed(0)
model = nn.Sequential(nn.Embedding(65, WIDTH), Block(), Block(), Block(), Block(), nn.Linear(WIDTH, 65))
x = torch.randint(0, 65, (16, 64))
y = torch.randint(0, 65, (1024,))
optimizer = torch.optim.AdamW(model.parameters(), lr=0.0003, fused=True)

start = time.perf_counter()
last = 0.0
for step in range(15 + 3):
    if step == 3:
        start = time.perf_counter()
    optimizer.zero_grad()
    loss = F.cross_entropy(model(x).view(-1, 65), y)
    loss.backward()
    optimizer.step()
    last = loss.item()
print(f"seconds {time.perf_counter() - start}")
print(f"check {last}")
