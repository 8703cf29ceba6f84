//! `finetune`, `chat` and `embed` on tiny models with random weights.

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

use tempfile::TempDir;

use crate::{assert_fails, finish, offline_in, run_in, script};

const WORDS: &str = "[PAD] [UNK] [CLS] [SEP] [MASK] system user assistant one two three four";
const TEMPLATE: &str = "{% for message in messages %}{{ message.role }} {{ message.content }} [SEP] {% endfor %}\
    {% if add_generation_prompt %}assistant{% endif %}";
const MAKE_MODEL: &str = r#"
    torch.manual_seed(0);
    let config = transformers.AutoConfig.for_model(
        arg("kind"), vocab_size=12, hidden_size=16, intermediate_size=16, num_hidden_layers=1, num_attention_heads=2,
        max_position_embeddings=24, initializer_range=0.3, eos_token_id=3
    );
    let auto = if arg("kind") == "bert" { transformers.AutoModel } else { transformers.AutoModelForCausalLM };
    auto.from_config(config).save_pretrained("model");"#;

/// A folder with a model in `model`, and conversations in `data` that teach it to count on.
struct Desk(TempDir);

fn chat(question: &str, answer: &str) -> String {
    format!(
        r#"{{"messages": [{{"role": "user", "content": "{question}"}}, {{"role": "assistant", "content": "{answer}"}}]}}"#
    )
}

