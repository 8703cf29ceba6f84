//! A slice whose parts are written by different tasks.

use std::marker::PhantomData;

/// It checks that each part lies within the slice. That the tasks' parts lie apart is for its user to show.
pub(crate) struct SharedPtr<'a, T> {
    start: *mut T,
    len: usize,
    borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: sharing an address is harmless; code that writes through it shows that the tasks' parts are apart.
unsafe impl<T: Send> Sync for SharedPtr<'_, T> {}

impl<'a, T> SharedPtr<'a, T> {
    pub(crate) fn new(data: &'a mut [T]) -> Self {
        Self { start: data.as_mut_ptr(), len: data.len(), borrow: PhantomData }
    }

    /// The address of `len` elements from `first` on.
    #[inline(always)]
    pub(crate) fn span(&self, first: usize, len: usize) -> *mut T {
        assert!(first <= self.len && len <= self.len - first, "a task's part lies outside its output");
        self.start.wrapping_add(first)
    }

    /// The address of `rows` runs of `columns` elements, `stride` apart, from `first` on.
    #[inline(always)]
    pub(crate) fn matrix(&self, first: usize, (rows, columns): (usize, usize), stride: usize) -> *mut T {
        self.span(first, rows.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(columns)))
    }

    /// # Safety
    /// Nothing else may access these `len` elements while the result lives.
    #[inline(always)]
    pub(crate) unsafe fn part(&self, first: usize, len: usize) -> &'a mut [T] {
        // SAFETY: `span` checks the bounds, and the caller promises the rest.
        unsafe { std::slice::from_raw_parts_mut(self.span(first, len), len) }
    }
}

#[cfg(test)]
mod tests {
    use std::panic::catch_unwind;

    use super::SharedPtr;

    #[test]
    fn parts_outside_the_slice_are_refused() {
        let fits =
            |first, size, stride| catch_unwind(|| SharedPtr::new(&mut [0; 10]).matrix(first, size, stride)).is_ok();
        assert!(fits(0, (1, 10), 0) && fits(2, (2, 3), 5) && fits(10, (0, 3), 5));
        assert!(!fits(1, (1, 10), 0) && !fits(3, (2, 3), 5) && !fits(11, (0, 0), 1) && !fits(1, (3, 1), usize::MAX));
    }
}
