//! The rows of `ops::sequence::recurrence`.

use crate::samples::argument::x;
use crate::samples::sample::samples;

samples! {
    torch.lstm_cell(x([2, 1]), [x([2, 2]), x([2, 2])], x([8, 1]), x([8, 2]), x([8]), x([8])) CancelsRoundedTerms;
    torch.gru_cell(x([2, 1]), x([2, 2]), x([6, 1]), x([6, 2]), x([6]), x([6])) CancelsRoundedTerms;
    torch.gru_cell(x([1, 2]), x([1, 1]), x([3, 2]), x([3, 1])) CancelsRoundedTerms;
    torch.rnn_tanh_cell(x([2, 3]), x([2, 2]), x([2, 3]), x([2, 2]), x([2]), x([2]));
    torch.rnn_relu_cell(x([2, 3]), x([2, 2]), x([2, 3]), x([2, 2]));
}
