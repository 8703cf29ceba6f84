//! Activation checkpointing: saving memory by computing a part of the forward pass twice.
//!
//! The graph is recorded as usual, but its nodes hand their saved values to a [`Region`], which drops them. The first
//! node that needs its values back has the whole region run again.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::base::{Result, Shape, default_generator, ensure, error, named};
use crate::signature::{Callable, Rest, family};
use crate::tensor::{Modes, SavedStore, SavedValues, Tensor, is_grad_enabled, saved_store, with_saved_store};
use crate::value::{Arguments, Dict};

/// The shape and version of each value that one node saved, by which a second run is checked against the first.
type Fingerprint = Vec<(Shape, u64)>;

fn fingerprint(saved: &SavedValues) -> Fingerprint {
    saved.iter().map(|saved| (saved.data.shape().clone(), saved.version)).collect()
}

struct Region {
    rerun: Box<dyn Fn() -> Result<()> + Send + Sync>,
    modes: Modes,
    /// The store of the region, or of the sharded module's call, that this region is in.
    outer: Option<Arc<dyn SavedStore>>,
    /// The default generator as the first run found it, so that dropout draws the same masks again.
    random_state: Option<Tensor>,
    fingerprints: Mutex<Vec<Fingerprint>>,
    recomputed: Mutex<Vec<Option<SavedValues>>>,
}

#[derive(Default)]
struct Collector(Mutex<Vec<Option<SavedValues>>>);

impl SavedStore for Collector {
    fn put(&self, saved: SavedValues) -> usize {
        let mut all = self.0.lock();
        all.push(Some(saved));
        all.len() - 1
    }

    // The function may run a backward pass of its own.
    fn take(&self, ticket: usize) -> Result<SavedValues> {
        Ok(self.0.lock().get(ticket).cloned().flatten().unwrap_or_default())
    }
}

impl Region {
    fn recompute(&self) -> Result<Vec<Option<SavedValues>>> {
        let (generator, collector) = (default_generator(), Arc::new(Collector::default()));
        let (_modes, present) = (Modes::scoped(|modes| *modes = self.modes), generator.get_state()?);
        self.random_state.as_ref().map(|state| generator.set_state(state)).transpose()?;
        let outcome = self.reenter(&mut || with_saved_store(collector.clone(), &self.rerun));
        self.random_state.as_ref().map(|_| generator.set_state(&present)).transpose()?;
        outcome?;
        let (values, expected) = (std::mem::take(&mut *collector.0.lock()), self.fingerprints.lock());
        ensure!(
            values.iter().flatten().map(fingerprint).take(expected.len()).eq(expected.iter().cloned()),
            Autograd,
            "the function did something else when run again, or a tensor that it uses has been changed in place"
        );
        Ok(values)
    }
}

impl SavedStore for Region {
    fn put(&self, saved: SavedValues) -> usize {
        let mut fingerprints = self.fingerprints.lock();
        fingerprints.push(fingerprint(&saved));
        fingerprints.len() - 1
    }

    fn take(&self, ticket: usize) -> Result<SavedValues> {
        let claim = |all: &mut Vec<Option<SavedValues>>| all.get_mut(ticket)?.take();
        if let Some(saved) = claim(&mut self.recomputed.lock()) {
            return Ok(saved);
        }
        let mut all = named("checkpoint", || self.recompute())?;
        let saved = claim(&mut all).ok_or_else(|| error!(Autograd, "the function saved less when run again"));
        *self.recomputed.lock() = all;
        saved
    }

    fn reenter(&self, run: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        match &self.outer {
            Some(outer) => outer.reenter(run),
            None => run(),
        }
    }
}

fn run_checkpointed<T>(
    inputs: Vec<Tensor>,
    preserve_rng_state: bool,
    function: impl Fn() -> Result<T> + Send + Sync + 'static,
) -> Result<T> {
    if !is_grad_enabled() {
        return function();
    }
    let versions = move || inputs.iter().map(|input| input.snapshot().version()).collect::<Vec<_>>();
    let (function, at_first) = (Arc::new(function), versions());
    let again = function.clone();
    let rerun = Box::new(move || {
        ensure!(versions() == at_first, Autograd, "an input has been changed in place since the first run");
        again().map(drop)
    });
    let random_state = preserve_rng_state.then(|| default_generator().get_state()).transpose()?;
    let (fingerprints, recomputed) = Default::default();
    with_saved_store(
        Arc::new(Region {
            rerun,
            modes: Modes::current(),
            outer: saved_store(),
            random_state,
            fingerprints,
            recomputed,
        }),
        &*function,
    )
}

/// `function(inputs)`, without keeping the values that its backward needs: `backward` runs it again to get them.
///
/// Gradients also reach the parameters that `function` captures. Random draws repeat.
pub fn checkpoint<T>(
    function: impl Fn(&[Tensor]) -> Result<T> + Send + Sync + 'static,
    inputs: &[Tensor],
) -> Result<T> {
    let own = inputs.to_vec();
    run_checkpointed(inputs.to_vec(), true, move || function(&own))
}

family! {
    /// `function(*args, **kwargs)`, without keeping the values that its backward needs: `backward` runs it again.
    /// It always behaves as PyTorch's does with `use_reentrant=False`.
    /// >>> torch.utils.checkpoint.checkpoint(nn.Linear(2, 1), torch.ones(2)).backward()
    ["torch.utils.checkpoint"] fn checkpoint(
        function: Callable, args: Rest = []; use_reentrant: Option<bool> = None,
        preserve_rng_state: bool = true, kwargs: Dict,
    ) => {
        let _ = use_reentrant;
        let keywords = kwargs.to_keywords()?;
        let given = args.0.iter().chain(keywords.iter().map(|(_, value)| value));
        let inputs = given.filter_map(|argument| argument.clone().into_tensor().ok()).collect();
        let run = move || function.0.call(Arguments { positional: &args.0, keywords: &keywords });
        run_checkpointed(inputs, preserve_rng_state, run)
    };
}