impl Desk {
    fn new(kind: &str) -> Self {
        let desk = Self(TempDir::new().unwrap());
        run_in(desk.0.path(), &["-e", MAKE_MODEL, "--kind", kind]);
        desk.write("model/vocab.txt", &WORDS.replace(' ', "\n"));
        let settings = r#"{"tokenizer_class": "DistilBertTokenizer", "eos_token": "[SEP]", "model_max_length": 24}"#;
        desk.write("model/tokenizer_config.json", settings);
        desk.write("model/chat_template.jinja", TEMPLATE);
        desk.write("data", &format!("{}\n{}\n", chat("one", "two three"), chat("three", "four")).repeat(5));
        desk
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, text)).unwrap();
    }

    fn command(&self, path: &str, options: &str) -> Command {
        let mut command = offline_in(self.0.path(), &[&script(path)]);
        command.env("OMP_NUM_THREADS", "1").args(options.split_whitespace());
        command
    }

    fn finetune(&self, options: &str) -> Result<String, String> {
        finish(&mut self.command("scripts/finetune.rhai", &format!("--model model --data data {options}")))
    }

    fn chat(&self, options: &str, typed: &str) -> String {
        let mut command = self.command("scripts/chat.rhai", options);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(typed.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success());
        String::from_utf8(output.stdout).unwrap()
    }

    fn adapter(&self, folder: &str) -> Vec<u8> {
        fs::read(self.0.path().join(folder).join("adapter_model.safetensors")).unwrap()
    }

    fn evaluate(&self, code: &str) -> String {
        run_in(self.0.path(), &["-e", code]).trim().into()
    }

    /// The largest difference between two adapters.
    fn distance(&self, folders: [&str; 2]) -> f64 {
        let [a, b] = folders.map(|folder| format!(r#"torch.load("{folder}/adapter_model.safetensors")"#));
        self.evaluate(&format!(
            "let (a, b) = ({a}, {b}); max(list(a).map(|name| (a[name] - b[name]).abs().max().item()))"
        ))
        .parse()
        .unwrap()
    }
}

fn held_out_losses(printed: &str) -> Vec<f64> {
    printed.lines().filter_map(|line| line.split_once("held-out loss ")?.1.parse().ok()).collect()
}

#[test]
fn chat_shows_what_an_adapter_or_a_whole_model_has_learnt() {
    let desk = Desk::new("llama");
    for (training, chatting) in [("", "--adapter adapter"), ("--full --gradient-checkpointing", "--model finetuned")] {
        let losses = held_out_losses(&desk.finetune(&format!("--epochs 16 --lr 0.02 {training}")).unwrap());
        assert!(losses[losses.len() - 1] < 0.3 * losses[0], "{losses:?}");
        assert_eq!(desk.chat(&format!("{chatting} --prompt one"), ""), "two three\n");
    }
    let bar = desk
        .command("scripts/finetune.rhai", "--model model --data data --epochs 0.1 --out other")
        .output()
        .unwrap()
        .stderr;
    assert!(String::from_utf8_lossy(&bar).contains("tokens/s "));
    assert!(desk.0.path().join("adapter/loss.svg").is_file() && !desk.0.path().join("adapter/checkpoint.pt").exists());
    assert_eq!(desk.chat("--adapter adapter", "one\n\n/clear\nthree\n"), "> two three\n> > > four\n> \n");
    // More turns than the model can read, and one that is too long alone.
    let printed =
        desk.chat("--adapter adapter --max-new-tokens 3", &format!("{}{}\n", "one\n".repeat(6), "two ".repeat(30)));
    assert!(printed.matches("> ").count() == 8 && printed.contains("the model reads 24"), "{printed}");
}

#[test]
fn every_layout_gives_the_same_labels_with_loss_on_the_answers_only() {
    let desk = Desk::new("llama");
    let examples = |text: &str| {
        desk.write("data", text);
        let load = r#"data::load("data", transformers.AutoTokenizer.from_pretrained("model"), 16, print)"#;
        desk.evaluate(&format!(
            r#"import "{}" as data; data::joined({load}).map(|rows| rows[1].tolist())"#,
            script("scripts/finetune/data")
        ))
        .replace("-100", "_")
    };
    let message = |(role, content)| format!(r#"{{"role": "{role}", "content": "{content}"}}"#);
    let turns =
        [("system", "four"), ("user", "one"), ("assistant", "two"), ("user", "two one"), ("assistant", "three")];
    let messages = format!(r#"{{"messages": [{}]}}"#, turns.map(message).join(", "));
    let sharegpt = [
        ("messages", "conversations"),
        ("role", "from"),
        ("content", "value"),
        ("user", "human"),
        ("assistant", "gpt"),
    ]
    .iter()
    .fold(messages.clone(), |text, (ours, theirs)| text.replace(ours, theirs));
    let alpaca =
        r#"{"system": "four", "history": [["one", "two"]], "instruction": "two", "input": "one", "output": "three"}"#;
    for text in [messages.clone(), format!("\u{feff}[\r\n{sharegpt}\r\n]"), format!("\r\n{alpaca}\r\n\r\n")] {
        assert_eq!(examples(&text), "[[_, _, _, _, _, _, _, 9, 3, _, _, _, _, _, 10, 3]]");
    }
    assert_eq!(
        examples(&format!(r#"{{"text": "{}two"}}"#, "one ".repeat(15))),
        format!("[[2{}], [8, 9, 3]]", ", 8".repeat(15))
    );

    // A template that marks the last answer, so that the first reads differently once there is a second.
    desk.write(
        "model/chat_template.jinja",
        &TEMPLATE.replace("{{ message.content", "{{ 'four' if loop.last and loop.index is odd }} {{ message.content"),
    );
    let printed = examples(&messages);
    assert!(printed.ends_with("[[_, _, _, _, _, _, _, 11, 9, 3], [_, _, _, _, _, _, _, _, _, _, _, _, _, _, 11, 10]]"));
    assert!(printed.contains("1 entries are cut to --max-length 16"), "{printed}");
}

#[test]
fn bad_lines_are_reported_by_number_before_the_model_is_read() {
    let desk = Desk::new("llama");
    fs::remove_file(desk.0.path().join("model/model.safetensors")).unwrap();
    let good = chat("one", "two");
    let lines = [
        &good,
        "",
        &good[..20],
        &good.replace("assistant", "robot"),
        &good.replace("assistant", "user"),
        r#"{"instruction": "one"}"#,
        "7",
        r#"{"question": 1}"#,
    ];
    desk.write("data", &lines.join("\n"));
    let report = desk.finetune("").unwrap_err();
    for part in [
        "6 of the 7",
        "line 3: ",
        "line 4: the role 'robot'",
        "line 5: there is no answer",
        "line 6: \"output\"",
        "line 7: it is not",
        "line 8: it has none",
    ] {
        assert!(report.contains(part), "{part}: {report}");
    }
    desk.write(
        "data",
        r#"{"conversations": [{"from": "human", "value": "one"}, {"from": "function_call", "value": "{}"}]}"#,
    );
    assert_fails(desk.finetune(""), "line 1: it calls a tool");
    desk.write("data", &format!("[{good}, {{}}]"));
    assert_fails(desk.finetune(""), "entry 2: ");
}

const RUN: &str = "--epochs 4 --lr 0.01 --dropout 0.2 --batch-size 2 --accumulate 2";

#[test]
fn a_stopped_run_resumes_bit_for_bit_and_only_as_it_was() {
    let desk = Desk::new("llama");
    let whole = desk.finetune(&format!("{RUN} --out whole")).unwrap();
    assert!(desk.finetune(&format!("{RUN} --stop-after 3")).unwrap().contains("stopped after step 3"));
    assert_fails(desk.finetune(&format!("{RUN} --held-out 0 --rank 2")), "another --rank, --data");
    let rest = desk.finetune(RUN).unwrap();
    assert!(
        rest.contains("resuming after step 3") && held_out_losses(&whole).ends_with(&held_out_losses(&rest)),
        "{rest}"
    );
    assert!(desk.adapter("adapter") == desk.adapter("whole"));
}

#[test]
fn neither_a_result_nor_a_target_nor_tools_are_lost_in_silence() {
    let desk = Desk::new("llama");
    desk.finetune("--epochs 0.1").unwrap();
    let first = desk.adapter("adapter");
    assert_fails(desk.finetune("--epochs 0.1 --rank 2"), "--overwrite");
    assert_fails(desk.finetune("--epochs 0.1 --overwrite --targets q_proj,v_prog"), "'v_prog'");
    assert!(desk.adapter("adapter") == first);
    desk.finetune("--epochs 0.1 --overwrite --targets q_proj,v_proj").unwrap();
    assert!(desk.adapter("adapter") != first);

    desk.write("model/chat_template.jinja", "{% for m in messages %}{{ m.content }}[SEP]{% endfor %}");
    desk.write("data", &chat("one", "two").replacen('{', r#"{"tools": [{"name": "add"}], "#, 1));
    assert_fails(desk.finetune("--overwrite"), "it has tools");
}

#[test]
fn accumulation_gives_the_gradient_of_the_whole_batch() {
    let desk = Desk::new("llama");
    for (out, options) in
        [("whole", "--batch-size 4"), ("parts", "--batch-size 1 --accumulate 4"), ("other", "--seed 1")]
    {
        desk.finetune(&format!("--epochs 1 --lr 0.01 --out {out} {options}")).unwrap();
    }
    assert!(desk.distance(["whole", "parts"]) < 1e-4 && desk.distance(["whole", "other"]) > 1e-2);
}

/// Signals a run once it has begun to train, and gives how it ended.
#[cfg(unix)]
fn stopped_by(signal: &str, command: &mut Command) -> (std::process::ExitStatus, String) {
    use std::io::{BufRead, BufReader};

    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line.starts_with("training ")));
    assert!(Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap().success());
    let rest = lines.collect::<Vec<_>>().join("\n");
    (child.wait().unwrap(), rest)
}

/// Longer than any test waits.
#[cfg(unix)]
const ENDLESS: &str = "--model model --data data --epochs 1000000";

#[cfg(unix)]
#[test]
fn ctrl_c_and_sigterm_save_a_checkpoint() {
    let desk = Desk::new("llama");
    for (signal, code) in [("INT", 130), ("TERM", 143)] {
        let (status, printed) = stopped_by(signal, &mut desk.command("scripts/finetune.rhai", ENDLESS));
        assert_eq!((status.code(), printed.contains("resuming after")), (Some(code), signal == "TERM"), "{printed}");
        assert!(printed.contains("stopped after step") && desk.0.path().join("adapter/checkpoint.pt").is_file());
    }
}

#[cfg(all(unix, feature = "ascend"))]
#[test]
fn two_simulated_cards_train_as_one_cpu_does_and_stop_together() {
    let desk = Desk::new("llama");
    let on_cards = |options: &str| {
        let mut command = offline_in(desk.0.path(), &["--nproc", "2", &script("scripts/finetune.rhai")]);
        command.args(options.split_whitespace()).env("OMP_NUM_THREADS", "1").env("TMPDIR", desk.0.path());
        cann_sim::Simulator::new().configure(&mut command).unwrap();
        command
    };
    let run = "--epochs 1 --lr 0.01 --dtype float32 --accumulate 2";
    desk.finetune(&format!("{run} --batch-size 2 --out alone")).unwrap();
    for stop in ["--stop-after 1", ""] {
        finish(&mut on_cards(&format!("--model model --data data {run} --batch-size 1 {stop}"))).unwrap();
    }
    assert!(desk.distance(["alone", "adapter"]) < 1e-4);

    for signal in ["INT", "TERM"] {
        let (status, printed) = stopped_by(signal, &mut on_cards(&format!("{ENDLESS} --overwrite")));
        assert!(!status.success() && printed.contains("stopped after step"), "{printed}");
    }
    assert_eq!(desk.evaluate(r#"torch.load("adapter/checkpoint.pt").run.dtype"#), "'torch.bfloat16'");
}

#[cfg(all(unix, feature = "ascend"))]
#[test]
fn replayed_passes_train_as_eager_ones_and_a_chip_without_graphs_goes_on() {
    use cann_sim::{Chip, Simulator};
    let desk = Desk::new("llama");
    let run = "--model model --data data --epochs 2 --lr 0.01 --dtype float32 --batch-size 2 --accumulate 2";
    finish(&mut desk.command("scripts/finetune.rhai", &format!("{run} --out eager"))).unwrap();
    for (chip, has_graphs) in [(Chip::Ascend910B, true), (Chip::Ascend910A, false)] {
        let mut command = desk.command("scripts/finetune.rhai", &format!("{run} --graph --overwrite"));
        Simulator::new().chip(chip).configure(&mut command).unwrap();
        let printed = finish(&mut command).unwrap();
        assert_eq!(printed.matches("going on without --graph").count(), usize::from(!has_graphs), "{printed}");
        assert!(!has_graphs || desk.distance(["eager", "adapter"]) < 1e-4);
    }
}

#[cfg(all(unix, feature = "ascend"))]
#[test]
fn a_sharded_run_trains_as_one_cpu_does_and_resumes_on_other_cards() {
    let desk = Desk::new("llama");
    let on_cards = |cards: &str, options: &str| {
        let mut command = offline_in(desk.0.path(), &["--nproc", cards, &script("scripts/finetune.rhai")]);
        command.args(["--model", "model", "--data", "data"]).args(options.split_whitespace());
        command.env("OMP_NUM_THREADS", "1").env("TMPDIR", desk.0.path());
        cann_sim::Simulator::new().devices(4).configure(&mut command).unwrap();
        finish(&mut command)
    };
    let run = "--epochs 1 --lr 0.01 --dtype float32";
    desk.finetune(&format!("{run} --out alone")).unwrap();
    on_cards("2", &format!("{run} --shard --batch-size 1 --accumulate 2 --stop-after 1")).unwrap();
    assert_fails(desk.finetune(run), "another --shard");
    assert_fails(desk.finetune(&format!("{run} --shard --batch-size 3")), "another --batch-size times");
    assert!(on_cards("4", &format!("{run} --shard --batch-size 1")).unwrap().contains("resuming after step 1"));
    assert!(desk.distance(["alone", "adapter"]) < 1e-4 && !desk.0.path().join("adapter/checkpoint").exists());

    let printed =
        on_cards("2", "--shard --full --gradient-checkpointing --epochs 12 --lr 0.02 --batch-size 2").unwrap();
    assert!(printed.contains("in bfloat16"), "{printed}");
    assert_eq!(desk.chat("--model finetuned --prompt one", ""), "two three\n");
}

#[test]
fn sentences_are_pooled_as_their_model_says_whatever_their_batch() {
    let desk = Desk::new("bert");
    desk.write("lines", "\u{feff}one\r\n\r\ntwo three four one two\r\n");
    let check = |expected: &str| {
        finish(&mut desk.command("scripts/embed.rhai", "--model model --data lines")).unwrap();
        let code = format!(
            r#"let (model, tokenizer) = (transformers.AutoModel.from_pretrained("model"), transformers.AutoTokenizer.from_pretrained("model"));
            let alone = |text| model(**tokenizer(text, return_tensors="pt")).last_hidden_state[0];
            let rows = torch.stack(["one", "", "two three four one two"].map(alone).map(|states| {expected}));
            torch.allclose(torch.load("embeddings.npy"), rows, atol=1e-5)"#
        );
        assert_eq!(desk.evaluate(&code), "True", "{expected}");
    };
    check("states.mean(0)");
    let stage = |name| format!(r#"{{"type": "sentence_transformers.models.{name}", "path": "1_{name}"}}"#);
    desk.write("model/modules.json", &format!("[{}, {}]", stage("Pooling"), stage("Normalize")));
    desk.write(
        "model/1_Pooling/config.json",
        r#"{"pooling_mode_lasttoken": true, "pooling_mode_max_tokens": true, "pooling_mode_cls_token": true}"#,
    );
    check("F.normalize(torch.cat([states[0], states.amax(0), states[-1]]), dim=0)");
    desk.write("model/modules.json", &format!("[{}]", stage("Dense")));
    assert_fails(finish(&mut desk.command("scripts/embed.rhai", "--model model --data lines")), "Dense");
}
