//! mindtorch's own host time per launch: dispatch, allocation, descriptors and both phases.
//!
//! It runs against a toolkit whose functions return at once, so neither CANN's time nor the simulator's is counted.

use std::error::Error;
use std::hint::black_box;
use std::process::Command;
use std::time::Instant;

use mindtorch::{Device, Tensor};
use mindtorch_ascend::internal::prototypes;

const CHILD: &str = "MINDTORCH_LAUNCH_BENCH";
const ROUNDS: usize = 31;
const CALLS: usize = 20_000;

fn main() -> Result<(), Box<dyn Error>> {
    if std::env::var_os(CHILD).is_some() {
        return Ok(measure()?);
    }
    let root = tempfile::tempdir()?;
    let libraries = root.path().join("lib64");
    std::fs::create_dir(&libraries)?;
    std::fs::write(libraries.join("idle.c"), idle_toolkit())?;
    let mut cc = Command::new("cc");
    cc.current_dir(&libraries).args(["-O2", "-w", "-shared", "-fPIC", "idle.c", "-o", "libascendcl.so"]);
    let mut child = Command::new(std::env::current_exe()?);
    child.env(CHILD, "1").env("ASCEND_HOME_PATH", root.path()).env("ASCEND_OPP_PATH", root.path());
    if cc.status()?.success() && child.status()?.success() { Ok(()) } else { Err("the benchmark failed".into()) }
}

/// C functions that succeed and do nothing else. Every operator asks for a workspace, as most real ones do.
fn idle_toolkit() -> String {
    let mut source = String::from("static long next;\nconst char *cannSimVersion(void) { return \"idle\"; }\n");
    for prototype in prototypes() {
        let last = prototype.parameters.len().saturating_sub(1);
        let body = match prototype.name {
            "aclrtGetSocName" => "return (long)\"Ascend910B4\";".into(),
            "aclrtGetDeviceCount" => "*(int *)p0 = 1; return 0;".into(),
            "aclrtMallocAlign32" | "aclrtGetCurrentContext" | "aclrtCreateStreamWithConfig" => {
                "*p0 = next += 1 << 30; return 0;".into()
            }
            name if name.ends_with("GetWorkspaceSize") => format!("*p{} = 1024; return 0;", last - 1),
            _ if prototype.result.ends_with('*') => "return (long)\"\";".into(),
            _ => "return 0;".into(),
        };
        let parameters: Vec<_> = (0..=last).map(|position| format!("long *p{position}")).collect();
        source += &format!("long {}({}) {{ {body} }}\n", prototype.name, parameters.join(", "));
    }
    source
}

fn measure() -> mindtorch::Result<()> {
    mindtorch_ascend::init();
    let [a, b] = [mindtorch::ones([64, 64], Device::NPU)?, mindtorch::ones([64, 64], Device::NPU)?];
    let weight = mindtorch::ones([64, 64], Device::NPU)?.requires_grad_(true)?;
    let launches: [(&str, &dyn Fn() -> mindtorch::Result<Tensor>); 7] = [
        ("a + b", &|| a.add(&b)),
        ("a * 2", &|| a.mul(2)),
        ("a.add_(b, alpha)", &|| a.add_scaled_(&b, -0.1)),
        ("a.relu()", &|| a.relu()),
        ("a.sum(1)", &|| a.sum_dim(1, false)),
        ("a @ b", &|| a.matmul(&b)),
        ("a * weight, recorded", &|| a.mul(&weight)),
    ];
    println!("host time per launch, median of {ROUNDS} rounds of {CALLS}");
    for (name, launch) in launches {
        let round = |_| {
            let start = Instant::now();
            (0..CALLS).try_for_each(|_| black_box(launch()).map(drop))?;
            Ok(start.elapsed().as_secs_f64() * 1e6 / CALLS as f64)
        };
        let mut microseconds = (0..ROUNDS).map(round).collect::<mindtorch::Result<Vec<_>>>()?;
        microseconds.sort_by(f64::total_cmp);
        println!("{name:<22} {:.2} µs", microseconds[ROUNDS / 2]);
    }
    Ok(())
}
