"""Plain data work before training: a vocabulary, counts and windows."""

import time

import torch

text = "the quick brown fox jumps over the lazy dog " * 10000
start = time.perf_counter()
ids: dict[str, int] = {}
encoded = []
for c in text:
    if c not in ids:
        ids[c] = len(ids)
    encoded.append(ids[c])
counts: dict[int, int] = {}
for i in range(len(encoded) - 1):
    pair = encoded[i] * 100 + encoded[i + 1]
    counts[pair] = counts.get(pair, 0) + 1
print(f"seconds {time.perf_counter() - start}")
print(f"check {torch.tensor(encoded).sum().item() + max(counts.values())}")
