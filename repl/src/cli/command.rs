//! The command line.

use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{Arg, ArgAction, value_parser};

/// What to run.
pub enum Task {
    File(PathBuf),
    Code(String),
    ListExamples,
    /// A session on a terminal; otherwise piped code.
    StandardInput,
}

pub struct Command {
    pub task: Task,
    /// The words after the script, which `arg` reads.
    pub script_options: Vec<String>,
    pub profile: bool,
    pub strict: bool,
    /// How many ranks to start.
    pub nproc: Option<u16>,
    #[cfg(feature = "ascend")]
    pub ascend: crate::ascend::Request,
}

fn grammar() -> clap::Command {
    let grammar = clap::Command::new("mindtorch-repl")
        .version(env!("CARGO_PKG_VERSION"))
        .about("Runs mindtorch scripts. With no argument, starts an interactive session or runs piped code.")
        .override_usage("mindtorch-repl [OPTIONS] [FILE | -e CODE | --example NAME | -] [--name value ...]")
        .arg(Arg::new("code").short('e').value_name("CODE").allow_hyphen_values(true).help("Run this code"))
        .arg(
            Arg::new("example")
                .long("example")
                .value_name("NAME")
                .num_args(0..=1)
                .default_missing_value("")
                .conflicts_with("code")
                .help("Run a built-in example; without a name, list them"),
        )
        .arg(
            Arg::new("profile")
                .long("profile")
                .action(ArgAction::SetTrue)
                .help("Print each op's calls, time and memory at the end"),
        )
        .arg(Arg::new("strict").long("strict").action(ArgAction::SetTrue).help("Make every warning an error"))
        .arg(
            Arg::new("nproc")
                .long("nproc")
                .value_name("N")
                .value_parser(value_parser!(u16).range(1..=256))
                .help("Run the script as N ranks of torch.distributed, one per card"),
        )
        .arg(
            Arg::new("script")
                .value_name("FILE")
                .help("A script, or - for standard input; the options that follow are its own, and --help there lists them")
                .value_parser(value_parser!(String))
                .num_args(1..)
                .trailing_var_arg(true)
                .allow_hyphen_values(true),
        );
    #[cfg(feature = "ascend")]
    let grammar = crate::ascend::extend_grammar(grammar);
    grammar
}

impl Command {
    /// Reads the process's arguments. Ends the process after `--help`, `--version` or a mistake.
    pub fn from_process() -> Self {
        let mut words: Vec<_> = std::env::args_os().collect();
        // After an example's name, as after a file's, `--help` is the script's.
        if matches!(&words[..], [_, flag, _, help] if flag == "--example" && (help == "--help" || help == "-h")) {
            words.insert(3, "--".into());
        }
        let mut matches = grammar().get_matches_from(words);
        #[cfg(feature = "ascend")]
        let ascend = crate::ascend::Request::from_matches(&mut matches);
        let mut words = matches.remove_many::<String>("script").into_iter().flatten();
        let task = match (matches.remove_one("code"), matches.remove_one::<String>("example")) {
            (Some(code), _) => Task::Code(code),
            (_, Some(name)) if name.is_empty() => Task::ListExamples,
            (_, Some(name)) => Task::File(mindtorch_repl::internal::example_path(&name).unwrap_or_else(|| {
                grammar()
                    .error(ErrorKind::InvalidValue, format!("there is no example '{name}'; --example alone lists them"))
                    .exit()
            })),
            (None, None) => match words.next() {
                None => Task::StandardInput,
                Some(word) if word == "-" => Task::StandardInput,
                Some(word) if word.starts_with('-') => {
                    let message = format!("unknown option '{word}'; a script's own options go after its name");
                    grammar().error(ErrorKind::UnknownArgument, message).exit()
                }
                Some(path) => Task::File(path.into()),
            },
        };
        let nproc = matches.remove_one("nproc");
        if nproc.is_some() && !matches!(task, Task::File(_) | Task::Code(_)) {
            grammar().error(ErrorKind::MissingRequiredArgument, "--nproc needs a script, or -e").exit()
        }
        Self {
            task,
            nproc,
            strict: matches.get_flag("strict"),
            profile: matches.get_flag("profile"),
            script_options: words.collect(),
            #[cfg(feature = "ascend")]
            ascend,
        }
    }
}
