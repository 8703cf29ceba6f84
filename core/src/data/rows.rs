//! MNIST and text files in scripts.

use super::datasets::{mnist, read_text};
use crate::signature::family;

family! {
    /// MNIST or a data set in its format, from a folder of IDX files, gzipped or not, or from torchvision's root, as
    /// (images, labels): float32 of shape [count, 1, height, width] from 0 to 1, and int64.
    /// >>> try { datasets.mnist("data/mnist", train=false); } catch (problem) { print(problem); }
    [datasets] fn mnist(dir: String, train: bool = true) => mnist(dir, train);

    /// The content of a text file in `encoding`, which has Python's name. Without one, a file that is not UTF-8 is
    /// read in the encoding that fits best, with a warning.
    /// >>> write_text("note.txt", "hello"); read_text("note.txt")
    [datasets, builtins] fn read_text(path: String, encoding: Option<String> = None) => read_text(path, encoding.as_deref());
    /// Whether a file or a folder is at this path.
    /// >>> file_exists("checkpoint.pt")
    [builtins] fn file_exists(path: String) => crate::io::files::kind_of(path.as_ref()).is_some();
    /// Replaces a file with this text, in UTF-8.
    /// >>> write_text("note.txt", "hello")
    [datasets, builtins] fn write_text(path: String, text: String)
        => crate::io::files::write_file(path.as_ref(), text.as_bytes());
}
