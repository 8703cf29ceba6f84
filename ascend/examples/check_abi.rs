//! Checks the C type of every binding, as derived from its Rust type.
//!
//! The argument is the root of an installed toolkit, whose headers a C++ compiler (`CXX`, else `c++`) compares with
//! the bindings and with the simulator's exports.

use std::collections::BTreeSet;
use std::error::Error;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use mindtorch_ascend::internal::{Prototype, prototypes};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Two ways to read a C++ type: as it is, and without any `const`.
const PRELUDE: &str = "#include <type_traits>
template <class T> struct Exact { using type = T; };
template <class T> struct Plain { using type = T; };
template <class T> struct Plain<const T> : Plain<T> {};
template <class T> struct Plain<T*> { using type = typename Plain<T>::type*; };
template <class R, class... P> struct Plain<R(P...)> {
    using type = typename Plain<R>::type(typename Plain<P>::type...);
};
";

fn main() -> Result<()> {
    let toolkit = PathBuf::from(std::env::args_os().nth(1).ok_or("usage: check_abi TOOLKIT_ROOT")?);
    let export = |cann_sim::Prototype { name, result, parameters, .. }| Prototype { name, result, parameters };
    let (bindings, exports) = (prototypes(), cann_sim::prototypes().into_iter().map(export).collect::<Vec<_>>());
    check_headers(&bindings, &toolkit.join("include"), "Exact")?;
    // The simulator does not spell `const`.
    check_headers(&exports, &toolkit.join("include"), "Plain")?;
    println!("{} bindings and {} simulator exports match {}", bindings.len(), exports.len(), toolkit.display());
    Ok(())
}

fn check_headers(bindings: &[Prototype], include: &Path, comparison: &str) -> Result<()> {
    let mut headers = BTreeSet::new();
    for entry in
        std::fs::read_dir(include.join("aclnnop")).map_err(|e| format!("{}/aclnnop: {e}", include.display()))?
    {
        let path = entry?.path();
        let text = String::from_utf8_lossy(&std::fs::read(&path).unwrap_or_default()).into_owned();
        if bindings.iter().any(|binding| text.contains(&format!("{}GetWorkspaceSize(", binding.name))) {
            headers.insert(path);
        }
    }
    headers.extend(
        ["acl/acl.h", "acl/acl_op_compiler.h", "aclnn/acl_meta.h", "hccl/hccl.h"].map(|name| include.join(name)),
    );
    let mut program = String::from(PRELUDE);
    program.extend(headers.iter().map(|header| format!("#include \"{}\"\n", header.display())));
    program.extend(bindings.iter().map(|Prototype { name, result, parameters }| {
        format!(
            "static_assert(std::is_same<{comparison}<decltype({name})>::type, {result}({})>::value, \"\");\n",
            parameters.join(", ")
        )
    }));
    let mut compiler = Command::new(std::env::var_os("CXX").unwrap_or("c++".into()));
    compiler.args(["-fsyntax-only", "-w", "-x", "c++", "-", "-I"]).arg(include).arg("-I").arg(include.join("aclnn"));
    let mut compiler = compiler.stdin(Stdio::piped()).spawn().map_err(|error| format!("no C++ compiler: {error}"))?;
    compiler.stdin.take().ok_or("the compiler has no input")?.write_all(program.as_bytes())?;
    if compiler.wait()?.success() { Ok(()) } else { Err("the bindings differ from the headers".into()) }
}
