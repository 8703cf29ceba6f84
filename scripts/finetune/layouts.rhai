// Reads a data set's file, and brings its conversations into one form.

const SHAREGPT_ROLES = dict(human="user", gpt="assistant", observation="tool");
const ROLES = ["system", "user", "assistant", "tool"];

// Each entry of a JSON list or JSON Lines file, as its place and a function that parses it.
fn entries(path) {
    let text = read_text(path);
    // JSON Lines has an object on its first line. Anything else is one list, or one object over many lines.
    if text.lstrip().startswith("[") || text.lstrip().split("\n", 1)[0].strip() == "{" {
        let whole = None;
        try { whole = json.loads(text); } catch (problem) { throw `${path} is not JSON: ${problem}`; }
        let items = if isinstance(whole, dict) { [whole] } else { whole };
        return list(enumerate(items, 1)).map(|item| (`entry ${item[0]}`, || item[1]));
    }
    let lines = list(enumerate(text.split("\n"), 1)).filter(|line| line[1].strip() != "");
    lines.map(|line| (`line ${line[0]}`, || json.loads(line[1])))
}

private fn require(condition, problem) {
    if !condition { throw problem; }
}

private fn text_in(entry, key, default=None) {
    let text = entry.get(key) ?? default;
    require(isinstance(text, str), `"${key}" is missing, or is not text`);
    text
}

private fn objects_in(entry, key) {
    let is_right = isinstance(entry[key], list) && all(entry[key].map(|item| isinstance(item, dict)));
    require(is_right, `"${key}" is not a list of objects`);
    entry[key]
}

private fn message(role, content) { dict(role=role, content=content) }

private fn from_alpaca(entry) {
    let messages = [];
    for turn in entry.get("history") ?? [] {
        require(isinstance(turn, list) && len(turn) == 2, "\"history\" is not a list of [question, answer]");
        messages.extend([message("user", turn[0]), message("assistant", turn[1])]);
    }
    let question = [text_in(entry, "instruction"), text_in(entry, "input", "")].filter(|part| part != "");
    messages + [message("user", "\n".join(question)), message("assistant", text_in(entry, "output"))]
}

private fn from_sharegpt(turn) {
    let (speaker, text) = (text_in(turn, "from"), text_in(turn, "value"));
    if speaker != "function_call" { return message(SHAREGPT_ROLES.get(speaker, speaker), text); }
    let calls = json.loads(text);
    if !isinstance(calls, list) { calls = [calls]; }
    dict(role="assistant", tool_calls=calls.map(|call| dict(type="function", function=call)))
}

private fn check(messages) {
    for message in messages {
        let role = text_in(message, "role");
        require(role in ROLES, `the role ${role!r} is not one of ${", ".join(ROLES)}`);
        message["content"] = text_in(message, "content", if message.get("tool_calls") { "" } else { None });
    }
    let roles = messages.map(|message| message["role"]);
    require("assistant" in roles, "there is no answer of the assistant to learn from");
    require(roles[0] != "assistant", "the conversation starts with an answer");
}

// An entry as dict(text=...), or as dict(messages=..., tools=...).
fn standard(entry) {
    require(isinstance(entry, dict), "it is not a JSON object");
    let messages = if entry.get("messages") != None {
        objects_in(entry, "messages")
    } else if entry.get("conversations") != None {
        objects_in(entry, "conversations").map(from_sharegpt)
    } else if entry.get("instruction") != None {
        from_alpaca(entry)
    } else {
        require("text" in entry, "it has none of \"messages\", \"conversations\", \"instruction\" and \"text\"");
        require(text_in(entry, "text").strip() != "", "its text is empty");
        return dict(text=entry["text"]);
    };
    if entry.get("system") && len(messages) > 0 && messages[0].get("role") != "system" {
        messages.insert(0, message("system", text_in(entry, "system")));
    }
    check(messages);
    let tools = entry.get("tools") || None;
    dict(messages=messages, tools=if isinstance(tools, str) { json.loads(tools) } else { tools })
}
