//! A module's attributes in order, counted by role so that a container finds an entry in constant time.

use std::ops::Deref;

use indexmap::IndexMap;

use super::module::Attribute;

/// Every call of a module looks several names up, which the default hasher would make slow.
type ByName = IndexMap<String, Attribute, foldhash::fast::RandomState>;

#[derive(Default)]
pub(super) struct AttributeTable {
    by_name: ByName,
    children: usize,
    parameters: usize,
}

impl AttributeTable {
    /// How many parameters, or else how many children, there are.
    pub fn count(&self, of_parameters: bool) -> usize {
        if of_parameters { self.parameters } else { self.children }
    }

    pub fn insert(&mut self, name: String, attribute: Attribute) -> Option<Attribute> {
        self.tally(&attribute, 1);
        self.by_name.insert(name, attribute).inspect(|replaced| self.tally(replaced, -1))
    }

    pub fn shift_remove(&mut self, name: &str) -> Option<Attribute> {
        self.by_name.shift_remove(name).inspect(|removed| self.tally(removed, -1))
    }

    pub fn into_entries(self) -> impl Iterator<Item = (String, Attribute)> {
        self.by_name.into_iter()
    }

    fn tally(&mut self, attribute: &Attribute, change: isize) {
        let count = match attribute {
            Attribute::Child(_) => &mut self.children,
            Attribute::Parameter(_) => &mut self.parameters,
            Attribute::Buffer { .. } | Attribute::Plain(_) => return,
        };
        *count = count.wrapping_add_signed(change);
    }
}

impl Deref for AttributeTable {
    type Target = ByName;

    fn deref(&self) -> &Self::Target {
        &self.by_name
    }
}
