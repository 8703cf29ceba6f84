//! Python's methods of bytes. Rhai's functions do the rest for a blob.

use std::fmt::Write;

use mindtorch::internal::decode_text;

use crate::values::{Text, builtins};

builtins! {
    bytes: rhai::Blob;

    /// The text that the bytes encode. `errors` is "strict", "ignore" or "replace".
    /// >>> "é".encode().decode()
    [blob] fn decode(encoding: Text = "utf-8", errors: Text = "strict") => decode_text(bytes, &encoding, &errors)?;
    /// Two hexadecimal digits for each byte.
    /// >>> "é".encode().hex()
    [blob] fn hex() => bytes.iter().fold(String::new(), |mut digits, byte| {
        _ = write!(digits, "{byte:02x}");
        digits
    });
}
