//! `input`: a line from standard input.

use std::io::{self, BufRead};

use mindtorch::internal::{ensure, error, family};
use mindtorch::{Result, Value};
use parking_lot::Mutex;

use crate::console::User;

/// What has been read and not yet given. Standard input's own buffer stays empty, so that waiting for it is right.
static UNREAD: Mutex<Vec<u8>> = Mutex::new(Vec::new());

/// Waits a moment for input. A read would go on through Ctrl-C, which the interpreter catches.
#[cfg(unix)]
fn is_ready() -> bool {
    let mut input = libc::pollfd { fd: libc::STDIN_FILENO, events: libc::POLLIN, revents: 0 };
    // SAFETY: the pointer is to one `pollfd`, which outlives the call.
    unsafe { libc::poll(&raw mut input, 1, 50) > 0 }
}

#[cfg(not(unix))]
fn is_ready() -> bool {
    true
}

/// The next line with its end, or nothing at the end of the input.
fn read_line(user: &User) -> Result<Vec<u8>> {
    loop {
        let end = UNREAD.lock().iter().position(|&byte| byte == b'\n');
        if let Some(end) = end {
            return Ok(UNREAD.lock().drain(..=end).collect());
        }
        user.check_interrupt()?;
        if is_ready() {
            let mut input = io::stdin().lock();
            let more = input.fill_buf().map_err(|cause| error!(Io, "cannot read standard input: {cause}"))?;
            let count = more.len();
            if count == 0 {
                return Ok(std::mem::take(&mut UNREAD.lock()));
            }
            UNREAD.lock().extend(more);
            input.consume(count);
        }
    }
}

family! {
    /// Prints the prompt, and gives the next line of standard input without its line break. The end of the input is an
    /// error, which `try` can catch.
    /// >>> fn ask_name() { input("Your name: ") }
    [builtins] fn input(prompt: Value = "") => {
        ensure!(!cfg!(target_family = "wasm"), Unsupported, "a script in the browser has no standard input");
        let user = User::current();
        user.print(&if let Value::Str(text) = prompt { text } else { prompt.to_string() })?;
        let line = read_line(&user)?;
        ensure!(!line.is_empty(), Io, "EOF when reading a line");
        String::from_utf8_lossy(&line).lines().next().unwrap_or_default().to_owned()
    };
}
