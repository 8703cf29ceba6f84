//! Connects the models crate to the script's user: progress bars, streamed text and Ctrl-C.

use super::Meter;
use crate::console::User;

pub(super) fn connect() {
    mindtorch_models::set_interrupt_check(|| Ok(User::current().check_interrupt()?));
    mindtorch_models::internal::set_printer(|text| Ok(User::current().print(text)?));
    mindtorch_models::hub::set_progress(|file, size| {
        let mut meter = Meter::new(file, size, true);
        Box::new(move |bytes| meter.advance(bytes))
    });
}
