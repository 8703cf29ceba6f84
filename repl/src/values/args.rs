//! The arguments of a call, and how they find their parameters.

use smallvec::SmallVec;

use super::{Dynamic, Result};
use crate::fault::{counted, fail, suggestion};
use crate::syntax::Name;

#[derive(Default)]
pub(crate) struct Args {
    pub positional: SmallVec<[Dynamic; 4]>,
    /// In the order written.
    pub keywords: Vec<(Name, Dynamic)>,
    /// The result replaces what a hook watches, unless it is None.
    pub is_for_hook: bool,
}

impl Args {
    pub fn of(positional: impl IntoIterator<Item = Dynamic>) -> Self {
        Self { positional: positional.into_iter().collect(), ..Self::default() }
    }

    /// Puts a receiver before the other arguments.
    pub fn after(mut self, receiver: impl Into<Dynamic>) -> Self {
        self.positional.insert(0, receiver.into());
        self
    }

    pub fn take(&mut self) -> Self {
        std::mem::take(self)
    }

    pub fn add_keyword(&mut self, name: Name, value: Dynamic) -> Result<()> {
        if self.keywords.iter().any(|(earlier, _)| *earlier == name) {
            fail!("the keyword `{name}` is given twice");
        }
        self.keywords.push((name, value));
        Ok(())
    }

    pub fn values(&self) -> impl Iterator<Item = &Dynamic> {
        self.positional.iter().chain(self.keywords.iter().map(|(_, value)| value))
    }

    /// Moves arguments to the slots of the parameters `names`, of which the first `positional` take positions.
    /// What fits no parameter stays.
    pub fn fill<'n>(
        &mut self,
        function: &str,
        names: impl Iterator<Item = &'n str>,
        positional: usize,
        slots: &mut [Option<Dynamic>],
    ) -> Result<()> {
        let count = positional.min(self.positional.len());
        slots.iter_mut().zip(self.positional.drain(..count)).for_each(|(slot, value)| *slot = Some(value));
        if self.keywords.is_empty() {
            return Ok(());
        }
        for (name, slot) in names.zip(slots) {
            if let Some(found) = self.keywords.iter().position(|(keyword, _)| **keyword == *name)
                && slot.replace(self.keywords.remove(found).1).is_some()
            {
                fail!("{function}() was given `{name}` twice");
            }
        }
        Ok(())
    }

    /// Refuses what `fill` left.
    pub fn refuse_rest<'n>(
        &self,
        function: &str,
        names: impl Iterator<Item = &'n str>,
        positional: usize,
    ) -> Result<()> {
        if let Some((keyword, _)) = self.keywords.first() {
            fail!("{function}() has no parameter `{keyword}`{}", suggestion(keyword, names));
        }
        if !self.positional.is_empty() {
            let given = positional + self.positional.len();
            fail!("{function}() takes at most {}, but was given {given}", counted(positional, "positional argument"));
        }
        Ok(())
    }

    /// The arguments of a predefined function. An optional one given as None counts as absent.
    pub fn bind<const R: usize, const O: usize>(
        mut self,
        function: &str,
        required: [&str; R],
        optional: [&str; O],
    ) -> Result<([Dynamic; R], [Option<Dynamic>; O])> {
        if self.keywords.is_empty() && (R..=R + O).contains(&self.positional.len()) {
            let mut given = self.positional.iter_mut().map(Dynamic::take);
            let required = std::array::from_fn(|_| given.next().unwrap_or_default());
            return Ok((required, std::array::from_fn(|_| given.next().filter(|value| !value.is_unit()))));
        }
        let names = || required.into_iter().chain(optional);
        let mut slots: SmallVec<[Option<Dynamic>; 4]> = smallvec::smallvec![None; R + O];
        self.fill(function, names(), R + O, &mut slots)?;
        self.refuse_rest(function, names(), R + O)?;
        if let Some(absent) = slots[..R].iter().position(Option::is_none) {
            fail!("{function}() needs the argument `{}`", required[absent]);
        }
        let given = std::array::from_fn(|position| slots[position].take().unwrap_or_default());
        Ok((given, std::array::from_fn(|position| slots[R + position].take().filter(|value| !value.is_unit()))))
    }

    /// The one argument of a predefined function.
    pub fn only(self, function: &str) -> Result {
        let ([value], []) = self.bind(function, ["value"], [])?;
        Ok(value)
    }

    pub fn none(self, function: &str) -> Result<()> {
        self.bind(function, [], []).map(drop)
    }
}
