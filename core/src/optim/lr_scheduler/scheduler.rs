//! What all schedules share: the count of epochs, the step and the state.

use std::sync::{Arc, OnceLock};

use super::plateau;
use crate::base::{Result, Tracer, WeakLink, bail, ensure, error, named};
use crate::dispatch::capture::refuse_in_capture;
use crate::optim::Optimizer;
use crate::optim::group::Settings;
use crate::signature::{FromValue, family, setting};
use crate::value::{Dict, KeyIdentity, Object, ObjectType, Value};

/// Sets an optimizer's learning rates. Call [`step`](Self::step) after the optimizer's. Clones share everything.
#[derive(Clone)]
pub struct LRScheduler(
    Arc<Schedule>,
    /// The script's object, if its class extends this schedule.
    Option<Object>,
);

struct Schedule {
    name: &'static str,
    optimizer: Optimizer,
    /// Its arguments and progress, under PyTorch's keys.
    state: Settings,
    rule: Rule,
    /// The script's functions that its formula owns.
    holds: OnceLock<Vec<WeakLink>>,
}

type Formula = dyn Fn(&Moment<'_>) -> Result<f64> + Send + Sync;

enum Rule {
    Formula(Box<Formula>),
    Sequence(Vec<LRScheduler>),
    Plateau,
    /// The `get_lr` of a script's class.
    Scripted,
}

/// What a formula knows when it gives one group's next rate.
#[derive(Debug)]
pub struct Moment<'a> {
    pub(super) state: &'a Settings,
    /// The group's settings.
    pub group: &'a Settings,
    /// The group's place in the optimizer.
    pub position: usize,
    /// The epoch that begins, from 0.
    pub epoch: i64,
    /// The epoch with its fraction, if the step has named one.
    pub(super) named_epoch: Option<f64>,
    /// The group's rate now, which the script or another schedule may have changed.
    pub lr: f64,
    /// The group's initial rate.
    pub base_lr: f64,
    /// Whether the schedule is just being made or taking over.
    pub is_start: bool,
}

pub(super) fn groups(optimizer: &Optimizer) -> Vec<Settings> {
    optimizer.param_groups().into_iter().map(Settings).collect()
}

fn each_group(optimizer: &Optimizer, name: &str) -> Result<Vec<f64>> {
    groups(optimizer).iter().map(|group| group.get(name)).collect()
}

/// One value for each group, from one for all or one for each.
pub(super) fn per_group<T: Clone>(optimizer: &Optimizer, name: &str, values: Vec<T>) -> Result<Vec<T>> {
    let count = optimizer.param_groups().len();
    match &values[..] {
        [shared] => Ok(vec![shared.clone(); count]),
        _ if values.len() == count => Ok(values),
        _ => bail!(Argument, "`{name}` has {} entries for {count} parameter groups", values.len()),
    }
}

impl LRScheduler {
    fn new(name: &'static str, optimizer: &Optimizer, state: Dict, rule: Rule) -> Self {
        let (optimizer, state) = (optimizer.clone(), Settings(state));
        Self(Arc::new(Schedule { name, optimizer, state, rule, holds: OnceLock::new() }), None)
    }

    /// Says which of a script's functions the formula owns.
    pub(super) fn holding(self, functions: Vec<WeakLink>) -> Self {
        self.0.holds.get_or_init(|| functions);
        self
    }

