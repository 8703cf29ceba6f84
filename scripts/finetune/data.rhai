// Turns a data set into examples, and examples into batches. An example is a tensor of two rows: the tokens, and the
// labels, which are the same tokens where the model should learn to write them.

import "layouts" as layouts;
import "sample" as sample;

// The label of a token that is only read.
const IGNORED = -100;
const MOST_HELD_OUT = 500;
const MOST_REPORTED = 10;

private fn example(ids, labels) { torch.tensor([ids, labels], dtype=torch.int32) }

// A text is learnt whole, in pieces that overlap by the token that each starts from.
private fn from_text(text, tokenizer, max_length) {
    let ids = tokenizer.encode(text);
    if tokenizer.eos_token_id != None && ids[-1] != tokenizer.eos_token_id { ids.append(tokenizer.eos_token_id); }
    let pieces = list(range(0, len(ids) - 1, max_length - 1)).map(|start| ids[start:start + max_length]);
    pieces.map(|piece| example(piece, piece))
}

// An answer is what the template adds to the prompt for it. A conversation is one example, unless the template rewrites
// earlier turns, as Qwen3's drops their reasoning: then each answer is learnt after the very prompt that it would get.
private fn from_chat(chat, tokenizer) {
    let encode = |messages, is_open| {
        tokenizer.apply_chat_template(messages, tools=chat.tools, add_generation_prompt=is_open, return_dict=False)
    };
    if chat.tools && !("tools" in str(tokenizer.chat_template)) {
        throw "it has tools, which the model's chat template would leave out";
    }
    let (examples, ids, labels) = ([], [], []);
    for turn, message in enumerate(chat.messages) {
        if message["role"] != "assistant" { continue; }
        if message.get("tool_calls") && !("tool_calls" in str(tokenizer.chat_template)) {
            throw "it calls a tool, which the model's chat template would leave out";
        }
        let (prompt, whole) = (encode(chat.messages[:turn], True), encode(chat.messages[:turn + 1], False));
        let start = min(len(prompt), len(whole));
        while whole[:start] != prompt[:start] { start -= 1; }
        if start < len(ids) || whole[:len(ids)] != ids {
            examples.append(example(ids, labels));
            labels = [];
        }
        labels = labels + [IGNORED] * (start - len(labels)) + whole[start:];
        ids = whole;
    }
    examples + [example(ids, labels)]
}

fn answer_tokens(examples) { sum(examples.map(|example| (example[1, 1:] != IGNORED).sum().item())) }

fn tokens(examples) { sum(examples.map(|example| example.shape[1])) }

// The examples of each entry of a file, or of the built-in sample. Every bad entry is counted, and the first are shown.
fn load(path, tokenizer, limit, say) {
    let entries = if path == None { sample::chats().map(|chat| ("the sample", || chat)) } else { layouts::entries(path) };
    let (loaded, problems, cut, dropped) = ([], [], 0, 0);
    for place, parse in entries {
        let examples = [];
        try {
            let entry = layouts::standard(parse());
            examples = if "text" in entry { from_text(entry.text, tokenizer, limit) } else { from_chat(entry, tokenizer) };
        } catch (problem) {
            problems.append(`${place}: ${problem}`.replace("loads: the text is ", "").replace("line 1 column", "column"));
            continue;
        }
        cut += int(any(examples.map(|example| example.shape[1] > limit)));
        examples = examples.map(|example| example[:, :limit]).filter(|example| answer_tokens([example]) > 0);
        if len(examples) > 0 { loaded.append(examples); } else { dropped += 1; }
    }
    let name = path ?? "the sample";
    if len(problems) > 0 {
        let heading = `${len(problems)} of the ${len(entries)} entries of ${name} cannot be used:`;
        throw "\n  ".join([heading] + problems[:MOST_REPORTED]);
    }
    assert(len(loaded) > 0, `${name} has no entry with an answer in its first ${limit} tokens`);
    if cut + dropped > 0 {
        say(`${name}: ${cut} entries are cut to --max-length ${limit}, and ${dropped} are left out with no answer`);
    }
    loaded
}

fn joined(entries) {
    let examples = [];
    for entry in entries { examples.extend(entry); }
    examples
}

private fn shuffled(count, seed) { torch.randperm(count, generator=torch.Generator().manual_seed(seed)).tolist() }

// The examples to train on and those to hold out. An entry's examples stay together, since they share text.
fn split(entries, share, seed) {
    assert(share >= 0 && share < 1, "--held-out is a share from 0 to below 1");
    let count = min(math.ceil(share * len(entries)), MOST_HELD_OUT, len(entries) - 1);
    let mixed = shuffled(len(entries), seed).map(|index| entries[index]);
    (joined(mixed[count:]), joined(mixed[:count]))
}

// A number that changes with the examples and their order.
fn fingerprint(examples) {
    let digest = 0;
    for example in examples {
        let weighted = (example.flatten().long() * torch.arange(1, example.numel() + 1) % 1_000_003).sum().item();
        digest = (digest * 31 + weighted) % 1_000_000_000_039;
    }
    digest
}

// The examples epoch after epoch, each epoch in an order of its own, so that every step is full.
class Stream {
    fn __init__(self, examples, seed) {
        self.examples = examples;
        self.seed = seed;
        self.epoch = None;
    }
    fn at(self, position) {
        let (epoch, index) = divmod(position, len(self.examples));
        if epoch != self.epoch {
            self.epoch = epoch;
            self.order = shuffled(len(self.examples), self.seed + 1 + epoch);
        }
        self.examples[self.order[index]]
    }
    fn take(self, start, count) { list(start..start + count).map(|position| self.at(position)) }
}

// The model's arguments. Padding is on the right, where no token looks at it, so it needs no mask.
fn batch(examples, device, length=None) {
    let shape = [len(examples), length ?? max(examples.map(|example| example.shape[1]))];
    let (ids, labels) = (torch.zeros(shape, dtype=torch.int64), torch.full(shape, IGNORED));
    for row, example in enumerate(examples) {
        ids[row, :example.shape[1]] = example[0];
        labels[row, :example.shape[1]] = example[1];
    }
    dict(input_ids=ids.to(device), labels=labels.to(device))
}
