//! Tensors, scalars, arrays and lists. As in CANN, creating one checks almost nothing.

use std::sync::{Arc, OnceLock};

use super::call::Executor;
use crate::base::abi::*;
use crate::base::number::{DType, Num};
use crate::base::status::{Failure, Result, code, require};
use crate::card::entry::exports;
use crate::card::objects::Object;

pub struct TensorDescriptor {
    pub shape: Vec<i64>,
    pub strides: Option<Vec<i64>>,
    pub offset: i64,
    pub storage: Vec<i64>,
    pub dtype: i32,
    pub format: i32,
    pub data: usize,
    /// A first phase has accepted it, and may have rewritten it.
    pub used: bool,
    /// For an output whose shape depends on the data.
    pub found: Option<FoundShape>,
}

/// A shape that a kernel sets when it runs.
pub type FoundShape = Arc<OnceLock<Vec<usize>>>;

#[derive(Clone, Copy)]
pub struct Scalar {
    pub dtype: DType,
    pub value: Num,
}

pub struct Array<T>(pub Vec<T>);
pub struct TensorList(pub Vec<usize>);
pub struct ScalarList(pub Vec<usize>);

impl Object for TensorDescriptor {
    const KIND: &'static str = "tensor";
}
impl Object for Scalar {
    const KIND: &'static str = "scalar";
}
impl<T: Send + 'static> Object for Array<T> {
    const KIND: &'static str = "array";
}
impl Object for TensorList {
    const KIND: &'static str = "list";
}

impl Object for ScalarList {
    const KIND: &'static str = "list";
}

pub fn dtype(value: i32) -> Result<DType> {
    DType::from_acl(value).ok_or_else(|| Failure::invalid(format!("aclDataType {value} is not simulated")))
}

exports! { OpBase, sim;
    fn aclnnInit(_config: Text) -> aclnnStatus {
        Ok(())
    }
    fn aclnnFinalize() -> aclnnStatus {
        Ok(())
    }
    fn aclCreateTensor(
        shape: Ptr<i64>, rank: u64, dtype: aclDataType, strides: Ptr<i64>, offset: i64, format: aclFormat,
        storage: Ptr<i64>, storage_rank: u64, data: Address
    ) -> Handle<aclTensor> {
        Ok(sim.objects.add(TensorDescriptor {
            shape: shape.read(rank as usize)?,
            strides: strides.read(rank as usize).ok(),
            offset,
            storage: storage.read(storage_rank as usize)?,
            dtype: dtype.0,
            format: format.0,
            data: data.0,
            used: false,
            found: None,
        }))
    }
    fn aclDestroyTensor(tensor: Handle<aclTensor>) -> aclnnStatus {
        sim.objects.destroy::<TensorDescriptor>(tensor.0)
    }
    fn aclGetViewShape(tensor: Handle<aclTensor>, sizes: Ptr<Ptr<i64>>, rank: Ptr<u64>) -> aclnnStatus {
        let given = sim.objects.get::<TensorDescriptor>(tensor.0)?;
        let mut shape = given.shape.clone();
        if let Some(found) = &given.found {
            let unknown = || Failure::misuse(code::INVALID_ARGUMENT, "the kernel that decides the shape has not run");
            shape = found.get().ok_or_else(unknown)?.iter().map(|&size| size as i64).collect();
        }
        rank.write(shape.len() as u64)?;
        sizes.give(&shape)
    }
    fn aclCreateScalar(value: Bytes, of_type: aclDataType) -> Handle<aclScalar> {
        let dtype = dtype(of_type.0)?;
        Ok(sim.objects.add(Scalar { dtype, value: dtype.load(&value.read(dtype.size())?) }))
    }
    fn aclDestroyScalar(scalar: Handle<aclScalar>) -> aclnnStatus {
        sim.objects.destroy::<Scalar>(scalar.0)
    }
    fn aclCreateIntArray(values: Ptr<i64>, count: u64) -> Handle<aclIntArray> {
        Ok(sim.objects.add(Array(values.read(count as usize)?)))
    }
    fn aclDestroyIntArray(array: Handle<aclIntArray>) -> aclnnStatus {
        sim.objects.destroy::<Array<i64>>(array.0)
    }
    fn aclCreateFloatArray(values: Ptr<f32>, count: u64) -> Handle<aclFloatArray> {
        Ok(sim.objects.add(Array(values.read(count as usize)?)))
    }
    fn aclDestroyFloatArray(array: Handle<aclFloatArray>) -> aclnnStatus {
        sim.objects.destroy::<Array<f32>>(array.0)
    }
    fn aclCreateBoolArray(values: Ptr<bool>, count: u64) -> Handle<aclBoolArray> {
        Ok(sim.objects.add(Array(values.read(count as usize)?)))
    }
    fn aclDestroyBoolArray(array: Handle<aclBoolArray>) -> aclnnStatus {
        sim.objects.destroy::<Array<bool>>(array.0)
    }
    fn aclCreateTensorList(tensors: Ptr<Handle<aclTensor>>, count: u64) -> Handle<aclTensorList> {
        Ok(sim.objects.add(TensorList(tensors.read(count as usize)?.iter().map(|tensor| tensor.0).collect())))
    }
    fn aclDestroyTensorList(list: Handle<aclTensorList>) -> aclnnStatus {
        if list.0 == 0 {
            return Ok(());
        }
        // A list owns its tensors.
        let tensors = sim.objects.remove::<TensorList>(list.0)?.0;
        tensors.into_iter().try_for_each(|tensor| sim.objects.destroy::<TensorDescriptor>(tensor))
    }
    fn aclCreateScalarList(scalars: Ptr<Handle<aclScalar>>, count: u64) -> Handle<aclScalarList> {
        Ok(sim.objects.add(ScalarList(scalars.read(count as usize)?.iter().map(|scalar| scalar.0).collect())))
    }
    fn aclDestroyScalarList(list: Handle<aclScalarList>) -> aclnnStatus {
        if list.0 == 0 {
            return Ok(());
        }
        let scalars = sim.objects.remove::<ScalarList>(list.0)?.0;
        scalars.into_iter().try_for_each(|scalar| sim.objects.destroy::<Scalar>(scalar))
    }
    fn aclSetAclOpExecutorRepeatable(executor: Handle<aclOpExecutor>) -> aclnnStatus {
        // OB api/acl_op_api.cpp refuses an executor from its cache, where any operator that has run may be.
        let executor = sim.objects.get::<Executor>(executor.0)?;
        require!(!sim.calls.contains_key(executor.operator), INNER, "the executor is a cached one");
        executor.repeatable = true;
        Ok(())
    }
    fn aclDestroyAclOpExecutor(executor: Handle<aclOpExecutor>) -> aclnnStatus {
        require!(executor.0 != 0, NULL_ARGUMENT, "the executor is null");
        sim.objects.destroy::<Executor>(executor.0)
    }
}
