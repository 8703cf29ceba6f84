//! The exported prototypes, spelled from their Rust types, against the table of CANN's.

use std::collections::BTreeSet;

use cann_sim::{Prototype, declaration, declarations, prototypes};

/// `const` makes no difference to a call, and `int` has 32 bits wherever CANN runs.
fn plain(c_type: &str) -> String {
    let bare = c_type.replace("const", "").replace(' ', "");
    if bare == "int" { "int32_t".into() } else { bare }
}

fn is_as_declared(export: &Prototype) -> bool {
    declaration(export.name).is_some_and(|declared| {
        (declared.library, plain(&declared.result)) == (export.library, export.result.clone())
            && declared.parameters.iter().map(|parameter| plain(parameter)).eq(export.parameters.iter().cloned())
    })
}

#[test]
fn every_export_is_as_cann_declares_it() {
    for export in prototypes() {
        assert!(is_as_declared(&export), "{export:?}, but prototypes.tsv has {:?}", declaration(export.name));
    }
}

#[test]
fn the_comparison_notices_a_wrong_type_and_an_unknown_name() {
    let export = |name, parameter: &str| Prototype {
        name,
        library: "libascendcl.so",
        result: "aclError".into(),
        parameters: vec![parameter.into()],
    };
    assert!(is_as_declared(&export("aclrtSetDevice", "int32_t")));
    assert!(!is_as_declared(&export("aclrtSetDevice", "int64_t")));
    assert!(!is_as_declared(&export("aclrtSetDevices", "int32_t")));
}

#[test]
fn each_symbol_is_exported_once_and_the_table_has_no_others() {
    let exports = prototypes();
    let names: BTreeSet<_> = exports.iter().map(|export| export.name).collect();
    assert_eq!(names.len(), exports.len());
    assert_eq!(declarations().find(|row| !names.contains(row.name)).map(|row| row.name), None);
}
