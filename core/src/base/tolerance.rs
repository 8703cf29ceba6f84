//! Whether computed numbers agree with expected ones: the one rule of the tests, `selftest` and `--check-against-cpu`.

/// How far a number may lie from the expected one. NaN agrees only with NaN, and an infinity only with itself.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tolerance {
    /// A share of the expected element.
    pub of_element: f64,
    /// A share of the largest finite expected element, since what is left of a sum keeps its terms' errors.
    pub of_largest: f64,
    /// The least that the second part allows. Results this small pass unseen, so it needs a reason.
    pub floor: f64,
}

impl Tolerance {
    /// Only equal numbers agree.
    pub const EXACT: Self = Self::relative(0.0, 0.0);

    /// A tolerance that is as strict with small results as with large ones.
    pub const fn relative(of_element: f64, of_largest: f64) -> Self {
        Self { of_element, of_largest, floor: 0.0 }
    }

    /// The first position at which the numbers disagree, or at which only one side has a number.
    pub fn first_excess(self, got: &[f64], want: &[f64]) -> Option<usize> {
        let largest = want.iter().filter(|value| value.is_finite()).fold(0.0, |most, value| value.abs().max(most));
        let shared = (self.of_largest * largest).max(self.floor);
        let agree = |got: f64, want: f64| {
            let is_near = want.is_finite() && (got - want).abs() <= self.of_element * want.abs() + shared;
            is_near || got == want || (got.is_nan() && want.is_nan())
        };
        let unmatched = (got.len() != want.len()).then(|| got.len().min(want.len()));
        got.iter().zip(want).position(|(&got, &want)| !agree(got, want)).or(unmatched)
    }

    /// For tests.
    ///
    /// # Panics
    /// If the numbers disagree.
    #[track_caller]
    pub fn assert_agree(self, got: &[f64], want: &[f64]) {
        if let Some(at) = self.first_excess(got, want) {
            panic!("element {at} of {} is {:?}, expected {:?}", want.len(), got.get(at), want.get(at));
        }
    }
}
