//! Follows attributes and indices to a value, and remembers what holds it.
//!
//! Arrays and maps are values, so changing one that a variable or an object holds has to happen where it is held.

use smallvec::SmallVec;

use super::machine::{Flow, Machine};
use crate::fault::{fail, fault};
use crate::syntax::{Node, Op, Path, Root, Step, Variable};
use crate::values::{self, Cell, Change, Dynamic, Fate, Handle, Held, Key, Position, Purpose, Result, Watch, numpy};

pub(super) struct Place<'p> {
    path: &'p Path,
    pub holder: Holder<'p>,
    /// What the holder holds, unless the place has [let go](Place::let_go) of it.
    base: Dynamic,
    /// The way from the base through nested arrays and maps.
    positions: SmallVec<[Position; 2]>,
}

/// What holds a place's base, and so what changing it means.
pub(super) enum Holder<'p> {
    Variable(Variable),
    /// A shared list, or a top-level variable that a function uses.
    Cell(Cell),
    Constant(&'p str),
    /// An object gave the value for this key, and has to be given the changed one.
    Object(Dynamic, Key<'p>),
    /// The result of a call or a slice.
    Nothing,
}

impl<'p> Place<'p> {
    #[inline]
    pub fn value(&self) -> Result<&Dynamic> {
        values::descend(&self.base, &self.positions)
    }

    /// Whether the value is part of an array or map that the base holds.
    pub fn is_nested(&self) -> bool {
        !self.positions.is_empty()
    }

    pub fn move_to(&mut self, holder: Holder<'p>, base: Dynamic) {
        (self.holder, self.base) = (holder, base);
        self.positions.clear();
    }

    /// If the value is a shared list, goes on to the list itself.
    #[inline]
    pub fn open(&mut self) -> Result<()> {
        if let Some(Handle::Shared(list)) = values::handle(self.value()?) {
            self.move_to(Holder::Cell(list.clone()), list.get());
            self.base.note_read();
        }
        Ok(())
    }

    pub fn step(&mut self, key: Key<'p>) -> Result<()> {
        self.open()?;
        let owner = self.value()?;
        if let Some(handle) = values::handle(owner) {
            let part = numpy::follow(values::get(handle, &key)?, numpy::is_array(owner));
            self.move_to(Holder::Object(owner.clone(), key), part);
        } else if let Some(position) = values::position_of(owner, &key)? {
            self.positions.push(position);
        } else {
            self.move_to(Holder::Nothing, values::get_plain(owner, &key)?);
        }
        self.value().map(Dynamic::note_read)
    }

    /// The object and the key, if they merely store the base.
    fn storage(&self) -> Option<(&Handle, &Key<'p>)> {
        let Holder::Object(owner, key) = &self.holder else { return None };
        values::handle(owner).filter(|owner| values::stores(owner, key)).zip(Some(key))
    }

    /// Drops the base if the holder can give it again, so that a change meanwhile costs no copy and is seen afterwards.
    /// Says whether it did.
    #[inline]
    fn let_go(&mut self) -> bool {
        let can_return = matches!(self.holder, Holder::Variable(_) | Holder::Cell(_)) || self.storage().is_some();
        if can_return {
            self.base = Dynamic::None;
        }
        can_return
    }

    /// A new element of the value, in the form that its holder keeps.
    #[inline]
    pub fn admit(&self, element: Dynamic) -> Dynamic {
        match &self.holder {
            Holder::Object(Dynamic::Handle(owner), key) => values::admit(owner, key, element),
            _ => element,
        }
    }
}

/// How a message names what a path leads to.
pub(super) fn spelled(path: &Path) -> String {
    let root = match &path.root {
        Root::Variable { name, .. } => name,
        Root::Global(global) => &*global.name,
        Root::Temporary(_) => "(...)",
    };
    let step =
        |(step, _): &(Step, usize)| if let Step::Attribute(name) = step { format!(".{name}") } else { "[...]".into() };
    path.steps.iter().map(step).fold(root.to_owned(), |spelled, step| spelled + step.as_str())
}

impl Machine<'_> {
    pub(super) fn read(&mut self, path: &Path) -> Flow {
        if !path.is_quiet {
            return self.read_place(path);
        }
        if let (Root::Variable { variable, .. }, [(Step::Index(index), at)]) = (&path.root, &path.steps[..]) {
            let index = self.eval(index)?;
            return match self.element(*variable, &index) {
                Some(element) => {
                    element.note_read();
                    Ok(element)
                }
                None => {
                    let owner = self.get(*variable);
                    owner.note_read();
                    self.part(&owner, &Key::Index(index), *at)
                }
            };
        }
        let mut value = match &path.root {
            Root::Variable { variable, .. } => self.get(*variable),
            Root::Global(global) => self.global(global)?,
            Root::Temporary(node) => self.eval(node)?,
        };
        value.note_read();
        for (step, at) in &path.steps {
            let key = self.key(step)?;
            value = self.part(&value, &key, *at)?;
        }
        Ok(value)
    }

    fn part(&self, owner: &Dynamic, key: &Key, at: usize) -> Flow {
        let part = numpy::follow(self.located(values::read(owner, key), at)?, numpy::is_array(owner));
        part.note_read();
        Ok(part)
    }

    fn read_place(&mut self, path: &Path) -> Flow {
        Ok(self.place(path)?.value()?.clone())
    }

    pub(super) fn place<'p>(&mut self, path: &'p Path) -> Flow<Place<'p>> {
        let (holder, base) = match &path.root {
            Root::Variable { variable, name, is_constant: true } => (Holder::Constant(name), self.get(*variable)),
            Root::Variable { variable, .. } => (Holder::Variable(*variable), self.get(*variable)),
            Root::Global(global) => match self.unit.slots[global.index].variable_for(global) {
                Some(cell) => (Holder::Cell(cell.clone()), cell.get()),
                None => (Holder::Constant(&global.name), self.global(global)?),
            },
            Root::Temporary(Node { op: Op::Method(call), at })
                if &*call.name == "setdefault" && call.as_function.is_none() =>
            {
                let entry = self.default_entry(call, *at).map_err(|stop| self.locate(stop, *at))?;
                return self.follow_steps(Place { path, ..entry });
            }
            Root::Temporary(node) => (Holder::Nothing, self.eval(node)?),
        };
        base.note_read();
        self.follow_steps(Place { path, holder, base, positions: SmallVec::new() })
    }

    #[inline]
    fn follow_steps<'p>(&mut self, mut place: Place<'p>) -> Flow<Place<'p>> {
        for (step, at) in &place.path.steps {
            let key = self.key_in(&mut place, step)?;
            self.located(place.step(key), *at)?;
        }
        Ok(place)
    }

    #[inline]
    fn key<'p>(&mut self, step: &'p Step) -> Flow<Key<'p>> {
        match step {
            Step::Attribute(name) => Ok(Key::Attribute(name)),
            Step::Index(index) => self.eval(index).map(Key::Index),
            Step::Indices(indices) => self.each(indices).map(Key::Indices),
        }
    }

    /// The key of a step from this place.
    #[inline]
    pub(super) fn key_in<'p>(&mut self, place: &mut Place, step: &'p Step) -> Flow<Key<'p>> {
        if place.path.is_quiet { self.key(step) } else { self.meanwhile(place, |machine| machine.key(step)) }
    }

    /// Runs code that may change what is at the place. If that replaces it, the place goes on with the former value.
    pub(super) fn meanwhile<T>(&mut self, place: &mut Place, run: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        let (result, replaced) = self.watching(place, run)?;
        if let Some(former) = replaced {
            place.move_to(Holder::Cell(Cell::new(former.clone())), former);
        }
        Ok(result)
    }

    /// Runs code that may change what is at the place. Also gives the former value, if the code has replaced it.
    pub(super) fn watching<T>(
        &mut self,
        place: &mut Place,
        run: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Flow<(T, Option<Dynamic>)> {
        place.open()?;
        if values::handle(place.value()?).is_some() {
            return Ok((run(self)?, None));
        }
        let watch = Watch::begin(place.value()?);
        let has_let_go = place.let_go();
        let result = run(self)?;
        if has_let_go {
            self.regain(place)?;
        }
        match watch.end(place.value().ok()) {
            Fate::Stays => Ok((result, None)),
            Fate::Replaced(former) => Ok((result, Some(former))),
            Fate::Lost => Err(fault!(
                "`{}` was changed and then replaced while its operands were computed; compute them in a `let` first",
                spelled(place.path)
            )
            .into()),
        }
    }

    /// Puts a value back at a place whose holder has been given another.
    pub(super) fn restore(&mut self, place: &mut Place, former: Dynamic, at: usize) -> Result<()> {
        self.store(place, former, at).and_then(|()| self.regain(place))
    }

    fn regain(&mut self, place: &mut Place) -> Result<()> {
        place.base = match &place.holder {
            Holder::Variable(variable) => self.get(*variable),
            Holder::Cell(cell) => cell.get(),
            Holder::Object(owner, key) => values::read(owner, key)?,
            Holder::Constant(_) | Holder::Nothing => return Ok(()),
        };
        Ok(())
    }

    /// Changes the value at a place, for the operation at `at`. `edit` must run no script code. The place is spent.
    pub(super) fn change(
        &mut self,
        place: &mut Place,
        at: usize,
        edit: impl FnOnce(&mut Dynamic, Change) -> Result,
    ) -> Result {
        let (unit, path, mut base) = (self.unit, place.path, place.base.take());
        let change = || (unit.location(at), format!("`{}`", spelled(path)));
        let edit = |base: &mut Dynamic| edit(values::descend_mut(base, &place.positions, &change)?, &change);
        match &place.holder {
            Holder::Variable(variable) => {
                drop(base);
                self.with_variable(*variable, edit)
            }
            Holder::Cell(cell) => {
                drop(base);
                cell.with(edit)
            }
            Holder::Object(owner, key) => {
                let owner = values::handle(owner).ok_or_else(|| fault!("this value has lost its owner"))?;
                if !values::stores(owner, key) {
                    return edit(&mut base).and_then(|result| values::set(owner, key, base).map(|()| result));
                }
                // With the object's share out of the way, there is nothing to copy.
                values::set(owner, key, Dynamic::None)?;
                let result = edit(&mut base);
                values::put_back(owner, key, base).and(result)
            }
            Holder::Constant(name) => fail!(
                "`{name}` is a constant; declare it with `let`, or keep what changes in a `dict` or a `shared_list`"
            ),
            Holder::Nothing => {
                fail!("this changes a copy that is thrown away; change the array or map where it is stored")
            }
        }
    }

    /// Puts another value at a place, which is spent.
    pub(super) fn store(&mut self, place: &mut Place, value: Dynamic, at: usize) -> Result<()> {
        if let (Holder::Object(Dynamic::Handle(owner), key), false) = (&place.holder, place.is_nested()) {
            return values::set(owner, key, value);
        }
        let value = place.admit(value);
        self.change(place, at, |target, _| Ok(std::mem::replace(target, value))).map(drop)
    }
}

