//! Python's `signal`, for a script that saves its work before it stops.

use mindtorch::internal::{bail, ensure, error, family};
use mindtorch::{Result, Value};

use crate::console::User;
use crate::signals::{self, Handler, SIGINT, SIGTERM};

const SIG_DFL: i64 = 0;
const SIG_IGN: i64 = 1;

fn known(signal: i64) -> Result<i64> {
    ensure!(
        matches!(signal, SIGINT | SIGTERM),
        Argument,
        "the signal is signal.SIGINT or signal.SIGTERM, not {signal}"
    );
    Ok(signal)
}

fn handler_of(value: Value) -> Result<Handler> {
    Ok(match value {
        Value::Int(SIG_DFL) => Handler::Default,
        Value::Int(SIG_IGN) => Handler::Ignore,
        Value::Object(function) if function.is_callable() => Handler::Function(function),
        _ => bail!(Argument, "the handler is a function of (signum, frame), signal.SIG_IGN or signal.SIG_DFL"),
    })
}

fn value_of(handler: Handler) -> Value {
    match handler {
        Handler::Default => SIG_DFL.into(),
        Handler::Ignore => SIG_IGN.into(),
        Handler::Function(function) => function.into(),
    }
}

family! {
    /// Makes a signal call `handler(signum, None)` between two operations, and gives the previous handler. The script
    /// goes on unless the handler exits or throws. Handlers last until the script ends.
    /// >>> let state = dict(stop=False); signal.signal(signal.SIGINT, |signum, frame| { state["stop"] = True; });
    ["signal"] fn signal(signalnum: i64, handler: Value) => {
        let previous = signals::set_handler(known(signalnum)?, handler_of(handler)?, &User::current().interrupt);
        previous.map(value_of).map_err(|cause| error!(Io, "cannot watch for the signal: {cause}"))
    };
    /// The handler of a signal.
    /// >>> signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    ["signal"] fn getsignal(signalnum: i64) => value_of(signals::handler(known(signalnum)?));
    /// Acts as if the signal had come.
    /// >>> signal.signal(signal.SIGINT, |signum, frame| print(signum)); signal.raise_signal(signal.SIGINT);
    ["signal"] fn raise_signal(signalnum: i64) => signals::deliver(known(signalnum)?)?;
    /// Ctrl-C.
    /// >>> signal.SIGINT
    ["signal"] get SIGINT() => SIGINT;
    /// What `kill` and job schedulers send.
    /// >>> signal.SIGTERM
    ["signal"] get SIGTERM() => SIGTERM;
    /// The handler that stops the script.
    /// >>> signal.signal(signal.SIGINT, signal.SIG_DFL)
    ["signal"] get SIG_DFL() => SIG_DFL;
    /// The handler that does nothing.
    /// >>> signal.signal(signal.SIGINT, signal.SIG_IGN)
    ["signal"] get SIG_IGN() => SIG_IGN;
}
