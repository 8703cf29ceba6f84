// Tokens a second while reading a prompt and while writing, timed as llama-bench does: on random tokens, after a warm-up.

let options = dict(dtype=arg("dtype", torch.float32), quantize=arg("quantize", None));
let model = transformers.AutoModelForCausalLM.from_pretrained(arg("model"), **options);
let (read, written) = (arg("read", 256), arg("written", 64));
let ids = torch.randint(0, model.config.vocab_size, (1, read));

fn rate(tokens, job) {
    job();
    let start = time.perf_counter();
    job();
    tokens / (time.perf_counter() - start)
}

torch.set_grad_enabled(False);
print(rate(read, || model(input_ids=ids, use_cache=True, logits_to_keep=1)));
print(rate(written, || model.generate(ids[:, :1], do_sample=False, min_new_tokens=written, max_new_tokens=written)));