/// A place as the receiver of the method or the `+=` at `at`.
pub(super) struct Receiver<'r, 'm, 'p> {
    machine: &'r mut Machine<'m>,
    place: &'r mut Place<'p>,
    at: usize,
}

impl<'r, 'm, 'p> Receiver<'r, 'm, 'p> {
    pub fn new(machine: &'r mut Machine<'m>, place: &'r mut Place<'p>, at: usize) -> Self {
        Self { machine, place, at }
    }
}

impl Held for Receiver<'_, '_, '_> {
    fn value(&self) -> Result<&Dynamic> {
        self.place.value()
    }

    fn apply(&mut self, purpose: Purpose, edit: &mut dyn FnMut(&mut Dynamic) -> Result) -> Result {
        if purpose == Purpose::Result && self.is_temporary() {
            let cell = Cell::new(self.place.base.take());
            self.place.holder = Holder::Cell(cell);
        }
        let result = self.machine.change(self.place, self.at, |value, change| {
            value.part_from_others(usize::MAX, change)?;
            edit(value)
        })?;
        // A method may change its receiver in several steps.
        self.machine.regain(self.place).map(|()| result)
    }

    fn is_temporary(&self) -> bool {
        matches!(self.place.holder, Holder::Nothing)
    }

    fn admit(&self, element: Dynamic) -> Dynamic {
        self.place.admit(element)
    }
}
