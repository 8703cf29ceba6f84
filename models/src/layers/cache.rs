//! The keys and values of the tokens that a decoder has seen.

use std::sync::Arc;

use mindtorch::internal::{FromValue, ensure};
use mindtorch::{Object, ObjectType, Result, Tensor, Value};
use parking_lot::Mutex;

/// Keys and values for each layer, in memory that is allocated ahead. It is a handle: clones share everything.
#[derive(Clone, Debug, Default)]
pub struct Cache(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared(Mutex<State>);

#[derive(Debug, Default)]
struct State {
    capacity: usize,
    /// The tokens that every layer has stored.
    length: usize,
    /// Keys and values, each `[batch, heads, room, width]`.
    layers: Vec<[Option<Tensor>; 2]>,
    fixed: Option<Fixed>,
}

/// One new token in a cache whose shapes and addresses must not depend on its length, as in a graph.
#[derive(Clone, Debug)]
pub(crate) struct Fixed {
    /// Where the token goes: `[1]`, on the card.
    pub slot: Tensor,
    /// `[batch, 1, 1, room]`, true for the slots that hold a token which is no padding, the new one's included.
    pub visible: Tensor,
}

impl Cache {
    /// A cache with room for so many tokens, which doubles when they are exceeded.
    pub fn with_capacity(tokens: usize) -> Self {
        Self(Arc::new(Shared(Mutex::new(State { capacity: tokens, ..State::default() }))))
    }

    /// The number of tokens in it.
    pub fn get_seq_length(&self) -> usize {
        self.0.0.lock().length
    }

    /// Counts the tokens that all layers have now stored. After a call that failed, the cache is as it was before.
    pub(crate) fn advance(&self, tokens: usize) {
        self.0.0.lock().length += tokens;
    }

    /// How many tokens fit before the memory is replaced.
    pub(crate) fn room(&self) -> usize {
        let state = self.0.0.lock();
        state.layers.iter().flatten().map(|store| store.as_ref().map_or(0, |store| store.shape()[2])).min().unwrap_or(0)
    }

    /// Runs a model's `call` for one token, which attends over the whole room and is not counted.
    pub(crate) fn with_fixed<T>(&self, fixed: Fixed, call: impl FnOnce() -> T) -> T {
        self.0.0.lock().fixed = Some(fixed);
        let result = call();
        self.0.0.lock().fixed = None;
        result
    }

    pub(super) fn fixed(&self) -> Option<Fixed> {
        self.0.0.lock().fixed.clone()
    }

    /// Stores a layer's new keys and values, and gives them with the earlier ones.
    pub(super) fn update(&self, layer: usize, [keys, values]: [Tensor; 2]) -> Result<[Tensor; 2]> {
        let state = &mut *self.0.0.lock();
        if state.layers.len() <= layer {
            state.layers.resize(layer + 1, [None, None]);
        }
        let [of_keys, of_values] = &mut state.layers[layer];
        if let (Some(Fixed { slot, .. }), Some(of_keys), Some(of_values)) = (&state.fixed, &of_keys, &of_values) {
            return Ok([of_keys.index_copy_(2, slot, &keys)?, of_values.index_copy_(2, slot, &values)?]);
        }
        let append = |store, new| append(store, new, state.length, state.capacity);
        Ok([append(of_keys, &keys)?, append(of_values, &values)?])
    }
}

fn append(store: &mut Option<Tensor>, new: &Tensor, start: usize, capacity: usize) -> Result<Tensor> {
    let (mut shape, count) = (new.shape(), new.size(2)?);
    let earlier = store.as_ref().filter(|_| start > 0).map(|store| store.narrow(2, 0, start)).transpose()?;
    let fits =
        earlier.as_ref().map_or(start == 0, |earlier| [0, 1, 3].iter().all(|&dim| earlier.shape()[dim] == shape[dim]));
    ensure!(fits, Shape, "the cache was filled by another model, or for another size of batch");
    if mindtorch::is_grad_enabled() {
        // A backward pass needs what it saved unchanged.
        let all = earlier.map_or_else(|| Ok(new.clone()), |earlier| mindtorch::cat(&[&earlier, new], 2))?;
        return Ok(store.insert(all).clone());
    }
    let room = match store.clone().filter(|store| start > 0 && store.shape()[2] >= start + count) {
        Some(room) => room,
        None => {
            shape[2] = (start + count).max(if start + count <= capacity { capacity } else { 2 * start });
            let room = new.new_zeros(shape)?;
            earlier.map(|earlier| room.narrow(2, 0, start)?.copy_(&earlier)).transpose()?;
            store.insert(room).clone()
        }
    };
    room.narrow(2, start as i64, count)?.copy_(new)?;
    room.narrow(2, 0, start + count)
}

impl ObjectType for Shared {
    fn type_name(&self) -> &'static str {
        "Cache"
    }
}

impl From<Cache> for Value {
    fn from(cache: Cache) -> Self {
        Object::from(cache.0).into()
    }
}

impl FromValue for Cache {
    fn expected() -> String {
        "a Cache".into()
    }

    fn from_value(value: &Value) -> Result<Option<Self>> {
        Ok(Arc::<Shared>::from_value(value)?.map(Self))
    }
}
