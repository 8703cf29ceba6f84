// Talks with a language model, which may have an adapter from the finetune example.
//
//     mindtorch-repl --example chat [--model NAME] [--adapter FOLDER] [--system TEXT] [--prompt TEXT] [--quantize int8]
//
// With --prompt it answers once. Otherwise /clear starts a new conversation, and Ctrl-D leaves.
// docs/fine-tuning.md explains the options.

import "models/placement" as placement;

let adapter = arg("adapter", None);
let base = if adapter == None { None } else { peft.PeftConfig.from_pretrained(adapter).base_model_name_or_path };
let name = arg("model", base ?? "HuggingFaceTB/SmolLM2-135M-Instruct");
let device = arg("device", placement::device());
let (system, prompt, thinking) = (arg("system", None), arg("prompt", None), arg("thinking", true));

// Sampling is as the model's generation_config.json says, unless there is a temperature. 0 takes the likeliest token.
let (most, temperature) = (arg("max-new-tokens", 1024), arg("temperature", None));
let sampling = dict();
if temperature != None {
    temperature = float(temperature);
    sampling = if temperature == 0 { dict(do_sample=False) } else { dict(do_sample=True, temperature=temperature) };
}

let tokenizer = transformers.AutoTokenizer.from_pretrained(name);
assert(tokenizer.chat_template != None, `${name} has no chat template; take a model that was trained to chat`);
let dtype = placement::dtype(arg("dtype", "auto"), device);
let quantize = arg("quantize", None, help="int8 keeps the weights in 8 bits");
let model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=dtype, device_map=device, quantize=quantize);
let context = getattr(model.config, "max_position_embeddings", None) ?? model.config.n_positions;
if adapter != None {
    model = peft.PeftModel.from_pretrained(model, adapter);
}
let streamer = transformers.TextStreamer(tokenizer, skip_prompt=True, skip_special_tokens=True);
torch.manual_seed(arg("seed", 0));

let opening = if system == None { [] } else { [dict(role="system", content=system)] };
let encode = |turns| tokenizer.apply_chat_template(
    opening + turns, add_generation_prompt=True, enable_thinking=thinking, return_tensors="pt"
);

let turns = [];
loop {
    let question = prompt;
    if prompt == None {
        try { question = input("> ").strip(); } catch { print(); break; }
        if question == "/clear" { turns = []; }
        if question == "/clear" || question == "" { continue; }
    }
    turns.append(dict(role="user", content=question));

    // The oldest turns are forgotten once the model cannot read them and still answer.
    let inputs = encode(turns);
    while len(turns) > 1 && inputs.input_ids.shape[1] + min(most, floor_div(context, 2)) > context {
        turns = turns[2:];
        inputs = encode(turns);
    }
    let length = inputs.input_ids.shape[1];
    if length >= context {
        let problem = `that is ${length} tokens, and the model reads ${context}`;
        assert(prompt == None, problem);
        print(problem);
        turns = [];
        continue;
    }

    let options = dict(max_new_tokens=min(most, context - length), streamer=streamer);
    let written = model.generate(**inputs.to(device), **options, **sampling)[0, length:];
    if prompt != None { break; }
    turns.append(dict(role="assistant", content=tokenizer.decode(written, skip_special_tokens=True)));
}
