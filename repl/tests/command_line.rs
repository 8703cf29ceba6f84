//! The binary, run on files, code and pipes.

#![cfg(feature = "cli")]

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use tempfile::NamedTempFile;

fn start(arguments: &[&str]) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mindtorch-repl"));
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// The exit status, standard output and standard error.
fn finish(child: Child) -> (Option<i32>, String, String) {
    let output = child.wait_with_output().unwrap();
    (output.status.code(), String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
}

fn run(arguments: &[&str]) -> (Option<i32>, String, String) {
    finish(start(arguments))
}

fn piped(arguments: &[&str], input: &[u8]) -> (Option<i32>, String, String) {
    let mut child = start(arguments);
    child.stdin.take().unwrap().write_all(input).unwrap();
    finish(child)
}

fn success(output: &str) -> (Option<i32>, String, String) {
    (Some(0), output.into(), String::new())
}

fn script(text: &str) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    file
}

#[test]
fn a_file_code_and_a_pipe_all_run_with_options() {
    let code = r#"print(arg("n", 1) * 2, arg("version", "none"), arg("e", false));"#;
    let file = script(&format!("#!/usr/bin/env mindtorch-repl\n{code}"));
    assert_eq!(run(&[file.path().to_str().unwrap(), "--n", "-4", "--version", "v2"]), success("-8 v2 False\n"));
    assert_eq!(run(&["-e", code, "--n", "4", "--e"]), success("8 none True\n"));
    assert_eq!(piped(&["-", "--n=3"], code.as_bytes()), success("6 none False\n"));
}

#[test]
fn code_and_pipes_echo_values() {
    assert_eq!(run(&["-e", "-1 % 5"]), success("4\n"));
    assert_eq!(piped(&[], b"let x = torch.ones(2)\nx + 1\n"), success("tensor([2., 2.])\n"));
}

#[test]
fn results_and_diagnostics_go_their_own_ways() {
    let file = script("fn f(a) { a.push(1); }\nlet b = []; f(b);\nprint(len(b) + 1);\nprint(1 / 0);\nprint(2);");
    let path = file.path().to_str().unwrap();
    let (status, output, diagnostics) = run(&[path]);
    assert_eq!((status, output.as_str()), (Some(1), "1\n"));
    assert!(diagnostics.starts_with("warning: `a` is a copy"), "{diagnostics}");
    assert!(diagnostics.contains(&format!("error: division by zero\n  --> {path}:4:9\n")), "{diagnostics}");
}

#[test]
fn every_failure_exits_non_zero_with_its_cause() {
    let file = script("print(\"training\"); arg(\"epochs\", 1);");
    for (expected, (status, output, diagnostics)) in [
        ("did you mean `--epochs`?", run(&[file.path().to_str().unwrap(), "--epoch", "2"])),
        ("\"absent.rhai\" does not exist", run(&["absent.rhai"])),
        ("unknown option '--nonsense'", run(&["--nonsense"])),
        ("<stdin>:2:1", piped(&[], b"let a = 1\nnothing\nprint(a)")),
        ("cannot read standard input", piped(&[], b"\xff")),
        ("recursion", run(&["-e", "fn f() { f() } f()"])),
        ("stopped", run(&["-e", "exit(\"stopped\")"])),
    ] {
        assert!(matches!(status, Some(1 | 2)) && output.is_empty(), "{expected}: {status:?} {output}");
        assert!(diagnostics.contains(expected), "{diagnostics}");
    }
    assert_eq!(run(&["-e", "exit(3)"]), (Some(3), String::new(), String::new()));
    assert_eq!(run(&["-e", "exit(); print(1)"]), success(""));
}

#[test]
fn recursion_goes_as_deep_as_in_python() {
    assert_eq!(run(&["-e", "fn f(n) { if n == 0 { 0 } else { 1 + f(n - 1) } } f(990)"]), success("990\n"));
}

