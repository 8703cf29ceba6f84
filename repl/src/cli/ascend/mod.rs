//! The Ascend backend in the binary: `torch.npu`, `doctor`, `selftest` and `--check-against-cpu`.

mod doctor;
mod graphs;
mod rows;
mod selftest;
mod streams;

use anyhow::Result;
use clap::{Arg, ArgAction, ArgMatches, value_parser};
pub use mindtorch_ascend::internal::is_in_use;

pub fn extend_grammar(grammar: clap::Command) -> clap::Command {
    let check = Arg::new("check-against-cpu")
        .long("check-against-cpu")
        .action(ArgAction::SetTrue)
        .help("Rerun each NPU op on the CPU, and stop at the first that diverges");
    let card = Arg::new("card").long("card").value_name("N").value_parser(value_parser!(u16)).default_value("0");
    let worker = |name| Arg::new(name).long(name).value_parser(value_parser!(usize)).hide(true);
    let questions = Arg::new("questions")
        .long("questions")
        .action(ArgAction::SetTrue)
        .help("Stop after the questions that only a card can settle");
    let selftest = clap::Command::new("selftest")
        .about("Runs every op, dtype and gradient on a card, against the CPU")
        .args([card.help("The card to test"), questions, worker("worker-from"), worker("worker-question")]);
    let doctor = clap::Command::new("doctor").about("Checks the Ascend driver, toolkit and cards, and names the fix");
    // After a script or its code, these words are the script's own.
    grammar
        .arg(check)
        .subcommands([doctor, selftest])
        .args_conflicts_with_subcommands(true)
        .disable_help_subcommand(true)
}

/// What the command line asks of the backend.
pub struct Request {
    check_against_cpu: bool,
    subcommand: Option<(String, ArgMatches)>,
}

impl Request {
    pub fn from_matches(matches: &mut ArgMatches) -> Self {
        Self { check_against_cpu: matches.get_flag("check-against-cpu"), subcommand: matches.remove_subcommand() }
    }

    /// Registers the backend. If a subcommand was given, runs it and returns its outcome.
    pub fn start(self) -> Option<Result<()>> {
        mindtorch_ascend::init();
        mindtorch_ascend::set_check_against_cpu(self.check_against_cpu);
        let Some((name, options)) = self.subcommand else {
            mindtorch_repl::internal::extend_library(&[&rows::FAMILY, &streams::FAMILY, &graphs::FAMILY]);
            return None;
        };
        let card = || options.get_one("card").copied().unwrap_or_default();
        let outcome = match name.as_str() {
            "doctor" => doctor::run(),
            _ => match (options.get_one("worker-from"), options.get_one("worker-question")) {
                (Some(&first_case), _) => selftest::worker::run(card(), first_case),
                // How the process ends is part of the question.
                (_, Some(&number)) => return Some(selftest::questions::answer(card(), number)),
                _ => selftest::run(card(), options.get_flag("questions")),
            },
        };
        Some(finish(outcome))
    }
}

/// The end of the banner's list of devices.
pub fn describe_cards() -> String {
    match mindtorch_ascend::device_count() {
        0 => "; no NPU".into(),
        count => format!(
            " and {count} x npu{}",
            mindtorch_ascend::get_device_name(0).map(|name| format!(" ({name})")).unwrap_or_default()
        ),
    }
}

/// Releases the cards. A fault in work that nothing waited for fails the run.
pub fn finish(outcome: Result<()>) -> Result<()> {
    let released = mindtorch_ascend::shutdown();
    outcome.and(released.map_err(Into::into))
}
