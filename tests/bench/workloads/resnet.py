"""A strided residual network on odd sizes, with 1x1 and depthwise layers."""

import argparse
import time

import torch
import torch.nn.functional as F
from torch import nn

parser = argparse.ArgumentParser()
for name, default in dict(batch=16, side=45, width=24, steps=8).items():
    parser.add_argument(f"--{name}", type=int, default=default)
size = parser.parse_args()


def unit(inputs: int, outputs: int, kernel: int, stride: int = 1, groups: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs))


class Stage(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        wide = 2 * outputs
        self.down = nn.Sequential(unit(inputs, outputs, 3, 2), nn.ReLU(), unit(outputs, outputs, 3))
        self.shortcut = unit(inputs, outputs, 1, 2)
        self.mix = nn.Sequential(
            unit(outputs, wide, 1), nn.ReLU(), unit(wide, wide, 3, 1, wide), nn.ReLU(), unit(wide, outputs, 1)
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = F.relu(self.down(x) + self.shortcut(x))
        return x + self.mix(x)


torch.manual_seed(0)
width = size.width
body = nn.Sequential(unit(3, width, 3), nn.ReLU(), Stage(width, 2 * width), Stage(2 * width, 4 * width))
model = nn.Sequential(body, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(4 * width, 10))
x = torch.randn(size.batch, 3, size.side, size.side + 2)
y = torch.randint(0, 10, (size.batch,))
optimizer = torch.optim.SGD(model.parameters(), lr=0.002, momentum=0.9, fused=True)

start = time.perf_counter()
last = 0.0
for step in range(size.steps + 3):
    if step == 3:
        start = time.perf_counter()
    optimizer.zero_grad()
    loss = F.cross_entropy(model(x), y)
    loss.backward()
    optimizer.step()
    last = loss.item()
print(f"seconds {time.perf_counter() - start}")
print(f"check {last}")
