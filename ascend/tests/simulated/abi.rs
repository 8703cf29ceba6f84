//! The bindings' C types, spelled from their Rust types, against the table of CANN's.

use mindtorch_ascend::internal::{Prototype, prototypes};

/// The result and the parameters, with one spelling for types that C treats as the same in a prototype.
fn canonical<'a>(result: &'a str, parameters: &'a [String]) -> Vec<&'a str> {
    let spell =
        |spelling: &'a str| match if spelling.contains('*') { spelling } else { spelling.trim_start_matches("const ") }
        {
            "aclError" | "aclnnStatus" | "int32_t" => "int",
            other => other,
        };
    [result].into_iter().chain(parameters.iter().map(String::as_str)).map(spell).collect()
}

fn is_as_declared(binding: &Prototype) -> bool {
    cann_sim::declaration(binding.name).is_some_and(|declared| {
        canonical(&declared.result, &declared.parameters) == canonical(&binding.result, &binding.parameters)
    })
}

#[test]
fn every_binding_is_as_cann_declares_it() {
    for mut binding in prototypes() {
        let Prototype { name, result, parameters } = &binding;
        assert!(is_as_declared(&binding), "{result} {name}{parameters:?}, not {:?}", cann_sim::declaration(name));
        binding.parameters.push("int".into());
        assert!(!is_as_declared(&binding));
    }
}
