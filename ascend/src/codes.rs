//! CANN's status codes in words.

pub(crate) const REPEATED_INIT: i32 = 100002;
pub(crate) const MODEL_NOT_FOUND: i32 = 100024;
pub(crate) const NO_CONTEXT: i32 = 107002;
pub(crate) const FOREIGN_STREAM: i32 = 107003;
pub(crate) const INVALID_ARGUMENT: i32 = 161002;
pub(crate) const UNSUPPORTED: i32 = 207000;

pub(crate) fn is_out_of_memory(code: i32) -> bool {
    matches!(code, 200000 | 207001 | 207018)
}

/// Whether an ACLNN operator's first phase found no kernel for this chip, these dtypes or these shapes.
///
/// Most operators do not pass the true cause on: they report it as a null result or as a failed runtime call.
pub(crate) fn is_missing_kernel(code: i32) -> bool {
    matches!(code, 161001 | 361001 | 561003 | 561103 | 561112)
}

/// Whether no loaded op model fits a call, by type, descriptions or attributes.
pub(crate) fn is_missing_model(code: i32) -> bool {
    matches!(code, 100020..=MODEL_NOT_FOUND)
}

/// Whether the code reports a kernel that faulted some time after its launch.
pub(crate) fn is_kernel_fault(code: i32) -> bool {
    matches!(code, 507011 | 507013..=507015 | 507017 | 507018 | 507034 | 507035)
}

pub(crate) fn meaning(code: i32) -> &'static str {
    match code {
        // HCCL's codes are the small ones.
        2 => "null pointer",
        3 => "memory error",
        4 => "internal error",
        5 => "unsupported",
        9 => "timeout",
        15 => "a runtime call failed",
        19 => "network error",
        21 => "another rank failed",
        1 | 100000 | 107000 => "invalid parameter",
        100001 => "CANN is not initialised",
        REPEATED_INIT => "already initialised",
        100014 => "a model could not be read",
        100020 => "no model has this op type",
        100021 => "no model has these inputs",
        100022 => "no model has these outputs",
        100023 => "no model has these attributes",
        MODEL_NOT_FOUND => "op model not found",
        100025 => "an op model failed to load",
        100026 => "unsupported dtype",
        100037 => "already finalised",
        100039 => "a link-time stub was loaded instead of the real library",
        107001 | 200002 => "invalid device",
        NO_CONTEXT => "the thread has no context",
        FOREIGN_STREAM => "the stream belongs to another context",
        107008 => "unaligned address",
        107024 => "a captured stream waits for work outside its graph",
        107025 => "a stream that joined the capture was not waited for before its end",
        107027 => "the stream is being captured",
        107037 => "the graph is still running",
        148049 => "invalid operator package path",
        161001 => "null argument",
        INVALID_ARGUMENT => "invalid argument",
        200000 | 207001 => "memory allocation failed",
        UNSUPPORTED => "unsupported feature",
        207004 => "no device",
        207007 => "out of events",
        207008 => "out of streams",
        207018 => "the card is out of memory",
        361001 => "a runtime call inside the operator failed",
        500000..=500004 | 561000 => "internal error",
        507011 => "model execution failed",
        507013 => "DMA error",
        507014 => "AI Core timeout",
        507015 => "AI Core exception",
        507017 => "AI CPU timeout",
        507018 => "AI CPU exception",
        507033 => "device setup failed",
        507034 => "vector core timeout",
        507035 => "vector core exception",
        507046 => "waiting for the stream timed out",
        507899 => "driver error",
        507903 => "an earlier error has spoilt the capture",
        561001 => "shape inference failed",
        561002 => "tiling failed",
        561003 => "no kernel for this chip",
        561101 => "the executor could not be created",
        561103 => "a step inside the operator refused its input",
        561107 => "ASCEND_OPP_PATH is not set",
        561112 => "the kernel package is not installed",
        _ => match code / 100_000 {
            1 => "a parameter or usage error",
            2 => "a resource error",
            3 => "a runtime error",
            5 => "an internal error",
            _ => "an unknown code",
        },
    }
}

pub(crate) fn remedy(code: i32) -> Option<&'static str> {
    Some(match code {
        100039 => "Install the driver, and take the toolkit's devlib folder out of LD_LIBRARY_PATH",
        148049 | 561107 => "Source the toolkit's set_env.sh",
        561003 | 561112 => "Install CANN's kernel package for this chip",
        507033 | 507899 => "Check the card with `npu-smi info`",
        _ if is_kernel_fault(code) => {
            "A kernel's fault surfaces at a later call, unless ASCEND_LAUNCH_BLOCKING=1 pins it to its op"
        }
        _ => return None,
    })
}