#[test]
fn a_closed_pipe_ends_the_script_quietly() {
    let mut child = start(&["-e", "loop { try { print(1); } catch {} }"]);
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    assert_eq!(finish(child), success(""));
}

#[cfg(unix)]
#[test]
fn ctrl_c_stops_a_script_and_says_where() {
    let mut child = start(&["-e", "print(1);\nloop {}"]);
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());
    let (status, _, diagnostics) = finish(child);
    assert_eq!(status, Some(130));
    assert!(diagnostics.contains("interrupted\n  --> <command>:2:1"), "{diagnostics}");
}

#[test]
fn examples_are_listed_and_run() {
    assert!(run(&["--example"]).1.starts_with("digits "));
    let (status, output, _) = run(&["--example", "digits", "--epochs", "1"]);
    assert!(status == Some(0) && output.contains("test accuracy"), "{output}");
    assert_eq!(run(&["--example", "digit"]).0, Some(2));
}

#[test]
fn the_profile_counts_calls_and_memory() {
    let (_, output, table) = run(&["--profile", "-e", "let x = torch.ones(256); for _ in 0..3 { x.exp(); }"]);
    let row: Vec<&str> =
        table.lines().find(|line| line.starts_with("exp ")).expect(&table).split_whitespace().collect();
    assert_eq!((output.as_str(), &row[..3], &row[6..]), ("", &["exp", "cpu", "3"][..], &["3.0", "KiB"][..]));
}

#[test]
fn a_pipe_gets_no_escape_codes_and_only_the_last_progress_report() {
    let (_, output, bar) =
        run(&["-e", "plot([1, 2]); for _ in progress(0..3) { torch.ones(1, requires_grad=True).backward(); }"]);
    assert!(output.contains('┤') && !output.contains('\x1b'), "{output}");
    assert!(bar.lines().count() == 1 && bar.contains("3/3") && bar.ends_with("loss 1.0000\n"), "{bar}");
}

#[test]
fn help_after_a_script_lists_its_options_and_runs_nothing() {
    let file = script(
        "// Trains.\n//\n// More.\nprint(1); let n = arg(\"batch_size\", max(1, 2), help=\"rows a step\");\n\
         fn f() { `${arg('data')}` + arg(\"lr\", default=[0.1, 1]) + arg(\"batch-size\", 3) }",
    );
    let listing = "Trains.\n\nOptions, each written --name value:\n  --batch-size  rows a step (default: max(1, 2))\n  \
                   --data        required\n  --lr          default: [0.1, 1]\n";
    let path = file.path().to_str().unwrap();
    assert_eq!(run(&[path, "--help"]), success(listing));
    assert_eq!(run(&[path, "--lr", "2", "--help"]), success(listing));
    assert_eq!(run(&[path, "-h"]), success(listing));
    assert_eq!(run(&[path]), success("1\n"));
    assert!(run(&["--example", "digits", "--help"]).1.contains("--hidden      default: 128"));
    let own = script("print(arg(\"help\", false));");
    assert_eq!(run(&[own.path().to_str().unwrap(), "--help"]), success("True\n"));
}

#[test]
fn a_python_file_is_pointed_to_the_porting_guide() {
    let file = NamedTempFile::with_suffix(".py").unwrap();
    let path = file.path().to_str().unwrap();
    std::fs::write(path, "\nimport torch\n").unwrap();
    let (status, _, diagnostics) = run(&[path]);
    let says = |text| diagnostics.contains(text);
    assert!(status == Some(1) && says("Python file") && says("from-pytorch.md") && says(".py:2:1"), "{diagnostics}");
    std::fs::write(path, "print(1)").unwrap();
    assert_eq!(run(&[path]), success("1\n"));
}

