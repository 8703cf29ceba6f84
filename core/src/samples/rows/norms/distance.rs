//! The rows of `ops::norms::distance`.

use crate::samples::argument::x;
use crate::samples::sample::samples;

samples! {
    F.normalize(x([2, 3]));
    F.normalize(x([2, 3]), 1.5, 0);
    F.cosine_similarity(x([2, 3]), x([1, 3]));
    F.pairwise_distance(x([2, 3]), x([3]));
    torch.cdist(x([2, 2, 3]), x([4, 3]));
    torch.cdist(x([2, 3]), x([4, 3]), 1.5);
    torch.cdist(x([2, 3]), x([2, 3]); compute_mode = "use_mm_for_euclid_dist");
}
