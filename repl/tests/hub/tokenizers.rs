//! Tokenizers of tiny vocabularies. `tests/parity/preprocessing.py` compares real ones with transformers.

use std::fs;

use tempfile::TempDir;

use crate::{assert_fails, finish, offline_in, run_in};

const WORDS: &str = "[PAD] [UNK] [CLS] [SEP] [MASK] one two three ##s , user assistant :";

fn bert() -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("vocab.txt"), format!("\u{feff}{}\r\n", WORDS.replace(' ', "\r\n"))).unwrap();
    fs::write(folder.path().join("config.json"), r#"{"model_type": "bert"}"#).unwrap();
    fs::write(folder.path().join("tokenizer_config.json"), "\u{feff}{\"model_max_length\": 6}").unwrap();
    folder
}

fn try_with(folder: &TempDir, code: &str) -> Result<String, String> {
    let code = format!(r#"let t = transformers.AutoTokenizer.from_pretrained("."); {code}"#);
    finish(&mut offline_in(folder.path(), &["-e", &code]))
}

#[track_caller]
fn check(folder: &TempDir, setup: &str, cases: &[(&str, &str)]) {
    let prints: String = cases.iter().map(|(code, _)| format!("print(repr({code}));")).collect();
    let printed = try_with(folder, &format!("{setup} {prints}")).unwrap();
    assert_eq!(printed.lines().collect::<Vec<_>>(), cases.iter().map(|case| case.1).collect::<Vec<_>>());
}

#[test]
fn batches_and_pairs_are_cut_and_padded() {
    let cases = [
        (
            r#"t("Ones", "two")"#,
            "{'input_ids': [2, 5, 8, 3, 6, 3], 'token_type_ids': [0, 0, 0, 0, 1, 1], 'attention_mask': [1, 1, 1, 1, 1, 1]}",
        ),
        ("t(texts, padding=true).input_ids", "[[2, 5, 3, 0, 0, 0, 0], [2, 5, 6, 7, 9, 1, 3]]"),
        (
            r#"t(texts, padding=true, truncation=true, padding_side="left").attention_mask"#,
            "[[0, 0, 0, 1, 1, 1], [1, 1, 1, 1, 1, 1]]",
        ),
        (r#"t(texts, padding="max_length", truncation=true, max_length=4).input_ids"#, "[[2, 5, 3, 0], [2, 5, 6, 3]]"),
        (
            r#"t(texts, padding=true, pad_to_multiple_of=4, return_tensors="pt").to("meta").input_ids.shape"#,
            "torch.Size([2, 8])",
        ),
        (r#"t([texts], truncation="only_second").input_ids"#, "[[2, 5, 3, 5, 6, 3]]"),
        (r#"t(["ones", "two"], is_split_into_words=true, add_special_tokens=false).input_ids"#, "[5, 8, 6]"),
        (r#"t("é ones", return_offsets_mapping=true).offset_mapping"#, "[(0, 0), (0, 1), (2, 5), (5, 6), (0, 0)]"),
        ("t.batch_decode(torch.tensor([[2, 5, 8], [6, 3, 0]]), skip_special_tokens=true)", "['ones', 'two']"),
        ("t.decode([2, 5, 9, 99])", "'[CLS] one,'"),
        (
            r#"[len(t), t.pad_token_id, t.eos_token, t.convert_tokens_to_ids("four"), t.tokenize("twos")]"#,
            "[13, 0, None, 1, ['two', '##s']]",
        ),
    ];
    let (folder, setup) = (bert(), r#"let texts = ["one", "one two three, four"];"#);
    check(&folder, setup, &cases);
    for (code, cause) in [
        (r#"t(texts, return_tensors="pt")"#, "needs padding"),
        ("t.pad_token = None; t(texts, padding=true)", "needs a pad_token"),
        (r#"t.pad_token = "<new>""#, "add_special_tokens"),
        (r#"t.padding_side = "top""#, "\"left\" or \"right\""),
        ("t(texts, truncation=true, max_length=1)", "special tokens"),
        (r#"t(texts, padding="max_length", max_length=10 ** 12)"#, "more than"),
        ("t(texts, stride=2)", "no argument `stride`"),
        ("t.decode([-100])", "not the id of a token"),
        (r#"t.apply_chat_template([dict(role="user", content="one")])"#, "no chat template"),
    ] {
        assert_fails(try_with(&folder, &format!("{setup} {code}")), cause);
    }
}

#[test]
fn what_is_saved_loads_with_its_changes() {
    let setup = r#"t.add_special_tokens(dict(eos_token="<end>")); t.padding_side = "left"; t.chat_template = "{{ eos_token }}" + " " * 5000;
        t.save_pretrained("copy/inner"); t = transformers.AutoTokenizer.from_pretrained("copy/inner");"#;
    let cases = [
        (r#"t(["One<end>", ""], padding=true).input_ids"#, "[[2, 5, 13, 3], [0, 0, 2, 3]]"),
        (r#"t.apply_chat_template([dict(role="user")], return_dict=false)"#, "[13]"),
    ];
    check(&bert(), setup, &cases);
}

#[test]
fn tools_choose_their_own_template() {
    let folder = bert();
    fs::create_dir(folder.path().join("additional_chat_templates")).unwrap();
    fs::write(folder.path().join("chat_template.jinja"), "plain").unwrap();
    fs::write(folder.path().join("additional_chat_templates/tool_use.jinja"), "{{ tools[0].name }}").unwrap();
    let render =
        |options| try_with(&folder, &format!("t.apply_chat_template([dict(role=1)], tokenize=false, {options})"));
    assert!(render("tools=None").unwrap().contains("plain"));
    assert!(render(r#"tools=[dict(name="add")]"#).unwrap().contains("add"));
    assert_fails(render(r#"chat_template="rag""#), "no chat template named \"rag\"");
}

#[test]
fn a_chat_template_runs_as_in_transformers() {
    let folder = bert();
    let template = "{% for message in messages %}\r\n  {% if message.role == 'tool' %}{{ raise_exception('No tools here') }}{% endif %}\r\n\
        {{ message.role.lower() }}: {% if message.role == 'assistant' %}{%- generation -%} {{ message.content | trim }}{% endgeneration %}\
        {% else %}{{ message.content }}{% endif %}{{ sep_token }}{% endfor %}\r\n\
        {% if add_generation_prompt %}assistant:{{ mood }}{% endif %}{% if tools is iterable %}{{ tools | tojson }}{% endif %}\r\n";
    fs::write(folder.path().join("chat_template.jinja"), template).unwrap();
    let setup = r#"let chat = [dict(role="user", content="one"), dict(role="assistant", content="twos ")];"#;
    let cases = [
        (
            r#"t.apply_chat_template(chat[:1], tokenize=false, add_generation_prompt=true, mood="!")"#,
            "'user: one[SEP]assistant:!'",
        ),
        ("t.apply_chat_template(chat, tokenize=false, continue_final_message=true)", "'user: one[SEP]assistant: twos'"),
        (
            r#"t.apply_chat_template(chat[:1], [dict(z="<你>", a=[1e-7, None])], tokenize=false)"#,
            r#"'user: one[SEP][{"z": "<你>", "a": [1e-07, null]}]'"#,
        ),
        (
            "t.apply_chat_template(chat, return_assistant_tokens_mask=true).assistant_masks",
            "[0, 0, 0, 0, 0, 0, 1, 1, 0]",
        ),
        (
            "t.apply_chat_template([chat[:1], chat], padding=true, truncation=true).input_ids",
            "[[10, 12, 5, 3, 0, 0], [10, 12, 5, 3, 11, 12]]",
        ),
    ];
    check(&folder, setup, &cases);
    assert_fails(try_with(&folder, r#"t.apply_chat_template([dict(role="tool")])"#), "line 2: No tools here");
}

#[test]
fn a_streamer_shows_only_whole_characters() {
    let folder = TempDir::new().unwrap();
    // The bytes of 你, a line break and a letter, as GPT-2 spells them.
    fs::write(folder.path().join("vocab.json"), r#"{"ä": 0, "½": 1, "ł": 2, "Ċ": 3, "a": 4, "<|endoftext|>": 5}"#)
        .unwrap();
    fs::write(folder.path().join("merges.txt"), "#version: 0.2\n").unwrap();
    fs::write(folder.path().join("config.json"), r#"{"model_type": "gpt2"}"#).unwrap();
    let code = r#"let streamer = transformers.TextStreamer(t, skip_prompt=true, skip_special_tokens=true);
        for id in t.encode("a你\na<|endoftext|>") { streamer.put(torch.tensor([id])); print(end="|"); } streamer.end();"#;
    assert_eq!(try_with(&folder, code).unwrap(), "|||你|\n|a||\n");
}

const STORED: &str = r#"{"version": "1.0", "added_tokens": [], "pre_tokenizer": {"type": "Whitespace"},
    "truncation": {"max_length": 2, "strategy": "LongestFirst", "stride": 0},
    "padding": {"strategy": {"Fixed": 8}, "direction": "Right", "pad_id": 0, "pad_type_id": 0, "pad_token": "?"},
    "decoder": {"type": "WordPiece", "prefix": "@", "cleanup": false},
    "model": {"type": "WordLevel", "unk_token": "?", "vocab": {"?": 0, "one": 1, "two": 2}}}"#;

#[test]
fn stored_padding_and_truncation_do_not_change_a_text() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("tokenizer.json"), STORED).unwrap();
    assert_eq!(run_in(folder.path(), &["-e", r#"Tokenizer(".").encode("one two one")"#]), "[1, 2, 1]\n");
    check(&folder, "", &[(r#"t.encode("one two one")"#, "[1, 2, 1]"), ("t.pad_token", "'?'")]);
}

#[test]
fn a_damaged_file_gives_its_error_and_no_panic() {
    let folder = TempDir::new().unwrap();
    let charsmap =
        STORED.replace("\"added_tokens\": []", r#""normalizer": {"type": "Precompiled", "precompiled_charsmap": "!"}"#);
    for text in [&STORED[..STORED.find("\"prefix").unwrap()], &charsmap, "", "[]"] {
        fs::write(folder.path().join("tokenizer.json"), text).unwrap();
        assert_fails(finish(&mut offline_in(folder.path(), &["-e", r#"Tokenizer(".")"#])), "is not a tokenizer.json");
        assert_fails(try_with(&folder, ""), "is not a tokenizer.json");
    }
}
