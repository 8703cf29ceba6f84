//! The trace of calls.

use cann_sim::Simulator;

use crate::client::*;

#[test]
fn the_trace_shows_arguments_and_refusals() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("calls.trace");
    std::fs::write(&file, "an earlier run\n").unwrap();
    on(Simulator::new().trace(&file), || {
        let (x, out) = (ramp(&[2, 4]), empty(F32, &[3, 2]));
        launch!(Adds(x.view(&[3, 2], &[1, 4], 1).t(), scalar(0.5), int(2), out.t()));
        launch!(Cat(list(&[x.t(), x.t()]), 0i64, empty(F32, &[4, 4]).t()));
        assert!(plan!(ReduceSum(empty(F16, &[1, 2, 3]).t(), ints(&[5, 0]), true, F32, NULL)).is_err());
        let trace = std::fs::read_to_string(std::env::var("CANN_SIM_TRACE").unwrap()).unwrap();
        let starting = |start| trace.lines().filter(|line| line.starts_with(start)).collect::<Vec<_>>();
        assert!(trace.starts_with("aclInit(config=null)\naclrtSetDevice(id=0)\n"), "{trace}");
        assert_eq!(starting("aclrtMalloc")[0], "aclrtMalloc(size=32, policy=0)");
        let operators = [
            "aclnnAdds(x=Float32[3,2]/strides[1,4]+1, other=0.5:Float64, alpha=2:Int64, out=Float32[3,2])",
            "aclnnCat(tensors={Float32[2,4] Float32[2,4]}, dim=0, out=Float32[4,4])",
            "aclnnReduceSum(x=Float16[1,2,3]NCL, dims=[5,0], keep=true, dtype=Float32, out=null) -> 161001 out is null",
        ];
        assert_eq!(starting("aclnn"), operators);
        assert_eq!(starting("aclCreate"), [""; 0]);
    });
}
