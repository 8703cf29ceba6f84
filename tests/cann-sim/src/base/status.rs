//! How a call fails.

/// Codes from hccl_types.h, acl_base.h, rt_error_codes.h and op_errno.h.
pub mod code {
    pub const HCCL_PARAMETER: i32 = 1;
    pub const HCCL_INTERNAL: i32 = 4;
    pub const HCCL_UNSUPPORTED: i32 = 5;
    pub const HCCL_TIMEOUT: i32 = 9;
    pub const BAD_PARAMETER: i32 = 100000;
    pub const NOT_INITIALISED: i32 = 100001;
    pub const REPEATED_INIT: i32 = 100002;
    pub const MODEL_UNREADABLE: i32 = 100014;
    pub const OP_INPUT_MISMATCH: i32 = 100021;
    pub const OP_ATTRIBUTE_MISMATCH: i32 = 100023;
    pub const OP_NOT_FOUND: i32 = 100024;
    pub const REPEATED_FINALISE: i32 = 100037;
    pub const RT_BAD_PARAMETER: i32 = 107000;
    pub const BAD_DEVICE: i32 = 107001;
    pub const NO_CONTEXT: i32 = 107002;
    pub const FOREIGN_STREAM: i32 = 107003;
    pub const UNALIGNED: i32 = 107008;
    pub const CAPTURE_DEPENDENCY: i32 = 107024;
    pub const STREAM_UNJOINED: i32 = 107025;
    pub const MODEL_CAPTURED: i32 = 107026;
    pub const STREAM_CAPTURED: i32 = 107027;
    pub const EVENT_CAPTURED: i32 = 107028;
    pub const STREAM_NOT_CAPTURED: i32 = 107029;
    pub const CAPTURE_MODE: i32 = 107030;
    pub const CAPTURE_IMPLICIT: i32 = 107031;
    pub const CAPTURE_CONFLICT: i32 = 107032;
    pub const CAPTURE_UNMATCHED: i32 = 107036;
    pub const CAPTURE_WRONG_THREAD: i32 = 107038;
    pub const NULL_ARGUMENT: i32 = 161001;
    pub const INVALID_ARGUMENT: i32 = 161002;
    pub const UNSUPPORTED: i32 = 207000;
    pub const OUT_OF_MEMORY: i32 = 207001;
    pub const NO_DEVICE: i32 = 207004;
    pub const LAUNCH_FAILED: i32 = 361001;
    pub const COMPILE_FAILED: i32 = 500002;
    pub const KERNEL_FAULT: i32 = 507035;
    pub const DRIVER: i32 = 507899;
    pub const CAPTURE_INVALIDATED: i32 = 507903;
    pub const INNER: i32 = 561000;
    pub const TILING: i32 = 561002;
    pub const NO_KERNEL: i32 = 561003;
    pub const INNER_NULL: i32 = 561103;
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub code: i32,
    pub message: String,
    /// The caller broke a rule that a card might not enforce.
    pub misuse: bool,
}

pub type Result<T, E = Failure> = std::result::Result<T, E>;

impl Failure {
    pub fn new(code: i32, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), misuse: false }
    }

    pub fn misuse(code: i32, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), misuse: true }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(code::INVALID_ARGUMENT, message)
    }
}

/// Unless the condition holds, fails with the code given, or with ACLNN's "invalid argument".
macro_rules! require {
    ($condition:expr, misuse $code:ident, $($message:tt)+) => {
        let true = ($condition) else {
            return Err($crate::base::status::Failure::misuse($crate::base::status::code::$code, format!($($message)+)));
        };
    };
    ($condition:expr, $code:ident, $($message:tt)+) => {
        let true = ($condition) else {
            return Err($crate::base::status::Failure::new($crate::base::status::code::$code, format!($($message)+)));
        };
    };
    ($condition:expr, $($message:tt)+) => {
        $crate::base::status::require!($condition, INVALID_ARGUMENT, $($message)+)
    };
}
pub(crate) use require;
