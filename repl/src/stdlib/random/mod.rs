//! Python's `random`.

mod generator;

use std::cell::RefCell;
use std::sync::Arc;

use mindtorch::internal::{FromValue, Twister, call_overloads, ensure, error, family};
use mindtorch::{Object, ObjectType, Result, Value};
use parking_lot::Mutex;

use self::generator::Generator;
use super::iterables::{Items, tuple};
use crate::python::MAX_LENGTH;

/// The version of CPython's states.
const STATE_VERSION: i64 = 3;

/// A stream of its own. Its methods are the module's functions, run while it is the current one.
struct Random(Mutex<Generator>);

impl ObjectType for Random {
    fn type_name(&self) -> &'static str {
        "Random"
    }
}

thread_local! {
    static CURRENT: RefCell<Option<Arc<Random>>> = const { RefCell::new(None) };
}

fn random(seed: &Value) -> Result<Arc<Random>> {
    Ok(Arc::new(Random(Mutex::new(Generator::new(seed)?))))
}

fn draw<T>(take: impl FnOnce(&mut Generator) -> T) -> Result<T> {
    CURRENT.with_borrow_mut(|current| {
        let stream = current.take().map_or_else(|| random(&Value::None), Ok)?;
        Ok(take(&mut current.insert(stream).0.lock()))
    })
}

fn method(stream: Arc<Random>, name: &str) -> Result<Object> {
    let row = FAMILY.rows.iter().find(|row| row.owners == ["random"] && row.name() == name);
    let row = row.ok_or_else(|| error!(Argument, "there is no method `{name}`"))?;
    Ok(Object::function(move |arguments| {
        let previous = CURRENT.replace(Some(Arc::clone(&stream)));
        let result = call_overloads(&[row], arguments);
        CURRENT.set(previous);
        result
    }))
}

fn state_of(generator: &mut Generator) -> Value {
    let Twister { words, used } = &generator.twister;
    let words = tuple(words.iter().map(|&word| i64::from(word)).chain([*used as i64]));
    tuple([STATE_VERSION.into(), words, generator.spare_normal.into()])
}

fn restored(state: &[Value]) -> Option<Generator> {
    let [Value::Int(STATE_VERSION), words, spare] = state else { return None };
    let words = Vec::<i64>::from_value(words).ok()??;
    let mut words = words.into_iter().map(|word| u32::try_from(word).ok()).collect::<Option<Vec<_>>>()?;
    let used = words.pop().map(|used| used as usize).filter(|&used| used <= words.len())?;
    // A twister of zeros gives only zeros, on which the draws that reject would never end.
    words.iter().skip(1).find(|&&word| word != 0)?;
    let twister = Twister { words: words.try_into().ok()?, used };
    Some(Generator { twister, spare_normal: Option::from_value(spare).ok()?? })
}

fn picked(population: &Items, positions: Vec<usize>) -> Vec<Value> {
    positions.into_iter().map(|position| population.0[position].clone()).collect()
}

fn numbers(items: Items) -> Result<Vec<f64>> {
    Vec::from_value(&items.0.into())?.ok_or_else(|| error!(Argument, "each weight must be a number"))
}

fn running_totals(weights: Vec<f64>) -> Vec<f64> {
    let add = |total: &mut f64, weight| {
        *total += weight;
        Some(*total)
    };
    weights.into_iter().scan(0.0, add).collect()
}

