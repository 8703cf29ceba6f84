//! The example of every signature row runs, and calls the row that it documents.

use std::sync::Arc;

use mindtorch::internal::{MemoryFiles, families, set_file_system};
use mindtorch_repl::{Interpreter, Settings};

#[test]
fn every_row_has_a_description_and_an_example_that_runs() {
    let mut problems = Vec::new();
    let library = families().chain(mindtorch_repl::internal::FAMILIES.iter().copied()).flat_map(|family| family.rows);
    for row in library.chain(mindtorch_repl::internal::builtin_signatures()) {
        // Some examples write files.
        set_file_system(Arc::new(MemoryFiles::default()));
        let example = row.example();
        // Operators and protocols, such as `__getitem__`, are reached without their names.
        let is_shown = row.names.iter().any(|name| name.starts_with("__") || example.contains(name));
        let problem = match Interpreter::new(Settings::default()).run_script("example", &example) {
            _ if row.doc().is_empty() => "it has no description".to_owned(),
            _ if example.is_empty() || !is_shown => "it has no example that uses it".to_owned(),
            Err(error) => error.to_string(),
            Ok(()) => continue,
        };
        problems.push(format!("{}.{row}: {problem}", row.owners[0]));
    }
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}
