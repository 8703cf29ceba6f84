//! The table of CANN's prototypes, which both the simulator's exports and the backend's bindings must match.

use crate::base::abi::Prototype;

/// The rows of `prototypes.tsv`, with their `const`.
pub fn declarations() -> impl Iterator<Item = Prototype> {
    include_str!("../../prototypes.tsv").lines().filter(|row| !row.starts_with('#')).map(|row| {
        let [name, library, result, parameters] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("this row of prototypes.tsv does not have four columns: {row}");
        };
        let parameters = parameters.split(',').filter(|&parameter| parameter != "void").map(String::from).collect();
        Prototype { name, library, result: result.into(), parameters }
    })
}

/// How CANN declares a function. The second phases are all alike, so `aclnnAdd` stands for them.
pub fn declaration(name: &str) -> Option<Prototype> {
    let is_second_phase = declarations().any(|row| row.name.strip_suffix("GetWorkspaceSize") == Some(name));
    declarations().find(|row| row.name == if is_second_phase { "aclnnAdd" } else { name })
}
