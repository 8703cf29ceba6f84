//! A progress bar around any loop.

use super::Row;
use crate::host::Host;
use crate::tools::Meter;
use crate::values::{self, Args, Result};

pub(super) const ROWS: &[Row] = &[("progress", progress)];

fn progress(_: &Host, args: Args) -> Result {
    let ([iterable], [label, total]) = args.bind("progress", ["iterable"], ["desc", "total"])?;
    let label = label.map(|label| values::text(&label)).transpose()?.unwrap_or_default();
    let total = total.map(|total| values::to_index(&total, "`total`")).transpose()?.map(|total| total.max(0) as u64);
    let total = total.or_else(|| Some(values::length(&iterable).ok()? as u64));
    let (mut items, mut meter) = (values::iterate(iterable)?, None::<Meter>);
    let counted = std::iter::from_fn(move || {
        // An item is done when the loop asks for the next.
        match &mut meter {
            Some(meter) => meter.advance(1),
            None => meter = Some(Meter::new(&label, total, false)),
        }
        items.next().or_else(|| meter.take().and(None))
    });
    Ok(values::iterator(Box::new(counted.fuse())))
}