family! {
    /// Restarts the stream, so that it gives the numbers that CPython gives for this int or string. It does not seed
    /// `torch`.
    /// >>> random.seed(0)
    [random] fn seed(a: Value = None) => Generator::new(&a).and_then(|seeded| draw(|generator| *generator = seeded));
    /// A stream of its own, whose methods are this module's functions.
    /// >>> random.Random(0).randint(1, 6)
    [random] fn Random(x: Value = None) => random(&x).map(Object::from);
    /// One of the module's functions, drawing on this stream.
    /// >>> random.Random(0).random()
    [Random] fn __getattr__(stream: Arc<Random>, name: String) => method(stream, &name);
    /// The stream's state, in CPython's form, to keep in a checkpoint.
    /// >>> let state = random.getstate();
    [random] fn getstate() => draw(state_of);
    /// Continues from a state that `getstate` gave.
    /// >>> random.setstate(random.getstate())
    [random] fn setstate(state: Vec<Value>) => {
        let restored = restored(&state).ok_or_else(|| error!(Argument, "this is no state that `getstate` gave"))?;
        draw(|generator| *generator = restored)
    };
    /// A float in [0, 1).
    /// >>> random.random()
    [random] fn random() => draw(Generator::unit);
    /// A float between `a` and `b`.
    /// >>> random.uniform(0.5, 2)
    [random] fn uniform(a: f64, b: f64) => a + (b - a) * draw(Generator::unit)?;
    /// An int from `a` to `b`, both included.
    /// >>> random.randint(1, 6)
    [random] fn randint(a: i64, b: i64) => draw(|generator| generator.in_range(a, i128::from(b) + 1, 1))?;
    /// An item of `range(start, stop, step)`.
    /// >>> random.randrange(10)
    [random] fn randrange(start: i64, stop: Option<i64> = None, step: i64 = 1) => {
        ensure!(stop.is_some() || step == 1, Argument, "a `step` needs a `stop`");
        let (start, stop) = stop.map_or((0, start), |stop| (start, stop));
        draw(|generator| generator.in_range(start, stop.into(), step))?
    };
    /// An int of `k` random bits, at most 63.
    /// >>> random.getrandbits(32)
    [random] fn getrandbits(k: usize) => {
        ensure!(k < 64, Argument, "an int has room for 63 bits, not {k}");
        draw(|generator| generator.bits(k as u32) as i64)
    };
    /// One item.
    /// >>> random.choice(["a", "b", "c"])
    [random] fn choice(seq: Items) => seq.0[draw(|generator| generator.position(seq.0.len()))??].clone();
    /// `k` items, which may repeat.
    /// >>> random.choices(["a", "b"], weights=[9, 1], k=5)
    [random] fn choices(population: Items, weights: Option<Items> = None; cum_weights: Option<Items> = None, k: usize = 1) => {
        ensure!(weights.is_none() || cum_weights.is_none(), Argument, "give `weights` or `cum_weights`, not both");
        ensure!(k <= MAX_LENGTH, Argument, "`k` can be at most {MAX_LENGTH}");
        let totals = weights.map(|weights| numbers(weights).map(running_totals)).or(cum_weights.map(numbers)).transpose()?;
        picked(&population, draw(|generator| generator.choices(population.0.len(), totals.as_deref(), k))??)
    };
    /// `k` items from different positions.
    /// >>> random.sample(range(100), 5)
    [random] fn sample(population: Items, k: usize) => picked(&population, draw(|generator| generator.sample(population.0.len(), k))??);
    /// A normal number.
    /// >>> random.gauss(0, 1)
    [random] fn gauss(mu: f64 = 0.0, sigma: f64 = 1.0) => mu + draw(Generator::gauss)? * sigma;
    /// A normal number, drawn another way.
    /// >>> random.normalvariate(0, 1)
    [random] fn normalvariate(mu: f64 = 0.0, sigma: f64 = 1.0) => mu + draw(Generator::normal)? * sigma;
    /// An exponential number, whose mean is `1 / lambd`.
    /// >>> random.expovariate(2)
    [random] fn expovariate(lambd: f64 = 1.0) => {
        ensure!(lambd != 0.0, Argument, "`lambd` cannot be zero");
        draw(Generator::exponential)? / lambd
    };
    /// A number from the gamma distribution of shape `alpha` and scale `beta`.
    /// >>> random.gammavariate(2, 1)
    [random] fn gammavariate(alpha: f64, beta: f64) => {
        ensure!(beta > 0.0, Argument, "`beta` must be above zero");
        draw(|generator| generator.gamma(alpha))?? * beta
    };
    /// A number from the beta distribution.
    /// >>> random.betavariate(0.4, 0.4)
    [random] fn betavariate(alpha: f64, beta: f64) => match draw(|generator| generator.gamma(alpha))?? {
        0.0 => 0.0,
        first => first / (first + draw(|generator| generator.gamma(beta))??),
    };
}