#[test]
fn input_gives_each_line_and_then_an_error() {
    let code = r#"loop { try { print(repr(input("> "))); } catch (error) { print(error); break; } }"#;
    let expected = "> '中'\n> ''\n> 'last'\n> input: EOF when reading a line\n";
    assert_eq!(piped(&["-e", code], "中\r\n\nlast".as_bytes()), success(expected));
}

/// Sends a signal once the script has printed a line, while its standard input stays open.
#[cfg(unix)]
fn signalled(code: &str, signal: &str) -> (Option<i32>, String) {
    let mut child = start(&["-e", code]);
    let (_input, mut output) = (child.stdin.take(), BufReader::new(child.stdout.take().unwrap()));
    output.read_line(&mut String::new()).unwrap();
    assert!(Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap().success());
    (child.wait().unwrap().code(), std::io::read_to_string(output).unwrap())
}

#[cfg(unix)]
#[test]
fn a_script_can_save_before_a_signal_stops_it() {
    let code = "let state = dict(stop=0);
        for number in [signal.SIGINT, signal.SIGTERM] { signal.signal(number, |number, frame| { state.stop = number; }); }
        print(); while state.stop == 0 {} print(`saved after ${state.stop}`);";
    assert_eq!(signalled(code, "INT"), (Some(0), "saved after 2\n".into()));
    assert_eq!(signalled(code, "TERM"), (Some(0), "saved after 15\n".into()));
    let restored = "signal.signal(signal.SIGTERM, signal.signal(signal.SIGTERM, signal.SIG_IGN)); print(); loop {}";
    assert_eq!(signalled(restored, "TERM").0, None);
    assert_eq!(signalled("print(); input();", "INT").0, Some(130));
}

#[test]
fn what_was_written_to_an_unclosed_file_outlasts_the_script() {
    for ending in ["", "exit(3);", "throw 1;"] {
        let log = NamedTempFile::new().unwrap();
        run(&["-e", &format!("let log = open({:?}, \"a\"); log.write(\"kept\"); {ending}", log.path())]);
        assert_eq!(std::fs::read_to_string(log).unwrap(), "kept");
    }
}

#[test]
fn help_lists_the_options_of_imported_files_too() {
    let imported = NamedTempFile::with_suffix(".rhai").unwrap();
    std::fs::write(&imported, "const WIDTH = arg(\"width\", 8); arg(\"a\" + \"b\", 0);").unwrap();
    let file = script(&format!("import {:?} as net;", imported.path()));
    let (_, listing, _) = run(&[file.path().to_str().unwrap(), "--help"]);
    assert!(listing.contains("  --width  default: 8\nIt may take others"), "{listing}");
}

#[test]
fn strict_makes_a_warning_an_error() {
    let code = "let a = []; let b = a; b.append(1); print(len(a));";
    assert_eq!(run(&["-e", code]).0, Some(0));
    let (status, output, errors) = run(&["--strict", "-e", code]);
    assert!(status == Some(1) && output.is_empty() && errors.contains("is a copy"), "{errors}");
}

#[cfg(target_os = "linux")]
#[test]
fn filling_the_memory_is_an_error_that_a_script_survives() {
    for growth in [
        "kept.append([0] * 100000);",
        "let row = row_of_ints.copy(); row[0] = 1; kept.append(row);",
        r#"kept.append("ab" * 1000000);"#,
        "kept = [kept, sum([loss] * 1000)];",
    ] {
        let code = format!(
            "let (kept, row_of_ints, loss) = ([], [0] * 100000, torch.ones(1, requires_grad=True)); \
             try {{ loop {{ {growth} }} }} catch (problem) {{ kept = None; print(\"memory\" in problem); }} \
             print(len([0] * 1000));"
        );
        let mut shell = Command::new("sh");
        shell.args(["-c", r#"ulimit -v 600000 && exec "$0" -e "$1""#, env!("CARGO_BIN_EXE_mindtorch-repl"), &code]);
        let child = shell.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        assert_eq!(finish(child), success("True\n1000\n"), "{growth}");
    }
}
