//! A family of ops has the same path wherever it appears.

use std::path::Path;

use mindtorch::DeviceType;
use mindtorch::internal::samples::{Form, rows};
use mindtorch::internal::{Autocast, Family, families, op_entries};

/// `activations/softmax.rs`, from the file of that family below `folder`.
fn below(file: &str, folder: &str) -> Option<String> {
    file.replace('\\', "/").split_once(folder).map(|(_, family)| family.to_owned())
}

fn path_of(family: &Family) -> String {
    below(family.file, "/src/ops/").unwrap_or_else(|| family.file.to_owned())
}

fn misplaced_kernels(device_type: DeviceType) -> Vec<String> {
    let ops = families().flat_map(|family| family.ops.iter().map(move |op| (path_of(family), op)));
    let kernels: Vec<_> = ops.filter_map(|(path, op)| Some((path, op.name, (op.kernel_file)(device_type)?))).collect();
    assert!(!kernels.is_empty());
    let misplaced = kernels.into_iter().filter(|(path, _, file)| below(file, "/kernels/").as_ref() != Some(path));
    misplaced.map(|(path, op, file)| format!("{op} is registered in {file}, but its family is {path}")).collect()
}

#[test]
fn a_cpu_kernel_is_registered_in_the_file_of_its_family() {
    assert_eq!(misplaced_kernels(DeviceType::Cpu), [""; 0]);
}

#[test]
fn an_npu_kernel_is_registered_in_the_file_of_its_family() {
    mindtorch_ascend::init();
    assert_eq!(misplaced_kernels(DeviceType::Npu), [""; 0]);
}

#[test]
fn each_file_of_the_simulators_operators_has_its_namesake_in_core() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let (ours, cores) = (root.join("cann-sim/src/ops"), root.join("../core/src/ops"));
    let mut strays = crate::imports::files_in(&ours);
    strays.retain(|file| !cores.join(file.strip_prefix(&ours).unwrap()).exists());
    assert_eq!(strays, [ours.join("prelude.rs")]);
}

#[test]
fn a_sample_stands_in_the_file_of_its_family() {
    let mut misplaced = Vec::new();
    for sample in rows() {
        let path = below(sample.file(), "/samples/rows/").unwrap();
        let family = families().find(|family| path_of(family) == path);
        let called = sample.overloads(Form::AsWritten).unwrap();
        let declares_it = |family: &Family| {
            family.ops.iter().any(|op| op.name == sample.name())
                || family.rows.iter().any(|row| called.rows().iter().any(|&other| std::ptr::eq(row, other)))
        };
        if !family.is_some_and(declares_it) {
            misplaced.push(format!("{} in {path}", sample.text()));
        }
    }
    assert_eq!(misplaced, [""; 0]);
}

/// PyTorch's lists, as far as they name ops that have kernel slots. Composites convert their own operands.
#[test]
fn autocast_follows_pytorchs_lists() {
    let with = |rule: Autocast| {
        let mut names: Vec<_> = op_entries().filter(|op| op.autocast == rule).map(|op| op.name).collect();
        names.sort_unstable();
        names.join(" ")
    };
    assert_eq!(with(Autocast::Lower), "addmm baddbmm bmm broadcast_bmm convolution grouped_mm int8_mm matmul mm");
    assert_eq!(with(Autocast::Float32), "binary_cross_entropy mse_loss nll_loss prod");
    assert_eq!(
        with(Autocast::Float32OnNpu),
        "acos asin cosh exp expm1 group_norm layer_norm log log10 log1p log2 log_softmax logsumexp pow reciprocal \
         rsqrt sinh softmax softplus square_sum sum tan vector_norm"
    );
}
