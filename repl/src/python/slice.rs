//! Indices, slices and ranges of sequences.

use super::Result;

/// Evenly spaced integers: Python's `range`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    pub start: i64,
    pub stop: i64,
    /// Never zero.
    pub step: i64,
}

impl Span {
    pub fn new(start: i64, stop: i64, step: i64) -> Result<Self> {
        if step == 0 { Err("the step cannot be zero".into()) } else { Ok(Self { start, stop, step }) }
    }

    /// The positions that `[start:stop:step]` picks from `length` elements.
    pub fn of_slice(start: Option<i64>, stop: Option<i64>, step: i64, length: usize) -> Result<Self> {
        let length = length as i64;
        let (first, end) = if step > 0 { (0, length) } else { (length - 1, -1) };
        let clamp = |bound: i64| if bound < 0 { bound + length } else { bound }.clamp(first.min(end), first.max(end));
        Self::new(start.map_or(first, clamp), stop.map_or(end, clamp), step)
    }

    /// How many values there are, which with 32-bit addresses may be more than any list has.
    pub fn count(self) -> i64 {
        let (distance, step) = (i128::from(self.stop) - i128::from(self.start), i128::from(self.step));
        ((distance + step - step.signum()) / step).clamp(0, i64::MAX.into()) as i64
    }

    /// The count, or the most that a list can have.
    pub fn len(self) -> usize {
        self.count().min(isize::MAX as i64) as usize
    }

    /// The value at a position below `count`.
    fn at(self, position: i64) -> i64 {
        self.start.wrapping_add(self.step.wrapping_mul(position))
    }

    /// The value at an index; a negative one counts from the end.
    pub fn get(self, index: i64) -> Result<i64> {
        Ok(self.at(position_among(index, self.count())?))
    }

    pub fn contains(self, value: i64) -> bool {
        let (offset, step) = (i128::from(value) - i128::from(self.start), i128::from(self.step));
        offset % step == 0 && (0..i128::from(self.count())).contains(&(offset / step))
    }

    pub fn values(self) -> impl Iterator<Item = i64> + Send {
        (0..self.count()).map(move |position| self.at(position))
    }
}

/// The position that `index` names among `length` elements; a negative one counts from the end.
pub(crate) fn position(index: i64, length: usize) -> Result<usize> {
    Ok(position_among(index, length as i64)? as usize)
}

fn position_among(index: i64, length: i64) -> Result<i64> {
    let position = Some(if index < 0 { index + length } else { index }).filter(|at| (0..length).contains(at));
    position.ok_or_else(|| format!("index {index} is out of range for a length of {length}"))
}
