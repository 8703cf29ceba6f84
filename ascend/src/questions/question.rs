//! A question, its answer, and the card that is asked.

use std::sync::OnceLock;

use mindtorch::internal::data_of;
use mindtorch::{DType, Device, ErrorKind, Ints, Tensor};

use crate::aclnn;
use crate::error::{Error, Result};
use crate::kernels::{observe_kernels, take_last_decline, view_of};
use crate::launch::{Launcher, View};
use crate::runtime::pool;

/// What a card says. The text, which may be empty, is what was seen.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// It does.
    Yes(String),
    /// It does not, or the attempt failed.
    No(String),
    /// The question does not arise on this chip or toolkit.
    NotAsked(String),
}

impl Answer {
    pub(super) fn of(holds: bool, seen: impl Into<String>) -> Self {
        if holds { Self::Yes(seen.into()) } else { Self::No(seen.into()) }
    }

    pub(super) fn unless(problem: Option<String>) -> Self {
        problem.map_or(Self::Yes(String::new()), Self::No)
    }
}

/// Something that the backend assumes or works round, and that no card has confirmed.
pub struct Question {
    /// Its wording.
    pub text: &'static str,
    /// Whether a no means that programs get wrong results or errors. Otherwise the backend copes with either answer.
    pub must_hold: bool,
    pub(super) shuts_down: bool,
    /// The starts of the names of ACLNN operators without which a yes would say nothing.
    pub(super) operators: &'static [&'static str],
    pub(super) probe: fn(&Subject) -> Result<Answer>,
}

impl Question {
    pub(super) const fn new(text: &'static str, probe: fn(&Subject) -> Result<Answer>) -> Self {
        Self { text, must_hold: false, shuts_down: true, operators: &[], probe }
    }

    /// Asks a card that this process has not used. The process must then end.
    pub fn ask(&self, card: u16) -> Answer {
        let answer = self.answer(card);
        if self.shuts_down {
            // A fault that the question caused is already in its answer.
            let _ = pool::close();
        }
        answer
    }

    fn answer(&self, card: u16) -> Answer {
        // Later declines are those of the steps that stand in.
        static FIRST_DECLINE: OnceLock<String> = OnceLock::new();
        let first_decline =
            || take_last_decline().map(|last| FIRST_DECLINE.get_or_init(|| last)).or(FIRST_DECLINE.get());
        observe_kernels(move |_| _ = first_decline());
        let subject = pool::card(card.into())
            .map(|opened| Subject { on: Launcher::new(opened), device: Device::NPU.with_index(card) });
        let has_run = |start: &str| {
            let runs = aclnn::BINDINGS.iter().filter(|binding| !binding.name().ends_with("GetWorkspaceSize"));
            runs.filter(|binding| binding.name().starts_with(start)).any(|binding| binding.has_succeeded())
        };
        match subject.and_then(|subject| (self.probe)(&subject)) {
            Ok(Answer::Yes(seen)) => match self.operators.iter().find(|start| !has_run(start)) {
                Some(unused) => {
                    let reason = first_decline().map(|decline| format!(" ({decline})")).unwrap_or_default();
                    Answer::NotAsked(format!("the result is right without {unused}{reason}"))
                }
                None => Answer::Yes(seen),
            },
            Ok(answer) => answer,
            Err(Error::Core(error)) if error.kind() == ErrorKind::Unsupported => Answer::NotAsked(error.to_string()),
            Err(error) if error.is_decline() && error.code().is_none() => Answer::NotAsked(error.to_string()),
            Err(error) => Answer::No(error.to_string()),
        }
    }
}

/// The card that is asked.
pub(super) struct Subject {
    pub on: Launcher,
    pub device: Device,
}

impl Subject {
    pub fn upload(&self, tensor: Tensor) -> Result<Tensor> {
        Ok(tensor.to(self.device)?)
    }

    pub fn full(&self, shape: impl Into<Ints>, value: i64, dtype: DType) -> Result<Tensor> {
        self.upload(mindtorch::full(shape, value, dtype)?)
    }

    pub fn wait(&self) -> Result<()> {
        self.on.card.queue()?.synchronize()
    }
}

/// A tensor of the card as CANN's operators take it. The tensor must outlive the view.
pub(super) fn view(tensor: &Tensor) -> View {
    view_of(&data_of(tensor))
}

/// Sixteenths of both signs on the CPU, in no order, which every float dtype holds exactly.
pub(super) fn numbers(shape: impl Into<Ints>, dtype: DType) -> mindtorch::Result<Tensor> {
    let shape = shape.into();
    let values: Vec<f32> = (0..shape.iter().product()).map(|at: i64| (at * 37 % 61 - 30) as f32 / 16.0).collect();
    Tensor::from_slice(&values, shape)?.to(dtype)
}
