//! Python's `random`. Its functions are the methods of one stream, which each thread has.

mod generator;

use std::sync::Arc;

use mindtorch::internal::Twister;
use parking_lot::Mutex;

use self::generator::Generator;
use super::native::{self, methods_from_rows};
use crate::fault::{fail, fault};
use crate::syntax::Name;
use crate::values::{self, Dynamic, Handle, Key, Native, Result, builtins, check_length, to_value};

/// The version of CPython's states.
const STATE_VERSION: i64 = 3;

pub(crate) struct Random(Mutex<Generator>);

impl Native for Random {
    methods_from_rows!();

    fn type_name(&self) -> &'static str {
        "Random"
    }

    fn deep_copy(&self, _: &mut dyn FnMut(&Dynamic) -> Result) -> Result {
        Ok(native::new(Self(Mutex::new(self.0.lock().clone()))))
    }
}

thread_local! {
    static SHARED: Handle = Handle::Native(Arc::new(Random(Mutex::new(Generator::unseeded()))));
}

/// A loader's worker has its own state of the module, seeded as PyTorch seeds it.
pub(crate) fn for_worker(seed: u64) -> mindtorch::internal::RandomSwap {
    let mut other = Generator::new(&seed.cast_signed().into()).unwrap_or_else(|_| Generator::unseeded());
    Box::new(move || {
        if let Some(Random(shared)) = native::downcast(&SHARED.with(Handle::clone).into()) {
            std::mem::swap(&mut *shared.lock(), &mut other);
        }
    })
}

pub(super) fn members() -> impl Iterator<Item = (Name, Dynamic)> {
    NAMES.iter().map(|&name| (name.into(), Handle::Bound(Arc::new((SHARED.with(Handle::clone), name.into()))).into()))
}

/// Whether `receiver.name(items)` changes `items`, so that it must be lent where it is held.
pub(crate) fn changes_argument(receiver: &Dynamic, name: &str) -> bool {
    let is_module = || {
        let Some(Handle::Package(package)) = values::handle(receiver) else { return false };
        package.name == "random" && matches!(package.members.get(name).and_then(values::handle), Some(Handle::Bound(_)))
    };
    name == "shuffle" && (native::downcast::<Random>(receiver).is_some() || is_module())
}

fn seeded(seed: Dynamic) -> Result<Generator> {
    Ok(if seed.is_unit() { Generator::unseeded() } else { Generator::new(&to_value(seed))? })
}

/// The length of a sequence that has positions.
fn length(sequence: &Dynamic) -> Result<usize> {
    if values::is_mapping(sequence) || values::type_name(sequence) == "set" {
        fail!("this {} has no order to draw from; write `sorted(...)` or `list(...)`", values::type_name(sequence));
    }
    values::length(sequence)
}

fn item(sequence: &Dynamic, position: usize) -> Result {
    values::read(sequence, &Key::Index((position as i64).into()))
}

fn picked(sequence: &Dynamic, positions: Vec<usize>) -> Result<Vec<Dynamic>> {
    positions.into_iter().map(|position| item(sequence, position)).collect()
}

fn count(k: i64) -> Result<usize> {
    let count = usize::try_from(k).map_err(|_| fault!("`k` cannot be negative"))?;
    check_length(Some(count)).map(|()| count)
}

/// The weights, or their running sums.
fn numbers(weights: Dynamic, adds_up: bool) -> Result<Vec<f64>> {
    let mut total = 0.0;
    let next = |weight: Result| {
        total = values::to_number(&weight?, "each weight")?.to_f64() + if adds_up { total } else { 0.0 };
        Ok(total)
    };
    values::iterate(weights)?.map(next).collect()
}

fn shuffle(generator: &Mutex<Generator>, sequence: &Dynamic) -> Result<()> {
    match values::handle(sequence) {
        Some(Handle::Shared(list)) => list.with(|list| {
            let Dynamic::List(items) = list else { return };
            generator.lock().shuffle(items.to_mut());
        }),
        Some(owner @ Handle::Native(native)) if native.type_name() == "deque" => {
            let mut items = values::collect(sequence.clone())?;
            generator.lock().shuffle(&mut items);
            (0_i64..)
                .zip(items)
                .try_for_each(|(position, item)| values::set(owner, &Key::Index(position.into()), item))?;
        }
        _ if sequence.is_array() => {
            fail!("this would shuffle a copy; write `random.shuffle(items)` with the list's own name")
        }
        _ => fail!(
            "shuffle() takes a list, not this {}; a tensor takes `x[torch.randperm(len(x))]`",
            values::type_name(sequence)
        ),
    }
    Ok(())
}

fn restored(state: &Dynamic) -> Option<Generator> {
    let [Dynamic::Int(STATE_VERSION), Dynamic::List(words), spare] = &state.as_list()?[..] else { return None };
    let mut words = words.iter().map(|word| u32::try_from(word.as_int()?).ok()).collect::<Option<Vec<_>>>()?;
    let used = words.pop().map(|used| used as usize).filter(|&used| used <= words.len())?;
    // A twister of zeros gives only zeros, on which the draws that reject would never end.
    words.iter().skip(1).find(|&&word| word != 0)?;
    Some(Generator { twister: Twister { words: words.try_into().ok()?, used }, spare_normal: spare.as_float() })
}

