//! Graphs in `torch.npu`.

use std::sync::Arc;

use mindtorch::internal::family;
use mindtorch::{Object, ObjectType};
use mindtorch_ascend as npu;

use super::streams::Stream;

struct Graph(npu::NPUGraph);

impl ObjectType for Graph {
    fn type_name(&self) -> &'static str {
        "NPUGraph"
    }
}

struct Pool(npu::GraphPool);

impl ObjectType for Pool {
    fn type_name(&self) -> &'static str {
        "GraphPool"
    }
}

struct GraphContext {
    graph: Arc<Graph>,
    pool: Option<npu::GraphPool>,
    stream: Option<Arc<Stream>>,
}

impl ObjectType for GraphContext {
    fn type_name(&self) -> &'static str {
        "GraphContext"
    }
}

family! {
    /// Work on a card that is captured once, with `torch.npu.graph`, and then queued again with one call.
    /// >>> torch.npu.NPUGraph()
    ["torch.npu"] fn NPUGraph() => Object::new(Graph(npu::NPUGraph::new()));
    /// Captures the work of a `with` block, none of which runs until the graph is replayed.
    /// >>> let g = torch.npu.NPUGraph(); let x = torch.zeros(2, device="npu");
    /// >>> with torch.npu.graph(g) { x.add_(1); }
    /// >>> g.replay(); g.replay(); x
    ["torch.npu"] fn graph(npu_graph: Arc<Graph>, pool: Option<Arc<Pool>> = None, stream: Option<Arc<Stream>> = None)
        => Object::new(GraphContext { graph: npu_graph, pool: pool.map(|pool| pool.0), stream });
    /// Starts the capture.
    /// >>> with torch.npu.graph(torch.npu.NPUGraph()) { 1 }
    [GraphContext] fn __enter__(block: Arc<GraphContext>)
        => block.graph.0.capture_begin_on(block.stream.as_ref().map(|stream| &stream.0), block.pool);
    /// Ends the capture.
    /// >>> with torch.npu.graph(torch.npu.NPUGraph()) { 1 }
    [GraphContext] fn __exit__(block: Arc<GraphContext>) => block.graph.0.capture_end();
    /// Abandons the capture, in place of `__exit__`, after an error in its block.
    /// >>> try { with torch.npu.graph(torch.npu.NPUGraph()) { throw "stop"; } } catch { }
    [GraphContext] fn __abort__(block: Arc<GraphContext>) => block.graph.0.reset();
    /// Memory for several graphs to share. They overwrite each other's results.
    /// >>> torch.npu.graph_pool_handle()
    ["torch.npu"] fn graph_pool_handle() => Object::new(Pool(npu::graph_pool_handle()));
    /// Whether this thread is capturing a graph.
    /// >>> torch.npu.is_current_stream_capturing()
    ["torch.npu"] fn is_current_stream_capturing() => npu::is_current_stream_capturing();
    /// Starts to capture the current stream, which must not be the default one.
    /// >>> let g = torch.npu.NPUGraph(); with torch.npu.Stream() { g.capture_begin(); g.capture_end(); }
    [NPUGraph] fn capture_begin(graph: Arc<Graph>, pool: Option<Arc<Pool>> = None)
        => graph.0.capture_begin(pool.map(|pool| pool.0));
    /// Ends the capture.
    /// >>> let g = torch.npu.NPUGraph(); with torch.npu.Stream() { g.capture_begin(); g.capture_end(); }
    [NPUGraph] fn capture_end(graph: Arc<Graph>) => graph.0.capture_end();
    /// Queues the captured work on the current stream.
    /// >>> let g = torch.npu.NPUGraph(); with torch.npu.graph(g) { torch.ones(2, device="npu"); } g.replay()
    [NPUGraph] fn replay(graph: Arc<Graph>) => graph.0.replay();
    /// Waits for its replays, and forgets the work.
    /// >>> torch.npu.NPUGraph().reset()
    [NPUGraph] fn reset(graph: Arc<Graph>) => graph.0.reset();
    /// The memory that it allocates from, for another graph to share.
    /// >>> let g = torch.npu.NPUGraph(); with torch.npu.graph(g) { } g.pool()
    [NPUGraph] fn pool(graph: Arc<Graph>) => Object::new(Pool(graph.0.pool()?));
}
