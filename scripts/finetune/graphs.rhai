// A forward and a backward pass as one graph on the card, for each of a few lengths that batches are padded to.

import "data" as data;

const SHORTEST = 32;

class Passes {
    // `summed_loss` gives the sum of a batch's losses. No batch is longer than `longest`.
    fn __init__(self, weights, summed_loss, longest, device) {
        self.weights = weights;
        self.summed_loss = summed_loss;
        self.longest = longest;
        self.device = device;
        self.captured = dict();
        self.pool = None;
        self.problem = if device.type == "npu" { None } else { "graphs need a card" };
        self.count = torch.ones([], device=device);
    }

    fn capture(self, batch) {
        // Every graph adds to the same gradients, so they are made outside all graphs, and only ever zeroed.
        for weight in self.weights {
            if isinstance(weight.grad, torch.Tensor) { continue; }
            weight.grad = torch.zeros_like(weight);
        }
        let graph = torch.npu.NPUGraph();
        let inputs = dict(batch.items().map(|entry| (entry[0], entry[1].to(self.device))));
        let summed_loss = self.summed_loss;
        // The graphs share their memory, since one's loss is used before another runs.
        let loss = with torch.npu.graph(graph, pool=self.pool) {
            let share = summed_loss(inputs) / self.count;
            share.backward();
            share.detach()
        };
        self.pool = graph.pool();
        (graph, inputs, loss)
    }

    // Adds the gradients of the examples' part of a mean over `count` tokens, and gives that part, which the next pass
    // overwrites. It gives None if the pass cannot be captured, and then `problem` says why.
    fn run(self, examples, count) {
        if self.problem != None { return None; }
        let length = SHORTEST;
        while length < max(examples.map(|example| example.shape[1])) { length *= 2; }
        length = min(length, self.longest);
        let batch = data::batch(examples, "cpu", length);
        if length !in self.captured {
            try { self.captured[length] = self.capture(batch); } catch (problem) {
                self.problem = str(problem);
                return None;
            }
        }
        let (graph, inputs, loss) = self.captured[length];
        for name, tensor in batch.items() { inputs[name].copy_(tensor); }
        self.count.fill_(count);
        graph.replay();
        loss
    }
}
