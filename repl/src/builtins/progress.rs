//! A progress bar around any loop.

use mindtorch::Value;

use crate::fault::fail;
use crate::host::Host;
use crate::tools::Meter;
use crate::values::{self, Dynamic, builtins};

builtins! {
    host: Host;

    /// Gives the items while a bar shows the rate, the time left and the last loss that backward() was called on. A
    /// `postfix` is a dict of figures to show in place of the loss, which the loop can change.
    /// >>> for step in progress(0..100) { torch.rand(100, 100).sum(); }
    [builtins] fn progress(iterable: Dynamic, desc: Dynamic = "", total: Option<i64> = None, postfix: Dynamic = None) => {
        let postfix = match values::to_value(postfix) {
            Value::None => None,
            Value::Dict(figures) => Some(figures),
            other => fail!("`postfix` must be a dict, not this {}", other.type_name()),
        };
        let label = values::text(&desc)?;
        let total = total.or_else(|| values::count(&iterable).ok()).map(|total| total.max(0) as u64);
        let (items, mut meter) = (values::iterate(iterable)?, None::<Meter>);
        values::iterator(values::drawn_from(items, |items, tracer| items.trace(tracer), move |items| {
            // An item is done when the loop asks for the next.
            match &mut meter {
                Some(meter) => meter.advance(1),
                None => meter.insert(Meter::new(&label, total, false)).postfix = postfix.clone(),
            }
            items.next().or_else(|| meter.take().and(None)).transpose()
        }))
    };
}
