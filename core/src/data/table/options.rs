//! What a reader can say about a CSV file.

use super::split::Quoting;
use crate::base::options;

options! {
    /// What [`csv_with`](super::csv_with) otherwise tells from the file.
    pub struct CsvOptions {
        /// The character between cells. A space also stands for the runs of spaces between aligned columns.
        separator: Option<char> = None,
        /// The decimal mark: a point or a comma.
        decimal: Option<char> = None,
        /// As for [`read_text`](crate::datasets::read_text).
        encoding: Option<String> = None,
        /// Whether the first row names the columns. Without a header they are named `0`, `1` and so on.
        header: Option<bool> = None,
        /// Whether quotes enclose cells.
        quoting: Option<Quoting> = None,
    }
}
