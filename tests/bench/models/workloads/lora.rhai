// Float32 LoRA steps on every linear layer of SmolLM2-135M-Instruct, with a loss on each of 4 x 128 tokens.

let model = transformers.AutoModelForCausalLM.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct", dtype=torch.float32);
torch.manual_seed(0);
model = peft.get_peft_model(model, peft.LoraConfig(r=16, lora_alpha=32, target_modules="all-linear")).train();
let ids = torch.randint(0, model.config.vocab_size, (4, 128));
let optimizer = torch.optim.AdamW(model.parameters().filter(|p| p.requires_grad), lr=0.0002);

let start = timestamp();
let last = 0.0;
for step in 0..3 + 1 {
    if step == 1 {
        start = timestamp();
    }
    optimizer.zero_grad();
    let loss = model(input_ids=ids, labels=ids, use_cache=False).loss;
    loss.backward();
    optimizer.step();
    last = loss.item();
}
print(`seconds ${timestamp() - start}`);
print(`check ${last}`);
