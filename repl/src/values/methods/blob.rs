//! Python's methods of bytes. Rhai's functions do the rest for a blob.

use std::fmt::Write;

use mindtorch::internal::decode_text;

use crate::values::{Text, builtins};

builtins! {
    bytes: rhai::Blob;

    /// The text that the bytes encode.
    /// >>> "é".encode().decode()
    [blob] fn decode(encoding: Text = "utf-8") => decode_text("the blob".as_ref(), bytes, Some(&encoding))?;
    /// Two hexadecimal digits for each byte.
    /// >>> "é".encode().hex()
    [blob] fn hex() => bytes.iter().fold(String::new(), |mut digits, byte| {
        _ = write!(digits, "{byte:02x}");
        digits
    });
}
