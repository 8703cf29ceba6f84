// Continues a text, or with --chat answers it, with a pretrained language model.
//
//     mindtorch-repl scripts/generate.rhai [--prompt TEXT] [--tokens 60] [--temperature 0.8] [--seed 0] [--device cpu]
//     mindtorch-repl scripts/generate.rhai --model HuggingFaceTB/SmolLM2-135M-Instruct --chat --prompt "What is an NPU?"
//
// The model is a name on Hugging Face, or a folder. --quantize int8 keeps its weights in 8 bits.

import "models/language" as language;

let device = arg("device", if torch.npu.is_available() { "npu" } else { "cpu" });
let (name, quantize) = (arg("model", "distilbert/distilgpt2"), arg("quantize", None));
let (model, tokenizer) = if quantize == None { language::load(name, device) } else { language::load_quantized(name, device, quantize) };
let prompt = arg("prompt", "The best way to learn is");
torch.manual_seed(arg("seed", 0));

if arg("chat", false) {
    assert(tokenizer.token_to_id("<|im_start|>") != None, "this model was not trained to chat");
    prompt = `<|im_start|>user\n${prompt}<|im_end|>\n<|im_start|>assistant\n`;
} else {
    print(prompt, end="");
}

// A character can span several tokens, so text is printed only once it is whole.
let pending = [];
let show = |id| {
    pending.append(id);
    let text = tokenizer.decode(pending);
    if !text.endswith("\ufffd") {
        print(text, end="");
        pending.clear();
    }
};
let start = time.perf_counter();
let written = language::generate(model, tokenizer.encode(prompt), arg("tokens", 60), arg("temperature", 0.8), on_id=show);
print(`\n\n${len(written)} tokens at ${len(written) / (time.perf_counter() - start):.1f} per second`);
