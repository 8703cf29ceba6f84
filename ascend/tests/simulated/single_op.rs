//! The single-op engine, with models, with the compiler, and with neither.

use cann_sim::{Chip, Layout, Simulator, write_model};
use mindtorch::DType::{Float16, Float32, Int64};
use mindtorch::Result;

use crate::matmul::multiply_every_shape;
use crate::{NPU, assert_exact, assert_refused, calls, ramp, simulate, warnings};

const MODELS: [&str; 5] = ["Add", "Mul", "Relu", "ReduceSum", "MatMul"];

fn without_compiler() -> Simulator {
    Simulator::new().chip(Chip::NoAclnn).without(["libacl_op_compiler.so"])
}

/// The five kernels, then what needs staging. `launcher` is the function that must run them.
fn exercise(launcher: &str) -> Result<()> {
    type Kernel = fn([&mindtorch::Tensor; 2]) -> Result<mindtorch::Tensor>;
    let kernels: [Kernel; 6] = [
        |[a, b]| a.add(b),
        |[a, b]| a.mul(b),
        |[a, _]| a.relu(),
        |[a, _]| a.sum(),
        |[a, b]| a.matmul(b),
        |[a, b]| a.add_(b),
    ];
    for dtype in [Float32, Float16, Int64] {
        for kernel in kernels {
            let before = calls(launcher);
            assert_exact([ramp([3, 3], dtype)?, ramp([3, 3], dtype)?.abs()?], kernel);
            assert!(calls(launcher) > before);
        }
    }
    assert_eq!(warnings(), [""; 0]);

    for dtype in [Float32, Float16, Int64] {
        assert_exact([ramp([2, 3], dtype)?, ramp([4, 3], dtype)?], |[a, b]| a.matmul(&b.t()?));
        assert_exact([ramp([2, 3], dtype)?], |[a]| a.select(1, 1)?.sub_(2)?.add_scaled(a.select(1, 0)?, 3)?.neg());
        multiply_every_shape(dtype)?;
    }
    let x = ramp([3], Float32)?.to(NPU)?.requires_grad_(true)?;
    x.mul(&x)?.sum()?.backward()?;
    assert_eq!((x.grad().unwrap().device(), x.grad().unwrap().to_vec::<f32>()?), (x.device(), vec![-6.0, 4.0, 0.0]));
    assert!(warnings().len() == 1 && warnings()[0].contains("staged through the host"), "{:?}", warnings());
    Ok(())
}

#[test]
fn models_in_the_toolkit_serve_a_chip_without_aclnn() {
    simulate(without_compiler().models(MODELS), || {
        exercise("aclopExecuteV2")?;
        assert!(mindtorch_ascend::model_dir()?.ends_with("opp"));
        Ok(())
    });
}

#[test]
fn without_models_ops_are_compiled() {
    simulate(Simulator::new().chip(Chip::NoAclnn).layout(Layout::Split), || {
        exercise("aclopCompileAndExecute")?;
        assert_refused(mindtorch_ascend::model_dir(), &["MINDTORCH_NPU_MODEL_DIR", "opp has no .om", "./acl_engine"]);
        assert_eq!(calls("aclopSetModelDir"), 0);
        Ok(())
    });
}

#[test]
fn the_engine_can_be_forced() {
    simulate(Simulator::new().models(MODELS).env("MINDTORCH_NPU_ENGINE", "aclop"), || {
        exercise("aclopExecuteV2")?;
        assert_eq!(calls("aclCreateTensor"), 0);
        Ok(())
    });
}

#[test]
fn only_the_operator_that_is_lacking_uses_it() {
    simulate(Simulator::new().without(["aclnnRelu*"]).faults("aclnnMulGetWorkspaceSize=561103").models(MODELS), || {
        assert_exact([ramp([2, 3], Float32)?], |[x]| x.t()?.relu()?.mul(x.t()?)?.sum());
        // The third is the add that proves the models.
        assert_eq!((calls("aclopExecuteV2"), calls("aclnnReduceSum"), warnings().len()), (3, 1, 0));
        Ok(())
    });
}

#[test]
fn a_missing_model_is_described_for_atc() {
    simulate(without_compiler().models(["Add"]), || {
        let x = ramp([2, 3], Float16)?.to(NPU)?;
        let description = r#"[{"op": "Relu", "input_desc": [{"format": "ND", "shape": [2, 3], "type": "float16"}]"#;
        assert_refused(x.relu(), &["100024", description, "atc --singleop", "--soc_version=Ascend910ProA "]);
        assert_refused(x.sum_dim(1, false), &[r#""const_value": [1]"#, r#"{"name": "keep_dims", "type": "bool""#]);
        Ok(())
    });
}

/// A folder for `MINDTORCH_NPU_MODEL_DIR` that holds one model.
fn folder_with(model: &str) -> tempfile::TempDir {
    let folder = tempfile::Builder::new().prefix("chosen").tempdir().unwrap();
    write_model(folder.path(), model).unwrap();
    folder
}

#[test]
fn the_chosen_folder_comes_first() {
    let folder = folder_with("Add");
    simulate(without_compiler().models(MODELS).env("MINDTORCH_NPU_MODEL_DIR", folder.path()), || {
        assert!(mindtorch_ascend::model_dir()?.to_string_lossy().contains("chosen"));
        Ok(())
    });
}

#[test]
fn a_folder_that_cannot_add_gives_way_to_the_next() {
    let folder = folder_with("Relu");
    simulate(without_compiler().models(["Add"]).env("MINDTORCH_NPU_MODEL_DIR", folder.path()), || {
        assert!(mindtorch_ascend::model_dir()?.ends_with("opp"));
        assert_exact([ramp([3], Float32)?], |[x]| x.add(x)?.relu());
        Ok(())
    });
}
