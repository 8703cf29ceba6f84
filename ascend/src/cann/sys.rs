//! The runtime, descriptor, single-op and HCCL functions. ACLNN's operators are in `aclnn::operators`.

#![allow(non_snake_case, unused_imports, clippy::too_many_arguments, clippy::unused_unit)]

use std::ffi::c_void;

use super::function::{Binding, Function, Outcome, functions};
use super::loader::Group;
use super::types::*;
use crate::error::Result;

/// The runtime's functions that a card can do without.
pub(crate) const OPTIONAL: [&str; 7] = [
    "aclGetDeviceCapability",
    "aclrtSetOpExecuteTimeOut",
    "aclrtSetStreamFailureMode",
    "aclmdlRICaptureBegin",
    "aclmdlRICaptureEnd",
    "aclmdlRIExecuteAsync",
    "aclmdlRIDestroy",
];

functions! {
    Runtime {
        fn aclInit(config: *const Char) -> Status;
        fn aclFinalize() -> Status;
        fn aclGetRecentErrMsg() -> *const Char;
        fn aclrtGetSocName() -> *const Char;
        fn aclrtGetDeviceCount(count: *mut u32) -> Status;
        fn aclrtSetDevice(device: i32) -> Status;
        fn aclrtResetDevice(device: i32) -> Status;
        fn aclGetDeviceCapability(device: u32, what: DeviceInfo, value: *mut i64) -> Status;
        fn aclrtSetOpExecuteTimeOut(seconds: u32) -> Status;
        fn aclrtGetCurrentContext(context: *mut Context) -> Status;
        fn aclrtSetCurrentContext(context: Context) -> Status;
        fn aclrtCreateStreamWithConfig(stream: *mut Stream, priority: u32, flags: u32) -> Status;
        fn aclrtSetStreamFailureMode(stream: Stream, mode: u64) -> Status;
        fn aclrtDestroyStream(stream: Stream) -> Status;
        fn aclrtSynchronizeStream(stream: Stream) -> Status;
        fn aclrtStreamQuery(stream: Stream, status: *mut StreamStatus) -> Status;
        fn aclrtStreamWaitEvent(stream: Stream, event: RawEvent) -> Status;
        fn aclmdlRICaptureBegin(stream: Stream, mode: CaptureMode) -> Status;
        fn aclmdlRICaptureEnd(stream: Stream, model: *mut RawModel) -> Status;
        fn aclmdlRIExecuteAsync(model: RawModel, stream: Stream) -> Status;
        fn aclmdlRIDestroy(model: RawModel) -> Status;
        fn aclrtCreateEventExWithFlag(event: *mut RawEvent, flags: u32) -> Status;
        fn aclrtDestroyEvent(event: RawEvent) -> Status;
        fn aclrtRecordEvent(event: RawEvent, stream: Stream) -> Status;
        fn aclrtQueryEventStatus(event: RawEvent, status: *mut EventStatus) -> Status;
        fn aclrtSynchronizeEvent(event: RawEvent) -> Status;
        fn aclrtEventElapsedTime(milliseconds: *mut f32, start: RawEvent, end: RawEvent) -> Status;
        fn aclrtMallocAlign32(address: *mut *mut c_void, size: usize, policy: MallocPolicy) -> Status;
        fn aclrtFree(address: *mut c_void) -> Status;
        fn aclrtMallocHost(address: *mut *mut c_void, size: usize) -> Status;
        fn aclrtFreeHost(address: *mut c_void) -> Status;
        fn aclrtGetMemInfo(kind: MemoryKind, free: *mut usize, total: *mut usize) -> Status;
        fn aclrtMemset(to: *mut c_void, capacity: usize, value: i32, size: usize) -> Status;
        fn aclrtMemcpy(to: *mut c_void, capacity: usize, from: *const c_void, size: usize, kind: CopyKind) -> Status;
        fn aclrtMemcpyAsync(
            to: *mut c_void, capacity: usize, from: *const c_void, size: usize, kind: CopyKind, stream: Stream,
        ) -> Status;
    }

    Operators {
        fn aclCreateTensor(
            shape: *const i64, rank: u64, dtype: DataType, strides: *const i64, offset: i64, format: Format,
            storage_shape: *const i64, storage_rank: u64, data: *mut c_void,
        ) -> *mut AclTensor;
        fn aclDestroyTensor(tensor: *const AclTensor) -> Status;
        fn aclCreateScalar(value: *mut c_void, dtype: DataType) -> *mut AclScalar;
        fn aclDestroyScalar(scalar: *const AclScalar) -> Status;
        fn aclCreateIntArray(values: *const i64, count: u64) -> *mut AclIntArray;
        fn aclDestroyIntArray(array: *const AclIntArray) -> Status;
        fn aclCreateBoolArray(values: *const bool, count: u64) -> *mut AclBoolArray;
        fn aclDestroyBoolArray(array: *const AclBoolArray) -> Status;
        fn aclCreateTensorList(tensors: *const *const AclTensor, count: u64) -> *mut AclTensorList;
        fn aclDestroyTensorList(list: *const AclTensorList) -> Status;
        fn aclSetAclOpExecutorRepeatable(executor: *mut Executor) -> Status;
        fn aclDestroyAclOpExecutor(executor: *mut Executor) -> Status;
    }

    SingleOp {
        fn aclCreateDataBuffer(data: *mut c_void, size: usize) -> *mut DataBuffer;
        fn aclDestroyDataBuffer(buffer: *const DataBuffer) -> Status;
        fn aclCreateTensorDesc(dtype: DataType, rank: i32, shape: *const i64, format: Format) -> *mut TensorDesc;
        fn aclDestroyTensorDesc(description: *const TensorDesc) -> ();
        fn aclSetTensorConst(description: *mut TensorDesc, value: *mut c_void, size: usize) -> Status;
        fn aclopSetModelDir(folder: *const Char) -> Status;
        fn aclopLoad(model: *const c_void, size: usize) -> Status;
        fn aclopCreateAttr() -> *mut OpAttributes;
        fn aclopDestroyAttr(attributes: *const OpAttributes) -> ();
        fn aclopSetAttrBool(attributes: *mut OpAttributes, name: *const Char, value: u8) -> Status;
        fn aclopExecuteV2(
            op: *const Char,
            input_count: i32, input_descriptions: *mut *mut TensorDesc, inputs: *mut *mut DataBuffer,
            output_count: i32, output_descriptions: *mut *mut TensorDesc, outputs: *mut *mut DataBuffer,
            attributes: *mut OpAttributes, stream: Stream,
        ) -> Status;
    }

    Collectives {
        fn HcclGetRootInfo(root: *mut RootInfo) -> HcclResult;
        fn HcclCommInitRootInfo(ranks: u32, root: *const RootInfo, rank: u32, comm: *mut Comm) -> HcclResult;
        fn HcclCommDestroy(comm: Comm) -> HcclResult;
        fn HcclAllReduce(
            from: *mut c_void, to: *mut c_void, count: u64, dtype: HcclDataType, op: HcclReduceOp, comm: Comm, stream: Stream,
        ) -> HcclResult;
        fn HcclBroadcast(buffer: *mut c_void, count: u64, dtype: HcclDataType, root: u32, comm: Comm, stream: Stream) -> HcclResult;
        fn HcclReduce(
            from: *mut c_void, to: *mut c_void, count: u64, dtype: HcclDataType, op: HcclReduceOp, root: u32,
            comm: Comm, stream: Stream,
        ) -> HcclResult;
        fn HcclReduceScatter(
            from: *mut c_void, to: *mut c_void, count: u64, dtype: HcclDataType, op: HcclReduceOp,
            comm: Comm, stream: Stream,
        ) -> HcclResult;
        fn HcclAlltoAllV(
            from: *const c_void, sent: *const c_void, sent_at: *const c_void, sent_dtype: HcclDataType,
            to: *const c_void, received: *const c_void, received_at: *const c_void, received_dtype: HcclDataType,
            comm: Comm, stream: Stream,
        ) -> HcclResult;
        fn HcclSend(
            from: *mut c_void, count: u64, dtype: HcclDataType, peer: u32, comm: Comm, stream: Stream,
        ) -> HcclResult;
        fn HcclRecv(
            to: *mut c_void, count: u64, dtype: HcclDataType, peer: u32, comm: Comm, stream: Stream,
        ) -> HcclResult;
        fn HcclAllGather(
            from: *mut c_void, to: *mut c_void, count: u64, dtype: HcclDataType, comm: Comm, stream: Stream,
        ) -> HcclResult;
    }

    Compiler {
        fn aclSetCompileopt(option: CompileOption, value: *const Char) -> Status;
        fn aclopCompileAndExecute(
            op: *const Char,
            input_count: i32, input_descriptions: *const *const TensorDesc, inputs: *const *const DataBuffer,
            output_count: i32, output_descriptions: *const *const TensorDesc, outputs: *const *mut DataBuffer,
            attributes: *const OpAttributes, engine: EngineType, kind: CompileType, path: *const Char, stream: Stream,
        ) -> Status;
    }
}
