//! Lists and maps: values that share their elements until one holder changes them.
//!
//! Two holders share exactly when they would be one object in Python. So the moment that one has to take a copy is the
//! moment that the languages part: what the others keep is marked as outdated, and reading it draws the warning.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use mindtorch::internal::{DictWatch, Shallow, spend_memory};
use mindtorch::{Dict, Object};

use super::twin::{self, Origin, Twins};
use super::{Dynamic, Text};
use crate::console::request_attention;
use crate::syntax::Location;
use crate::values::{Result, make_room};

pub(crate) type Array = Vec<Dynamic>;
pub(crate) type List = Container<Array>;
pub(crate) type Map = Container<BTreeMap<Text, Dynamic>>;

pub(crate) trait Elements: Clone + Default + 'static {
    /// `list` or `map`
    const KIND: &'static str;

    /// About how much memory they take.
    fn bytes(&self) -> usize;
}

impl Elements for Array {
    const KIND: &'static str = "list";

    fn bytes(&self) -> usize {
        128 + size_of_val(self.as_slice())
    }
}

impl Elements for BTreeMap<Text, Dynamic> {
    const KIND: &'static str = "map";

    fn bytes(&self) -> usize {
        384 + self.len() * 48
    }
}

/// What an array is in Python. As a tensor's index, a tuple is one index per dimension.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Form {
    /// A list, or a map.
    #[default]
    List,
    /// A tuple that the script has made. It stays one, however it is changed.
    Tuple,
    /// A tuple that the library, a slice or a dict has given. Scripts that were written when these gave lists may
    /// treat it as one, so what Python refuses of a tuple makes it a list.
    GivenTuple,
}

impl Form {
    pub fn written(is_tuple: bool) -> Self {
        if is_tuple { Self::Tuple } else { Self::List }
    }

    /// The form of a slice, a repetition or a deep copy.
    pub fn derived(self) -> Self {
        if self == Self::List { Self::List } else { Self::GivenTuple }
    }

    /// The form after a change to the elements.
    pub fn changed(self) -> Self {
        Self::written(self == Self::Tuple)
    }

    /// The form of `self + other`.
    pub fn joined(self, other: Self) -> Self {
        if other == Self::List { self.changed() } else { self }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Container<T: Default + 'static>(pub(in crate::values) Arc<Body<T>>);

#[derive(Default)]
pub(in crate::values) struct Body<T: Default + 'static> {
    elements: Shallow<T>,
    form: Form,
    /// What has been found out about the elements since they last changed, or 0.
    summary: AtomicU8,
    /// The change that another holder made to its copy of these elements.
    outdated_by: OnceLock<Arc<Divergence>>,
    /// The change that made this copy.
    made_by: Option<Arc<Divergence>>,
    twins: OnceLock<Arc<Twins>>,
    /// Shared with the copies that Python would not have made. It is 0 until somebody asks.
    identity: AtomicUsize,
    /// The dict that the elements were listed from, of which Python would have given a live view.
    view: Option<Box<(DictWatch, Part)>>,
}

/// What is listed of each entry of a dict.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Part {
    Keys,
    Values,
    Items,
}

impl<T: Default> Deref for Body<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.elements
    }
}

impl<T: Default + Clone> Clone for Body<T> {
    fn clone(&self) -> Self {
        let identity = self.identity.load(Relaxed).into();
        Self { elements: self.elements.clone(), form: self.form, identity, ..Self::default() }
    }
}

/// Where a script changes a list or map, and how it names it there.
pub(crate) type Change<'a> = &'a dyn Fn() -> (Location, String);

/// A change that Python would have shown through every holder.
pub(crate) struct Divergence {
    pub location: Location,
    pub name: String,
    /// `list` or `map`
    pub kind: &'static str,
    /// The last position that has changed in the copy.
    reach: AtomicUsize,
    was_read: AtomicBool,
}

impl Divergence {
    pub(super) fn new((location, name): (Location, String), kind: &'static str, reach: usize) -> Arc<Self> {
        Arc::new(Self { location, name, kind, reach: reach.into(), was_read: false.into() })
    }
}

thread_local! {
    static OUTDATED_READ: RefCell<Option<Arc<Divergence>>> = const { RefCell::new(None) };
}

/// The change that this thread has missed by reading an outdated list or map, if it has.
pub(crate) fn take_outdated_read() -> Option<Arc<Divergence>> {
    OUTDATED_READ.take()
}

#[cold]
pub(super) fn note_outdated_read(divergence: &Arc<Divergence>) {
    if !divergence.was_read.swap(true, Relaxed) {
        OUTDATED_READ.set(Some(Arc::clone(divergence)));
        request_attention();
    }
}

