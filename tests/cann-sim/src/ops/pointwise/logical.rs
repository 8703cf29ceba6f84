//! Logic on elements as truth values.

use super::compare::{Relation, UNEQUAL, compare};
use super::elementwise::test;
use crate::ops::prelude::*;

const BOTH: Relation = |[x, y]| x.is_true() && y.is_true();
const EITHER: Relation = |[x, y]| x.is_true() || y.is_true();

operators! {
    // MATH math/logical_and, math/logical_or, math/not_equal and math/logical_not
    Math LogicalAnd(x: In, other: In, out: Out) = compare(x, other, out, BOTH);
    Math LogicalOr(x: In, other: In, out: Out) = compare(x, other, out, EITHER);
    Math LogicalXor(x: In, other: In, out: Out) = test([x.into(), other.into()], Bool, out, UNEQUAL);
    Math LogicalNot(x: In, out: Out) = test([x.into()], Bool, out, |[x]| !x.is_true());
    Math InplaceLogicalAnd(x: Out, other: In) = compare(x, other, x, BOTH);
    Math InplaceLogicalOr(x: Out, other: In) = compare(x, other, x, EITHER);
    Math InplaceLogicalNot(x: Out) = test([x.into()], Bool, x, |[x]| !x.is_true());
}
