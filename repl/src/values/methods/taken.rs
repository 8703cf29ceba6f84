//! Methods of lists and dicts as values: `items.count` with its receiver, and `list.count` without.

use mindtorch::internal::{Signature, Tracer};

use super::{Held, Purpose, array, call_plain_method, callbacks, dict};
use crate::fault::fail;
use crate::values::{Args, Callable, Cell, Dynamic, Handle, Result, RowWith, call_method, function, handle};
use crate::values::{no_attribute, type_name};

pub(crate) fn dict_signature(name: &str) -> Option<&'static Signature> {
    RowWith::find(dict::ROWS, name).map(|row| &row.signature)
}

fn list_signature(name: &str) -> Option<&'static Signature> {
    let mut all = RowWith::signatures(array::ROWS).chain(RowWith::signatures(callbacks::ROWS));
    all.find(|signature| signature.names.contains(&name))
}

/// The method of the type `list` or `dict`. Without a receiver, it takes one as its first argument.
pub(in crate::values) fn method(owner: &str, name: &str, receiver: Option<Dynamic>) -> Option<Dynamic> {
    let signature = if owner == "dict" { dict_signature(name) } else { list_signature(name) }?;
    Some(function(Method(signature, receiver)))
}

struct Method(&'static Signature, Option<Dynamic>);

impl Callable for Method {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn call(&self, mut args: Args) -> Result {
        let name = self.name();
        let receiver = match &self.1 {
            Some(receiver) => receiver.clone(),
            None if name == "fromkeys" => crate::values::dict([])?,
            None if args.positional.is_empty() => fail!("{0}.{name}() needs a {0}", self.0.owners[0]),
            None => args.positional.remove(0),
        };
        receiver.note_read();
        let result = match handle(&receiver) {
            Some(Handle::Shared(list)) => call_plain_method(&mut Taken(list.get(), Some(list)), name, &mut args),
            Some(owner) => call_method(owner, name, &mut args),
            None => call_plain_method(&mut Taken(receiver.clone(), None), name, &mut args),
        };
        result?.ok_or_else(|| no_attribute(&receiver, name))
    }

    fn signature(&self) -> Option<&'static Signature> {
        Some(self.0)
    }

    fn trace(&self, tracer: &mut Tracer) {
        self.1.iter().for_each(|receiver| receiver.trace(tracer));
    }
}

/// A receiver away from where it is stored, with its cell if it is a shared list.
struct Taken<'a>(Dynamic, Option<&'a Cell>);

impl Held for Taken<'_> {
    fn value(&self) -> Result<&Dynamic> {
        Ok(&self.0)
    }

    fn apply(&mut self, _: Purpose, edit: &mut dyn FnMut(&mut Dynamic) -> Result) -> Result {
        let Some(list) = self.1 else {
            fail!(
                "a method that is used as a value has a copy of the {}, so it cannot change it; write a closure such \
                 as `|x| items.append(x)`",
                type_name(&self.0)
            );
        };
        // With this share out of the way, there is nothing to copy.
        self.0 = Dynamic::None;
        let result = list.with(edit);
        self.0 = list.get();
        result
    }

    fn is_temporary(&self) -> bool {
        false
    }
}
