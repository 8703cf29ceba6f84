//! The signature table: every family's rows, found by owner and name.

use std::collections::HashMap;
use std::sync::OnceLock;

use smallvec::SmallVec;

use crate::base::Result;
use crate::dispatch::OpEntry;
use crate::ops::complex::support::{require_real_arguments, takes_complex};
use crate::signature::{Family, Kind, Signature, call_overloads};
use crate::value::{Arguments, Value};
use crate::{amp, autograd, cpu, data, distributed, distributions, io, nn, ops, optim};

/// Core's own families.
pub fn families() -> impl Iterator<Item = &'static Family> {
    let others =
        [cpu::FAMILIES, autograd::FAMILIES, optim::FAMILIES, amp::FAMILIES, io::FAMILIES, distributed::FAMILIES];
    [ops::AREAS, nn::AREAS, data::AREAS]
        .into_iter()
        .flatten()
        .copied()
        .chain(others)
        .chain([distributions::FAMILIES])
        .flatten()
        .copied()
}

/// Every op that has kernel slots.
pub fn op_entries() -> impl Iterator<Item = &'static OpEntry> {
    families().flat_map(|family| family.ops)
}

/// Rows by owner, name and kind.
#[derive(Debug, Default)]
pub struct Table(HashMap<(&'static str, &'static str, Kind), Overloads>);

/// The rows that share an owner, a name and a kind.
#[derive(Clone, Debug, Default)]
pub struct Overloads {
    rows: SmallVec<[&'static Signature; 2]>,
    /// Whether they are ops that do not take complex tensors. It is found out at the first call.
    refuse_complex: OnceLock<bool>,
}

impl Table {
    /// Core's rows, followed by those of other crates.
    pub fn with(extra: &[&'static Family]) -> Self {
        let rows = || families().chain(extra.iter().copied()).flat_map(|family| family.rows);
        // Growing would hash every name again, which was a third of a script's start.
        let mut table = Self(HashMap::with_capacity(rows().map(|row| row.owners.len() * row.names.len()).sum()));
        for row in rows() {
            for (owner, name) in row.owners.iter().flat_map(|owner| row.names.iter().map(move |name| (owner, name))) {
                table.0.entry((owner, name, row.kind)).or_default().rows.push(row);
            }
        }
        table
    }

    /// Core's rows alone.
    pub fn core() -> &'static Self {
        static CORE: OnceLock<Table> = OnceLock::new();
        CORE.get_or_init(|| Self::with(&[]))
    }

    /// The rows of one function, getter or setter.
    pub fn lookup<'a>(&'a self, owner: &'a str, name: &'a str, kind: Kind) -> Option<&'a Overloads> {
        let rows: &HashMap<(&str, &str, Kind), Overloads> = &self.0;
        rows.get(&(owner, name, kind))
    }

    /// Every owner, name and kind with its rows, in no particular order.
    pub fn entries(&self) -> impl Iterator<Item = (&'static str, &'static str, Kind, &Overloads)> {
        self.0.iter().map(|(&(owner, name, kind), overloads)| (owner, name, kind, overloads))
    }
}

fn is_real_op(row: &Signature) -> bool {
    let mut families = ops::AREAS.iter().copied().flatten();
    families.any(|family| family.rows.as_ptr_range().contains(&std::ptr::from_ref(row))) && !takes_complex(row.name())
}

impl Overloads {
    /// In the order in which they are tried.
    pub fn rows(&self) -> &[&'static Signature] {
        &self.rows
    }

    /// Calls the first row that the arguments fit. A method's receiver is the first positional argument.
    #[inline]
    pub fn call<'a>(&self, arguments: impl Into<Arguments<'a>>) -> Result<Value> {
        let arguments = arguments.into();
        if *self.refuse_complex.get_or_init(|| self.rows.iter().any(|row| is_real_op(row))) {
            require_real_arguments(arguments).map_err(|error| error.in_users_call(self.rows[0].name()))?;
        }
        call_overloads(&self.rows, arguments)
    }
}