    /// A schedule whose first step follows `last_epoch`, which is -1 unless training resumes.
    pub(super) fn with_formula(
        name: &'static str,
        optimizer: &Optimizer,
        arguments: impl IntoIterator<Item = (&'static str, Value)>,
        last_epoch: i64,
        formula: impl Fn(&Moment<'_>) -> Result<f64> + Send + Sync + 'static,
    ) -> Result<Self> {
        let schedule = Self::new(name, optimizer, arguments.into_iter().collect(), Rule::Formula(Box::new(formula)));
        named(name, || {
            schedule.note_initial_rates(last_epoch)?;
            schedule.0.state.set("_step_count", 1);
            schedule.enter(last_epoch.saturating_add(1), true)
        })?;
        Ok(schedule)
    }

    /// The base of a script's class. Its first step has to wait until the class extends it.
    pub(super) fn scripted(optimizer: &Optimizer, last_epoch: i64) -> Result<Self> {
        let state = Dict::from_iter([("last_epoch", last_epoch), ("_step_count", 0)]);
        let schedule = Self::new("LRScheduler", optimizer, state, Rule::Scripted);
        schedule.note_initial_rates(last_epoch).map(|()| schedule)
    }

    fn note_initial_rates(&self, last_epoch: i64) -> Result<()> {
        for group in groups(&self.0.optimizer).iter().filter(|group| !group.has("initial_lr")) {
            ensure!(last_epoch == -1, Argument, "to resume from `last_epoch`, load the optimizer's state first");
            group.set("initial_lr", group.get::<f64>("lr")?);
        }
        each_group(&self.0.optimizer, "initial_lr").map(|rates| self.0.state.set("base_lrs", rates))
    }

    pub(super) fn state(&self) -> &Settings {
        &self.0.state
    }

    pub(super) fn on_plateau(optimizer: &Optimizer, state: Dict) -> Result<Self> {
        let schedule = Self::new("ReduceLROnPlateau", optimizer, state, Rule::Plateau);
        schedule.note_rates().map(|()| schedule)
    }

    /// Moves on by one epoch, or whatever the schedule counts.
    pub fn step(&self) -> Result<()> {
        match &self.1 {
            Some(extension) => extension.call_own_method("step", &[]).map(drop),
            None => self.advance(),
        }
    }

    fn advance(&self) -> Result<()> {
        named(self.0.name, || {
            self.count_step()?;
            self.enter(self.last_epoch()?.saturating_add(1), false)
        })
    }

    fn count_step(&self) -> Result<()> {
        refuse_in_capture("a schedule's step")?;
        let state = &self.0.state;
        if state.has("_step_count") {
            state.set("_step_count", state.get::<i64>("_step_count")?.saturating_add(1));
        }
        Ok(())
    }

    /// A step of [`cosine_annealing_warm_restarts`](super::cosine_annealing_warm_restarts) to an epoch that may have
    /// a fraction.
    pub fn step_to(&self, epoch: f64) -> Result<()> {
        named(self.0.name, || {
            refuse_in_capture("a schedule's step")?;
            let can_jump = self.0.name == super::cyclic::WARM_RESTARTS || matches!(self.0.rule, Rule::Scripted);
            ensure!(can_jump, Argument, "its step takes no argument");
            ensure!(
                epoch >= 0.0 && epoch.is_finite(),
                Argument,
                "the epoch must be finite and at least 0, not {epoch}"
            );
            self.count_step()?;
            self.enter_at(epoch as i64, Some(epoch), false)
        })
    }

    /// The epoch that the last step began.
    pub fn last_epoch(&self) -> Result<i64> {
        self.0.state.get("last_epoch")
    }

    /// Makes the next step begin the epoch after this one. The rates stay as they are until then.
    pub fn set_last_epoch(&self, epoch: i64) {
        self.0.state.set("last_epoch", epoch);
    }

    /// The step of [`ReduceLROnPlateau`](super::ReduceLROnPlateau), with this epoch's metric.
    pub fn step_with_metric(&self, metric: f64) -> Result<()> {
        named(self.0.name, || {
            ensure!(matches!(self.0.rule, Rule::Plateau), Argument, "only ReduceLROnPlateau's step takes a metric");
            refuse_in_capture("a schedule's step")?;
            plateau::observe(&self.0.state, &self.0.optimizer, metric)?;
            self.note_rates()
        })
    }

    fn enter(&self, epoch: i64, is_start: bool) -> Result<()> {
        self.enter_at(epoch, None, is_start)
    }

    fn enter_at(&self, epoch: i64, named_epoch: Option<f64>, is_start: bool) -> Result<()> {
        let Schedule { optimizer, state, rule, .. } = &*self.0;
        match rule {
            Rule::Plateau => bail!(Argument, "step needs the metric to watch, such as the validation loss"),
            Rule::Scripted => {
                let fractional = named_epoch.filter(|named| named.fract() != 0.0);
                state.set("last_epoch", fractional.map_or(Value::Int(epoch), Value::Float));
                return self.ask_script(named_epoch.is_some());
            }
            Rule::Sequence(stages) => {
                let milestones: Vec<i64> = state.get("_milestones")?;
                let passed = milestones.partition_point(|&milestone| milestone <= epoch).min(stages.len() - 1);
                if is_start || milestones.contains(&epoch) {
                    stages[passed].take_over(is_start)
                } else {
                    stages[passed].step()
                }?;
            }
            Rule::Formula(formula) => {
                let (groups, base_lrs) = (groups(optimizer), state.get::<Vec<f64>>("base_lrs")?);
                ensure!(groups.len() == base_lrs.len(), Argument, "add all parameter groups before making a schedule");
                for (position, (group, base_lr)) in groups.iter().zip(base_lrs).enumerate() {
                    let lr = group.get("lr")?;
                    let now = Moment { state, group, position, epoch, named_epoch, lr, base_lr, is_start };
                    group.set("lr", formula(&now)?);
                }
            }
        }
        state.set("last_epoch", epoch);
        self.note_rates()
    }

    /// Sets the rates that the script's class gives.
    fn ask_script(&self, has_jumped: bool) -> Result<()> {
        let ask = |method: &str| self.1.as_ref().map_or(Ok(None), |extension| extension.call_own_method(method, &[]));
        let closed_form = if has_jumped { ask("_get_closed_form_lr")? } else { None };
        let Some(rates) = closed_form.map_or_else(|| ask("get_lr"), |rates| Ok(Some(rates)))? else {
            bail!(Argument, "it has no `get_lr`; define one in a class that derives from it");
        };
        let (rates, groups) = (setting::<Vec<f64>>("the result of get_lr", Some(rates))?, groups(&self.0.optimizer));
        ensure!(rates.len() == groups.len(), Argument, "get_lr gave {} rates for {} groups", rates.len(), groups.len());
        groups.iter().zip(rates).for_each(|(group, rate)| group.set("lr", rate));
        self.note_rates()
    }

    /// Starts from the initial rates, whatever came before. A script's class decides that for itself.
    fn take_over(&self, is_first: bool) -> Result<()> {
        let is_scripted = matches!(self.0.rule, Rule::Scripted);
        if is_scripted && !is_first {
            return self.enter_at(0, Some(0.0), true);
        }
        for group in groups(&self.0.optimizer) {
            group.set("lr", group.get::<f64>("initial_lr")?);
        }
        if is_scripted {
            self.0.state.set("_step_count", 0);
            return self.step();
        }
        self.enter(0, true)
    }

    fn note_rates(&self) -> Result<()> {
        each_group(&self.0.optimizer, "lr").map(|rates| self.0.state.set("_last_lr", rates))
    }

    /// The rate that the last step gave each group.
    pub fn get_last_lr(&self) -> Result<Vec<f64>> {
        self.0.state.get("_last_lr")
    }

    /// The schedule's arguments and progress, as PyTorch lays them out. Functions are left out.
    pub fn state_dict(&self) -> Dict {
        let saved: Dict = self.0.state.0.items().into_iter().collect();
        if let Rule::Sequence(stages) = &self.0.rule {
            saved.insert("_schedulers", stages.iter().map(Self::state_dict).collect::<Vec<_>>());
        }
        saved
    }

    /// Resumes from a state dict, ours or PyTorch's. The rates themselves are in the optimizer's, so load that too.
    pub fn load_state_dict(&self, state_dict: &Dict) -> Result<()> {
        let mut pending = vec![(self, state_dict.clone())];
        let mut checked = Vec::new();
        while let Some((schedule, saved)) = pending.pop() {
            let Schedule { name, state, rule, .. } = &*schedule.0;
            // A script's class may have added attributes since it was made.
            if schedule.1.is_some() {
                checked.extend(saved.items().into_iter().map(|(key, value)| (state, key, value)));
            }
            for (key, _) in state.0.items() {
                let missing = || error!(Argument, "the state dict has no {}, so it is not a {name}'s", key.value());
                checked.push((state, key.clone(), saved.get(key.clone()).ok_or_else(missing)?));
            }
            if let Rule::Sequence(stages) = rule {
                let saved_stages: Vec<Dict> = Settings(saved).get("_schedulers")?;
                ensure!(saved_stages.len() == stages.len(), Argument, "the state dict has another number of schedules");
                pending.extend(stages.iter().zip(saved_stages));
            }
        }
        checked.into_iter().for_each(|(state, key, value)| _ = state.0.insert(key, value));
        Ok(())
    }

    /// A script's `schedule.name = value`.
    fn assign(&self, name: &str, value: Value) -> Result<()> {
        let is_read =
            !matches!(name, "lr_lambdas" | "_scale_fn_custom") && (self.1.is_some() || self.0.state.has(name));
        ensure!(is_read, Argument, "`{name}` of {} cannot be assigned", self.0.name);
        self.0.state.set(name, value);
        Ok(())
    }
}

/// Runs the schedules one after another. Each but the first takes over at its milestone.
pub fn sequential_lr(optimizer: &Optimizer, schedulers: Vec<LRScheduler>, milestones: &[i64]) -> Result<LRScheduler> {
    named("SequentialLR", || {
        let (stages, changes) = (schedulers.len(), milestones.len());
        ensure!(stages == changes + 1, Argument, "{changes} milestones need {} schedules, not {stages}", changes + 1);
        ensure!(milestones.is_sorted(), Argument, "the milestones must be in rising order");
        for LRScheduler(stage, _) in &schedulers {
            ensure!(stage.optimizer.id() == optimizer.id(), Argument, "{} is for another optimizer", stage.name);
            let is_simple = matches!(stage.rule, Rule::Formula(_) | Rule::Scripted);
            ensure!(is_simple, Argument, "{} cannot be part of a sequence", stage.name);
            stage.state.set("last_epoch", -1);
        }
        let state = Dict::from_iter([("_milestones", milestones.to_vec())]);
        let schedule = LRScheduler::new("SequentialLR", optimizer, state, Rule::Sequence(schedulers));
        schedule.enter(0, true).map(|()| schedule)
    })
}

impl std::fmt::Debug for LRScheduler {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}({:?})", self.0.name, self.state_dict())
    }
}

