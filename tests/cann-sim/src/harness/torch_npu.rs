//! What torch_npu wants of a toolkit beyond the functions that it uses.

/// It checks that these exist.
pub const FOLDERS: [&str; 2] = ["runtime", "compiler"];

/// It links to these, for graph mode and for printing from a card.
pub const LIBRARIES: [&str; 3] = ["libge_runner.so", "libgraph.so", "libacl_tdt_channel.so"];

/// It looks for the second's functions through the first, which in a real toolkit depends on it.
pub const DEPENDENCIES: [(&str, &str); 2] =
    [("libacl_op_compiler.so", "libascendcl.so"), ("libopapi.so", "libnnopbase.so")];

/// It binds every symbol when it is loaded. These log or profile, and return 0.
pub const IGNORED: &str = "aclAppLog MsprofRegisterCallback aclGetTensorDescNumDims";

/// The same, and these fail.
pub const UNSUPPORTED: &str = "\
    MsprofGetHashId MsprofReportAdditionalInfo MsprofReportApi MsprofReportCompactInfo MsprofSysCycleTime \
    aclGetTensorDescDimV2 aclGetTensorDescFormat aclGetTensorDescType aclSetTensorFormat \
    aclSetTensorShape aclmdlFinalizeDump aclmdlInitDump aclmdlSetDump aclopSetAttrDataType aclopSetAttrListBool \
    aclopSetAttrListFloat aclopSetAttrListListInt aclrtBinaryGetFunction aclrtBinaryLoadFromData \
    aclrtDeviceGetBareTgid aclrtFreePhysical aclrtGetFunctionAddr aclrtMallocPhysical aclrtMapMem \
    aclrtMemExportToShareableHandle aclrtMemImportFromShareableHandle aclrtMemSetPidToShareableHandle \
    aclrtProcessReport aclrtReleaseMemAddress aclrtReserveMemAddress aclrtUnmapMem rtDevBinaryRegister \
    rtFunctionRegister rtGetC2cCtrlAddr rtKernelLaunch";