builtins! {
    stream: Random;

    /// A float in [0, 1).
    /// >>> random.random()
    [random] fn random() => stream.0.lock().unit();
    /// An int from `a` to `b`, both included.
    /// >>> random.randint(1, 6)
    [random] fn randint(a: i64, b: i64) => stream.0.lock().in_range(a, i128::from(b) + 1, 1)?;
    /// One item.
    /// >>> random.choice(["a", "b", "c"])
    [random] fn choice(seq: Dynamic) => {
        let length = length(&seq)?;
        let position = stream.0.lock().position(length)?;
        item(&seq, position)
    };
    /// Puts the items of a list in a random order, in place.
    /// >>> let order = list(range(10)); random.shuffle(order); order
    [random] fn shuffle(x: Dynamic) => shuffle(&stream.0, &x);
    /// `k` items from different positions.
    /// >>> random.sample(range(100), 5)
    [random] fn sample(population: Dynamic, k: i64) => {
        let length = length(&population)?;
        let positions = stream.0.lock().sample(length, count(k)?)?;
        picked(&population, positions)
    };
    /// `k` items, which may repeat.
    /// >>> random.choices(["a", "b"], weights=[9, 1], k=5)
    [random] fn choices(population: Dynamic, weights: Option<Dynamic> = None; cum_weights: Option<Dynamic> = None, k: i64 = 1) => {
        let (length, totals) = (length(&population)?, match (weights, cum_weights) {
            (Some(_), Some(_)) => fail!("give `weights` or `cum_weights`, not both"),
            (Some(weights), None) => Some(numbers(weights, true)?),
            (None, totals) => totals.map(|totals| numbers(totals, false)).transpose()?,
        });
        let positions = stream.0.lock().choices(length, totals.as_deref(), count(k)?)?;
        picked(&population, positions)
    };
    /// Restarts the stream, so that it gives the numbers that CPython gives for this int or string. It does not seed
    /// `torch`.
    /// >>> random.seed(0)
    [random] fn seed(a: Dynamic = None) => seeded(a).map(|seeded| *stream.0.lock() = seeded);
    /// A stream of its own, whose methods are this module's functions.
    /// >>> random.Random(0).randint(1, 6)
    [random] fn Random(x: Dynamic = None) => native::new(Random(Mutex::new(seeded(x)?)));
    /// The stream's state, in CPython's form, to keep in a checkpoint.
    /// >>> let state = random.getstate();
    [random] fn getstate() => {
        let Generator { twister: Twister { words, used }, spare_normal } = stream.0.lock().clone();
        let words = words.into_iter().map(i64::from).chain([used as i64]).map(Dynamic::Int).collect();
        Dynamic::tuple(vec![STATE_VERSION.into(), Dynamic::tuple(words), spare_normal.map_or(Dynamic::None, Dynamic::Float)])
    };
    /// Continues from a state that `getstate` gave.
    /// >>> random.setstate(random.getstate())
    [random] fn setstate(state: Dynamic)
        => restored(&state).map(|restored| *stream.0.lock() = restored).ok_or_else(|| fault!("this is no state that `getstate` gave"));
    /// A float between `a` and `b`.
    /// >>> random.uniform(0.5, 2)
    [random] fn uniform(a: f64, b: f64) => a + (b - a) * stream.0.lock().unit();
    /// An item of `range(start, stop, step)`.
    /// >>> random.randrange(10)
    [random] fn randrange(start: i64, stop: Option<i64> = None, step: i64 = 1) => match stop {
        Some(stop) => stream.0.lock().in_range(start, stop.into(), step)?,
        None if step == 1 => stream.0.lock().in_range(0, start.into(), 1)?,
        None => fail!("a `step` needs a `stop`"),
    };
    /// An int of `k` random bits, at most 63.
    /// >>> random.getrandbits(32)
    [random] fn getrandbits(k: i64) => match k {
        0..64 => stream.0.lock().bits(k as u32) as i64,
        _ => fail!("an int has room for 0 to 63 bits, not {k}"),
    };
    /// A normal number.
    /// >>> random.gauss(0, 1)
    [random] fn gauss(mu: f64 = 0.0, sigma: f64 = 1.0) => mu + stream.0.lock().gauss() * sigma;
    /// A normal number, drawn another way.
    /// >>> random.normalvariate(0, 1)
    [random] fn normalvariate(mu: f64 = 0.0, sigma: f64 = 1.0) => mu + stream.0.lock().normal() * sigma;
    /// An exponential number, whose mean is `1 / lambd`.
    /// >>> random.expovariate(2)
    [random] fn expovariate(lambd: f64 = 1.0) => if lambd == 0.0 { fail!("`lambd` cannot be zero") } else { stream.0.lock().exponential() / lambd };
    /// A number from the gamma distribution of shape `alpha` and scale `beta`.
    /// >>> random.gammavariate(2, 1)
    [random] fn gammavariate(alpha: f64, beta: f64) => if beta > 0.0 { stream.0.lock().gamma(alpha)? * beta } else { fail!("`beta` must be above zero") };
    /// A number from the beta distribution.
    /// >>> random.betavariate(0.4, 0.4)
    [random] fn betavariate(alpha: f64, beta: f64) => {
        let first = stream.0.lock().gamma(alpha)?;
        if first == 0.0 { 0.0 } else { first / (first + stream.0.lock().gamma(beta)?) }
    };
}