impl<T: Elements> Container<T> {
    pub fn new(elements: T, form: Form) -> Self {
        spend_memory(elements.bytes());
        Self(Arc::new(Body { elements: Shallow(elements), form, ..Body::default() }))
    }

    pub fn is_tuple(&self) -> bool {
        self.0.form != Form::List
    }

    pub fn form(&self) -> Form {
        self.0.form
    }

    /// Gives this holder's value another form.
    pub fn set_form(&mut self, form: Form) {
        if self.0.form != form {
            Arc::make_mut(&mut self.0).form = form;
        }
    }

    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// A number that lasts through changes to the elements.
    pub(super) fn identity(&self) -> usize {
        static NEXT: AtomicUsize = AtomicUsize::new(1);
        if self.0.identity.load(Relaxed) == 0 {
            self.0.identity.store(NEXT.fetch_add(1, Relaxed), Relaxed);
        }
        self.0.identity.load(Relaxed)
    }

    /// The elements, for a change that no other holder sees.
    #[inline]
    pub fn to_mut(&mut self) -> &mut T {
        self.edit_as(self.form().changed())
    }

    /// As `to_mut`, for a change that leaves it in this form.
    #[inline]
    pub fn edit_as(&mut self, form: Form) -> &mut T {
        let body = Arc::make_mut(&mut self.0);
        body.form = form;
        *body.summary.get_mut() = 0;
        body.view = None;
        &mut body.elements
    }

    /// The elements, which are copied if another holder has them too.
    pub fn into_elements(self) -> Result<T> {
        self.note_read();
        if Arc::strong_count(&self.0) > 1 {
            make_room(self.bytes())?;
        }
        Ok(std::mem::take(&mut Arc::unwrap_or_clone(self.0).elements))
    }

    /// Prepares for a script's change to the elements up to the position `reach`.
    #[inline]
    pub(super) fn part_from_others(&mut self, reach: usize, change: Change) -> Result<()> {
        if let Some(twins) = self.0.twins.get() {
            twins.get_or_init(|| (Divergence::new(change(), T::KIND, usize::MAX), None));
        }
        if Arc::strong_count(&self.0) > 1 {
            super::watch::release(self.identity());
        }
        if Arc::strong_count(&self.0) > 1 {
            return self.diverge(Divergence::new(change(), T::KIND, reach));
        }
        if let Some(divergence) = self.0.made_by.as_ref().filter(|known| known.reach.load(Relaxed) < reach) {
            divergence.reach.store(reach, Relaxed);
        }
        Ok(())
    }

    #[cold]
    fn diverge(&mut self, divergence: Arc<Divergence>) -> Result<()> {
        make_room(self.bytes())?;
        // Python's `+=` makes a new tuple too.
        if !self.is_tuple() {
            self.0.outdated_by.get_or_init(|| Arc::clone(&divergence));
        }
        self.0 = Arc::new(Body { made_by: Some(divergence), ..Body::clone(&self.0) });
        Ok(())
    }

    /// A script reads the elements.
    #[inline]
    pub fn note_read(&self) {
        self.note_read_from(0);
    }

    /// A loop goes on to read the elements from this position.
    #[inline]
    pub fn note_read_from(&self, position: usize) {
        if let Some(divergence) = self.0.outdated_by.get().filter(|known| known.reach.load(Relaxed) >= position) {
            note_outdated_read(divergence);
        }
    }

    /// What `summarize` gives, which must not be 0. It runs once until the elements change.
    pub fn summary(&self, summarize: impl FnOnce() -> u8) -> u8 {
        if self.0.summary.load(Relaxed) == 0 {
            self.0.summary.store(summarize(), Relaxed);
        }
        self.0.summary.load(Relaxed)
    }
}

impl List {
    /// The `elements`, which are this part of each entry that the dict has now.
    pub fn listed_from(dict: &Dict, part: Part, elements: Array) -> Self {
        spend_memory(elements.bytes());
        let view = Some(Box::new((dict.watch(), part)));
        Self(Arc::new(Body { elements: Shallow(elements), view, ..Body::default() }))
    }

    /// The dict that it was listed from, unless the list has been changed since.
    pub fn view(&self) -> Option<(DictWatch, Part)> {
        self.0.view.as_deref().cloned()
    }
}

impl Map {
    /// Notes that the dict has been made of this map.
    pub fn tie_to(&self, dict: &Dict) {
        dict.origin().get_or_init(|| Object::new(Origin(Arc::clone(self.0.twins.get_or_init(Arc::default)))));
    }

    #[inline]
    pub(super) fn note_read_as_twin(&self) {
        self.0.twins.get().into_iter().for_each(|twins| twin::note_read(twins, None));
    }
}

impl<T: Default> Deref for Container<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.0.elements
    }
}