impl ObjectType for Schedule {
    fn type_name(&self) -> &'static str {
        "LRScheduler"
    }

    fn class_name(&self) -> &str {
        self.name
    }

    fn trace(&self, tracer: &mut Tracer) {
        self.holds.get().into_iter().flatten().for_each(|function| function.trace(tracer));
        self.state.0.trace(tracer);
        self.optimizer.trace(tracer);
        if let Rule::Sequence(stages) = &self.rule {
            for LRScheduler(stage, extension) in stages {
                Object::from(stage.clone()).trace(tracer);
                extension.iter().for_each(|extension| extension.trace(tracer));
            }
        }
    }
}

impl From<LRScheduler> for Value {
    fn from(schedule: LRScheduler) -> Self {
        Self::Object(schedule.1.unwrap_or_else(|| schedule.0.into()))
    }
}

impl FromValue for LRScheduler {
    fn expected() -> String {
        "a learning rate schedule".into()
    }

    fn from_value(value: &Value) -> Result<Option<Self>> {
        let Value::Object(object) = value else { return Ok(None) };
        Ok(object.downcast_extended().map(|(schedule, extension)| Self(schedule, extension)))
    }
}

family! {
    /// Runs the schedules one after another. Each but the first takes over at its milestone.
    /// >>> let (o, lr) = (torch.optim.SGD([torch.ones(1)]), torch.optim.lr_scheduler);
    /// >>> lr.SequentialLR(o, [lr.LinearLR(o), lr.ExponentialLR(o, 0.9)], milestones=[5])
    ["torch.optim.lr_scheduler"] fn SequentialLR(optimizer: Optimizer, schedulers: Vec<LRScheduler>, milestones: Vec<i64>)
        => sequential_lr(&optimizer, schedulers, &milestones);
    /// Moves on by one epoch. Only ReduceLROnPlateau takes `metrics`. CosineAnnealingWarmRestarts and a script's
    /// own schedule take an `epoch` to go to, by position too.
    /// >>> torch.optim.lr_scheduler.StepLR(torch.optim.SGD([torch.ones(1)]), 1).step()
    [LRScheduler] fn step(schedule: LRScheduler, metrics: Value = None; epoch: Option<f64> = None)
        => match (metrics, epoch) {
            (Value::None, None) => schedule.advance(),
            (Value::None, Some(epoch)) => schedule.step_to(epoch),
            (_, Some(_)) => bail!(Argument, "it takes `metrics` or `epoch`, not both"),
            (epoch, _) if !matches!(schedule.0.rule, Rule::Plateau) => schedule.step_to(setting("epoch", Some(epoch))?),
            (Value::Tensor(metric), _) => schedule.step_with_metric(metric.item()?),
            (metric, _) => schedule.step_with_metric(setting("metrics", Some(metric))?),
        };
    /// The rate that the last step gave each group.
    /// >>> torch.optim.lr_scheduler.StepLR(torch.optim.SGD([torch.ones(1)]), 1).get_last_lr()
    [LRScheduler] fn get_last_lr(schedule: LRScheduler) => schedule.get_last_lr();
    /// The schedule's arguments and progress.
    /// >>> torch.optim.lr_scheduler.StepLR(torch.optim.SGD([torch.ones(1)]), 1).state_dict()
    [LRScheduler] fn state_dict(schedule: LRScheduler) => schedule.state_dict();
    /// Resumes from a state dict. The rates themselves are in the optimizer's, so load that too.
    /// >>> let s = torch.optim.lr_scheduler.StepLR(torch.optim.SGD([torch.ones(1)]), 1);
    /// >>> s.load_state_dict(s.state_dict())
    [LRScheduler] fn load_state_dict(schedule: LRScheduler, state_dict: Dict) => schedule.load_state_dict(&state_dict);
    /// The optimizer whose rates it sets.
    /// >>> torch.optim.lr_scheduler.StepLR(torch.optim.SGD([torch.ones(1)]), 1).optimizer
    [LRScheduler] get optimizer(schedule: LRScheduler) => schedule.0.optimizer.clone();
    /// An entry of its state, such as `last_epoch` or `base_lrs`.
    /// >>> torch.optim.lr_scheduler.StepLR(torch.optim.SGD([torch.ones(1)]), 1).last_epoch
    [LRScheduler] fn __getattr__(schedule: LRScheduler, name: String)
        => setting::<Value>(&name, schedule.0.state.0.with_entry(&KeyIdentity::Str(&name), |value| value.clone()));
    /// Changes an entry of its state, from the next step on.
    /// >>> let s = torch.optim.lr_scheduler.StepLR(torch.optim.SGD([torch.ones(1)]), 5); s.last_epoch = 4;
    [LRScheduler] fn __setattr__(schedule: LRScheduler, name: String, value: Value) => schedule.assign(&name, value);
}
