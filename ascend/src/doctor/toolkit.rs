//! The toolkit, its libraries and symbols, and a tiny op on each card.

use mindtorch::{Device, Tensor};

use super::{Finding, Verdict};
use crate::cann::discovery::{Installation, kernel_folder, path_variable};
use crate::cann::function::Binding;
use crate::cann::loader::{Group, Toolkit};
use crate::cann::sys;
use crate::devices::abilities;
use crate::error::Error;
use crate::runtime::pool;
use crate::settings::{Engine, Settings};
use crate::{aclnn, kernels};

/// Goes on until a check leaves nothing for the next to work with. Returns the number of usable cards.
pub(super) fn examine(report: &mut dyn FnMut(Finding)) -> usize {
    match prerequisites(report) {
        Ok(count) => (0..count).filter(|&index| examine_card(index, report)).count(),
        Err(obstacle) => {
            report(obstacle);
            0
        }
    }
}

fn prerequisites(report: &mut dyn FnMut(Finding)) -> Result<usize, Finding> {
    let installation = Installation::find().map_err(|reason| {
        Finding::bad(
            "toolkit",
            reason,
            "install the CANN toolkit, or set ASCEND_HOME_PATH to the folder above its lib64",
        )
    })?;
    report(Finding::good("toolkit", &installation));
    let source_it = installation.advice();
    kernels::check_disabled_names().map_err(|error| Finding::bad("environment", error, "correct that variable"))?;
    report(environment(&installation, &source_it));
    let toolkit = Toolkit::get().map_err(|error| {
        Finding::bad("libraries", reason(error), format!("{source_it}, and check that the driver is installed"))
    })?;
    report(libraries(toolkit, &source_it));
    let mut lacking = missing(sys::BINDINGS, Group::Runtime);
    lacking.retain(|name| !sys::OPTIONAL.contains(name));
    if !lacking.is_empty() {
        return Err(Finding::bad("symbols", format!("missing: {}", lacking.join(", ")), "install CANN 8.0 or later"));
    }
    report(operators());
    pool::count().map_err(|error| {
        let fix = "check that `npu-smi info` lists a healthy card, that the driver's version suits the toolkit's, and \
                   that ASCEND_RT_VISIBLE_DEVICES is unset or lists ascending ids without spaces";
        Finding::bad("cards", reason(error), fix)
    })
}

/// An error without its advice to run the doctor.
fn reason(error: Error) -> String {
    if let Error::Unavailable(reason) = error { reason } else { error.to_string() }
}

fn environment(installation: &Installation, source_it: &str) -> Finding {
    const SUBJECT: &str = "environment";
    let stray = path_variable("ASCEND_HOME_PATH").filter(|chosen| *chosen != installation.root);
    match (kernel_folder(), stray) {
        (Err(problem), _) => {
            let needs_kernels = Settings::get().is_ok_and(|settings| settings.engine != Some(Engine::SingleOp));
            let finding = if needs_kernels { Finding::bad } else { Finding::doubtful };
            finding(SUBJECT, format!("{problem}, so operators cannot find their kernels"), source_it)
        }
        (_, Some(chosen)) => Finding::doubtful(
            SUBJECT,
            format!("ASCEND_HOME_PATH is {}, which holds no toolkit", chosen.display()),
            source_it,
        ),
        (Ok(folder), None) => Finding::good(SUBJECT, format!("operator package in {}", folder.display())),
    }
}

fn libraries(toolkit: &Toolkit, source_it: &str) -> Finding {
    let groups = [Group::Runtime, Group::Operators, Group::SingleOp].map(|group| toolkit.libraries(group));
    if let Some(failure) = groups.iter().flat_map(|group| &group.failures).next() {
        return Finding::doubtful("libraries", failure, source_it);
    }
    let paths = groups.iter().flat_map(|group| &group.opened).map(|(path, _)| path);
    let names: Vec<_> = paths.filter_map(|path| path.file_name()?.to_str()).collect();
    Finding::good("libraries", names.join(", "))
}

fn missing(bindings: &[&dyn Binding], group: Group) -> Vec<&'static str> {
    let absent = bindings.iter().filter(|binding| binding.group() == group && !binding.is_present());
    absent.map(|binding| binding.name()).collect()
}

fn operators() -> Finding {
    const FIX: &str = "install CANN's kernel package for this chip, in the toolkit's version";
    let total = aclnn::BINDINGS.len() / 2;
    let mut lacking = missing(aclnn::BINDINGS, Group::Operators);
    lacking.iter_mut().for_each(|name| *name = name.trim_end_matches("GetWorkspaceSize"));
    lacking.dedup();
    if lacking.len() == total {
        return Finding::doubtful("symbols", "no ACLNN operators, which leaves only the single-op engine", FIX);
    }
    lacking.extend(missing(sys::BINDINGS, Group::Operators));
    if lacking.is_empty() {
        return Finding::good("symbols", format!("the runtime, and all {total} ACLNN operators that mindtorch calls"));
    }
    Finding::doubtful("symbols", format!("missing: {}", lacking.join(", ")), FIX)
}

fn examine_card(index: usize, report: &mut dyn FnMut(Finding)) -> bool {
    let described = pool::card(index).and_then(|card| {
        let (free, total) = card.memory()?;
        let gibibytes = |bytes| bytes as f64 / f64::from(1 << 30);
        let detail =
            format!("{card}, {}, {:.1} of {:.1} GiB free", abilities(&card), gibibytes(free), gibibytes(total));
        Ok((card, detail))
    });
    let finding = match described {
        Err(error) => Finding::bad("chip", error, "check the card's health and its other users with `npu-smi info`"),
        Ok((card, detail)) => {
            report(Finding::good("chip", detail));
            let fix = match aclnn::engine(&card) {
                Engine::Aclnn => "install the kernel package that matches this chip and toolkit, and source set_env.sh",
                Engine::SingleOp => "install CANN's kernel package, or build op models as the message says",
            };
            match tiny_add(index) {
                Ok(sum) if sum == [3.0] => Finding::good("tiny op", format!("1 + 2 = 3 on {card}")),
                Ok(sum) => Finding::bad("tiny op", format!("1 + 2 gave {sum:?} on {card}"), fix),
                Err(error) => Finding::bad("tiny op", error, fix),
            }
        }
    };
    let usable = finding.verdict == Verdict::Good;
    report(finding);
    usable
}

fn tiny_add(index: usize) -> mindtorch::Result<Vec<f32>> {
    let number = |value: f32| Tensor::from_slice(&[value], [1])?.to(Device::NPU.with_index(index as u16));
    number(1.0)?.add(&number(2.0)?)?.to_vec()
}
