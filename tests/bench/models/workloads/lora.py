"""Float32 LoRA steps on every linear layer of SmolLM2-135M-Instruct, with a loss on each of 4 x 128 tokens."""

import time

import peft
import torch
import transformers

transformers.logging.disable_progress_bar()
model = transformers.AutoModelForCausalLM.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct", dtype=torch.float32)
torch.manual_seed(0)
model = peft.get_peft_model(model, peft.LoraConfig(r=16, lora_alpha=32, target_modules="all-linear")).train()
ids = torch.randint(0, model.config.vocab_size, (4, 128))
optimizer = torch.optim.AdamW([p for p in model.parameters() if p.requires_grad], lr=0.0002, fused=True)

start = time.perf_counter()
last = 0.0
for step in range(3 + 1):
    if step == 1:
        start = time.perf_counter()
    optimizer.zero_grad()
    loss = model(input_ids=ids, labels=ids, use_cache=False).loss
    loss.backward()
    optimizer.step()
    last = loss.item()
print(f"seconds {time.perf_counter() - start}")
print(f"check {last}")
