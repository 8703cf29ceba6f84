//! A hash table in the order of insertion, from which any entry is removed in constant time.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::{Key, KeyIdentity, Value};

#[derive(Default)]
pub(super) struct Entries {
    /// A removed entry leaves a gap. Loops share the list, and so see the keys as they were at the start.
    keys: Arc<Vec<Option<Key>>>,
    values: Vec<Value>,
    /// The hash and the position of each entry.
    table: HashTable<(u64, usize)>,
    /// There are only gaps before this position.
    first: usize,
    hasher: RandomState,
    /// Grows whenever a key comes or goes.
    pub revision: u64,
}

#[inline]
fn is_at(keys: &[Option<Key>], key: &KeyIdentity, hash: u64, &(its_hash, position): &(u64, usize)) -> bool {
    its_hash == hash && keys[position].as_ref().is_some_and(|stored| stored.has_identity(key))
}

impl Entries {
    pub fn len(&self) -> usize {
        self.table.len()
    }

    fn position(&self, key: &KeyIdentity, hash: u64) -> Option<usize> {
        self.table.find(hash, |entry| is_at(&self.keys, key, hash, entry)).map(|entry| entry.1)
    }

    pub fn get_mut(&mut self, key: &KeyIdentity) -> Option<&mut Value> {
        let position = self.position(key, self.hasher.hash_one(key))?;
        Some(&mut self.values[position])
    }

    pub fn insert(&mut self, key: Key, value: Value) -> Option<Value> {
        let hash = self.hasher.hash_one(key.identity());
        if let Some(position) = self.position(&key.identity(), hash) {
            return Some(std::mem::replace(&mut self.values[position], value));
        }
        self.table.insert_unique(hash, (hash, self.values.len()), |entry| entry.0);
        Arc::make_mut(&mut self.keys).push(Some(key));
        self.values.push(value);
        self.revision += 1;
        None
    }

    /// Makes room for one more entry, and says whether the memory had it.
    pub fn try_reserve_one(&mut self) -> bool {
        self.table.try_reserve(1, |entry| entry.0).is_ok()
            && self.values.try_reserve(1).is_ok()
            && Arc::make_mut(&mut self.keys).try_reserve(1).is_ok()
    }

    pub fn remove(&mut self, key: &KeyIdentity) -> Option<Value> {
        let hash = self.hasher.hash_one(key);
        let ((_, position), _) =
            self.table.find_entry(hash, |entry| is_at(&self.keys, key, hash, entry)).ok()?.remove();
        let (keys, value) = (Arc::make_mut(&mut self.keys), std::mem::take(&mut self.values[position]));
        keys[position] = None;
        self.revision += 1;
        while keys.pop_if(|last| last.is_none()).is_some() {}
        self.values.truncate(keys.len());
        self.first = (self.first..keys.len()).find(|&position| keys[position].is_some()).unwrap_or(0);
        if keys.len() > 2 * self.table.len() + 8 {
            self.close_gaps();
        }
        Some(value)
    }

    /// Removes every entry, and gives them.
    pub fn take_all(&mut self) -> Self {
        let revision = self.revision + u64::from(self.len() > 0);
        std::mem::replace(self, Self { revision, ..Self::default() })
    }

    fn close_gaps(&mut self) {
        let (keys, values) = (std::mem::take(&mut self.keys), std::mem::take(&mut self.values));
        (self.table, self.first) = (HashTable::with_capacity(self.len()), 0);
        for (key, value) in Arc::unwrap_or_clone(keys).into_iter().zip(values) {
            key.and_then(|key| self.insert(key, value));
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Key, &Value)> {
        self.keys.iter().zip(&self.values).skip(self.first).filter_map(|(key, value)| Some((key.as_ref()?, value)))
    }

    pub fn keys(&self) -> impl DoubleEndedIterator<Item = Key> + Send + use<> {
        let keys = Arc::clone(&self.keys);
        (self.first..keys.len()).filter_map(move |position| keys[position].clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_queue_of_entries_keeps_its_order_and_its_size() {
        let mut entries = Entries::default();
        for number in 0..10_000_i64 {
            entries.insert(number.into(), number.into());
            if number >= 100 {
                let oldest = entries.keys().next().unwrap();
                assert!(matches!(entries.remove(&oldest.identity()), Some(Value::Int(gone)) if gone == number - 100));
                assert!(entries.keys[entries.first].is_some() && entries.keys.len() <= 208);
            }
        }
        assert!(entries.keys().eq((9_900..10_000_i64).map(Key::from)));
    }

    #[test]
    fn keys_are_those_of_the_moment() {
        let mut entries = Entries::default();
        ["a", "b", "c"].into_iter().for_each(|key| _ = entries.insert(key.into(), Value::None));
        let before = entries.keys();
        ["c", "a", "b"].into_iter().for_each(|key| assert!(entries.remove(&KeyIdentity::Str(key)).is_some()));
        entries.insert("d".into(), Value::None);
        assert!(before.eq(["a", "b", "c"].map(Key::from)) && entries.keys().eq([Key::from("d")]));
    }
}
