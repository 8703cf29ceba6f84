//! The rows of `ops::indexing::subscript`.

use crate::samples::argument::{ELLIPSIS, NONE, below, distinct, every, list, mask, x};
use crate::samples::sample::samples;

samples! {
    Tensor.__getitem__(x([3, 4]), [1]);
    Tensor.__getitem__(x([3, 4]), list![1.., every(2)]);
    Tensor.__getitem__(x([2, 3, 4]), list![ELLIPSIS, NONE, 1..3]);
    Tensor.__getitem__(x([3, 4]), [below(3, [2, 3])]);
    Tensor.__getitem__(x([3, 4]), list![.., [3, -1, 0]]);
    Tensor.__getitem__(x([2, 3, 4]), list![below(2, [3]), .., below(4, [2, 1])]);
    Tensor.__getitem__(x([3, 4]), [mask([3, 4])]) ReadsValues;
    Tensor.__getitem__(x([3, 4]), list![.., mask([4])]) ReadsValues;
    Tensor.__setitem__(x([3, 4]), [1], 2);
    Tensor.__setitem__(x([3, 4]), list![1.., every(2)], x([2]));
    Tensor.__setitem__(x([3, 4]), list![.., distinct(4, [2])], x([3, 2]));
    Tensor.__setitem__(x([3, 4]), [mask([3, 4])], 0);
    Tensor.__setitem__(x([3, 4]), [mask([3])], x([4]));
    Tensor.index_put(x([3, 4]), [distinct(3, [2])], x([2, 4]));
    Tensor.index_put(x([3, 4]), [below(3, [8]), below(2, [8])], x([8]); accumulate = true);
}
