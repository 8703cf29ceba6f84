//! The descriptors of one call. CANN may rewrite them, so none is reused.

use smallvec::SmallVec;

use crate::cann::sys;
use crate::cann::types::{AclBoolArray, AclIntArray, AclScalar, AclTensor, AclTensorList, DataType, Format};
use crate::error::{Error, Result};
use crate::launch::{MAX_RANK, Number, View};

enum Descriptor {
    Tensor(*mut AclTensor),
    Scalar(*mut AclScalar),
    Ints(*mut AclIntArray),
    Bools(*mut AclBoolArray),
    Tensors(*mut AclTensorList),
}

#[derive(Default)]
pub(super) struct Descriptors(SmallVec<[Descriptor; 8]>);

impl Descriptors {
    /// A 0-dim view is described as one element in one dimension, since many operators document no less.
    pub fn tensor(&mut self, view: &View) -> Result<*mut AclTensor> {
        if view.rank() > MAX_RANK {
            return Err(Error::Unsupported("CANN's operators take at most 8 dimensions"));
        }
        let (mut shape, mut strides) = ([1; MAX_RANK], [1; MAX_RANK]);
        for (dim, (size, stride)) in view.layout.dims().enumerate() {
            (shape[dim], strides[dim]) = (size as i64, stride as i64);
        }
        let (base, capacity) = view.allocation()?;
        let (rank, offset, capacity) = (view.rank().max(1) as u64, view.layout.offset as i64, capacity as i64);
        let dtype = DataType::of(view.dtype);
        // SAFETY: both arrays hold `rank` entries and are copied. The address is the allocation's own, so it is
        // aligned, the storage shape is the allocation's size, and the view lies inside it.
        let tensor = unsafe {
            sys::aclCreateTensor(
                shape.as_ptr(),
                rank,
                dtype,
                strides.as_ptr(),
                offset,
                Format::of_rank(rank),
                &capacity,
                1,
                base,
            )
        }?;
        self.0.push(Descriptor::Tensor(tensor));
        Ok(tensor)
    }

    /// An absent tensor is null.
    pub fn optional(&mut self, view: Option<&View>) -> Result<*mut AclTensor> {
        view.map_or(Ok(std::ptr::null_mut()), |view| self.tensor(view))
    }

    pub fn scalar(&mut self, number: Number) -> Result<*mut AclScalar> {
        let number = number.widest();
        let value = number.bytes().as_ptr().cast_mut().cast();
        // SAFETY: the bytes are an aligned value of that dtype, which CANN only copies.
        let scalar = unsafe { sys::aclCreateScalar(value, DataType::of(number.dtype)) }?;
        self.0.push(Descriptor::Scalar(scalar));
        Ok(scalar)
    }

    pub fn ints(&mut self, values: &[i64]) -> Result<*mut AclIntArray> {
        // SAFETY: the slice is copied.
        let array = unsafe { sys::aclCreateIntArray(values.as_ptr(), values.len() as u64) }?;
        self.0.push(Descriptor::Ints(array));
        Ok(array)
    }

    pub fn bools(&mut self, values: &[bool]) -> Result<*mut AclBoolArray> {
        // SAFETY: the slice is copied.
        let array = unsafe { sys::aclCreateBoolArray(values.as_ptr(), values.len() as u64) }?;
        self.0.push(Descriptor::Bools(array));
        Ok(array)
    }

    /// An empty list is null.
    pub fn tensors(&mut self, views: &[View]) -> Result<*mut AclTensorList> {
        if views.is_empty() {
            return Ok(std::ptr::null_mut());
        }
        let held = self.0.len();
        let tensors = views.iter().map(|view| Ok(self.tensor(view)?.cast_const())).collect::<Result<Vec<_>>>()?;
        // SAFETY: the pointers are live tensors.
        let list = unsafe { sys::aclCreateTensorList(tensors.as_ptr(), tensors.len() as u64) }?;
        // The list now owns its tensors, and destroys them.
        self.0.truncate(held);
        self.0.push(Descriptor::Tensors(list));
        Ok(list)
    }

    pub fn release(&mut self) -> Result<()> {
        let mut outcome = Ok(());
        while let Some(descriptor) = self.0.pop() {
            // SAFETY: each descriptor is ours, and leaves the list as it is destroyed.
            let destroyed = unsafe {
                match descriptor {
                    Descriptor::Tensor(tensor) => sys::aclDestroyTensor(tensor),
                    Descriptor::Scalar(scalar) => sys::aclDestroyScalar(scalar),
                    Descriptor::Ints(array) => sys::aclDestroyIntArray(array),
                    Descriptor::Bools(array) => sys::aclDestroyBoolArray(array),
                    Descriptor::Tensors(list) => sys::aclDestroyTensorList(list),
                }
            };
            if destroyed.is_err() && outcome.is_ok() {
                outcome = destroyed;
            }
        }
        outcome
    }
}

impl Drop for Descriptors {
    /// Anything is left only after a failure, which is the error to report.
    fn drop(&mut self) {
        let _ = self.release();
    }
}
