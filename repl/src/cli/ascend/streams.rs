//! Streams and events in `torch.npu`.

use std::cell::RefCell;
use std::fmt;
use std::sync::Arc;

use mindtorch::internal::{ensure, family};
use mindtorch::{Device, Object, ObjectType, Result, Tensor, Value};
use mindtorch_ascend as npu;

use super::rows::card;

thread_local! {
    /// One for each `with torch.npu.stream` block that is open.
    static BLOCKS: RefCell<Vec<Option<npu::StreamGuard>>> = const { RefCell::new(Vec::new()) };
}

pub(super) struct Stream(pub npu::Stream);

impl ObjectType for Stream {
    fn type_name(&self) -> &'static str {
        "Stream"
    }

    fn repr(&self, _: &Object, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.0)
    }
}

struct StreamContext(Option<npu::Stream>);

impl ObjectType for StreamContext {
    fn type_name(&self) -> &'static str {
        "StreamContext"
    }
}

struct Event(npu::Event);

impl ObjectType for Event {
    fn type_name(&self) -> &'static str {
        "Event"
    }
}

fn enter(stream: Option<&npu::Stream>) {
    let guard = stream.map(npu::stream);
    BLOCKS.with_borrow_mut(|blocks| blocks.push(guard));
}

fn exit() {
    drop(BLOCKS.with_borrow_mut(Vec::pop));
}

fn or_current(stream: Option<Arc<Stream>>) -> Result<npu::Stream> {
    stream.map_or_else(|| npu::current_stream(None), |stream| Ok(stream.0.clone()))
}

family! {
    /// A queue of work on a card, which runs beside the others. CANN has no priorities, so `priority` must be 0.
    /// >>> torch.npu.Stream()
    ["torch.npu"] fn Stream(device: Option<Device> = None, priority: i64 = 0) => {
        ensure!(priority == 0, Unsupported, "CANN's streams have no priorities, so `priority` must be 0");
        Object::new(Stream(npu::Stream::new(card(device)?)?))
    };
    /// The stream on which this thread's ops are queued.
    /// >>> torch.npu.current_stream()
    ["torch.npu"] fn current_stream(device: Option<Device> = None)
        => Object::new(Stream(npu::current_stream(card(device)?)?));
    /// The stream that is current until another is chosen.
    /// >>> torch.npu.default_stream()
    ["torch.npu"] fn default_stream(device: Option<Device> = None)
        => Object::new(Stream(npu::default_stream(card(device)?)?));
    /// Queues this thread's ops on a stream from now on. `None` changes nothing.
    /// >>> torch.npu.set_stream(torch.npu.default_stream())
    ["torch.npu"] fn set_stream(stream: Option<Arc<Stream>>)
        => stream.iter().for_each(|stream| npu::set_stream(&stream.0));
    /// Queues the ops of a `with` block on a stream. `None` changes nothing.
    /// >>> with torch.npu.stream(torch.npu.Stream()) { torch.npu.current_stream() }
    ["torch.npu"] fn stream(stream: Option<Arc<Stream>>)
        => Object::new(StreamContext(stream.map(|stream| stream.0.clone())));
    /// Starts the stream's block.
    /// >>> with torch.npu.stream(torch.npu.Stream()) { 1 }
    [StreamContext] fn __enter__(context: Arc<StreamContext>) => enter(context.0.as_ref());
    /// Ends the stream's block.
    /// >>> with torch.npu.stream(torch.npu.Stream()) { 1 }
    [StreamContext] fn __exit__(_context: Arc<StreamContext>) => exit();
    /// Starts a block whose ops are queued on this stream.
    /// >>> with torch.npu.Stream() { 1 }
    [Stream] fn __enter__(stream: Arc<Stream>) => {
        enter(Some(&stream.0));
        Object::from(stream)
    };
    /// Ends that block.
    /// >>> with torch.npu.Stream() { 1 }
    [Stream] fn __exit__(_stream: Arc<Stream>) => exit();
    /// Whether both are the same stream.
    /// >>> torch.npu.current_stream() == torch.npu.default_stream()
    [Stream] fn __eq__(stream: Arc<Stream>, other: Value)
        => matches!(&other, Value::Object(other) if other.downcast_ref::<Stream>().is_some_and(|it| it.0 == stream.0));
    /// Its card.
    /// >>> torch.npu.Stream().device
    [Stream] get device(stream: Arc<Stream>) => stream.0.device();
    /// A number that no other stream of its card has. The default stream's is 0.
    /// >>> torch.npu.default_stream().stream_id
    [Stream] get stream_id(stream: Arc<Stream>) => stream.0.stream_id();
    /// Makes its later work wait for what another stream has been given so far. The host does not wait.
    /// >>> torch.npu.Stream().wait_stream(torch.npu.current_stream())
    [Stream] fn wait_stream(waiter: Arc<Stream>, stream: Arc<Stream>) => waiter.0.wait_stream(&stream.0);
    /// Makes its later work wait for an event. The host does not wait.
    /// >>> torch.npu.Stream().wait_event(torch.npu.current_stream().record_event())
    [Stream] fn wait_event(stream: Arc<Stream>, event: Arc<Event>) => stream.0.wait_event(&event.0);
    /// Records an event, or a new one, behind the work queued so far, and gives it.
    /// >>> torch.npu.Stream().record_event()
    [Stream] fn record_event(stream: Arc<Stream>, event: Option<Arc<Event>> = None) => {
        let event = event.unwrap_or_else(|| Arc::new(Event(npu::Event::new(false))));
        event.0.record_on(&stream.0).map(|()| Object::from(event))
    };
    /// Whether all of its work has finished.
    /// >>> torch.npu.Stream().query()
    [Stream] fn query(stream: Arc<Stream>) => stream.0.query();
    /// Waits for its work, and reports any fault in it.
    /// >>> torch.npu.Stream().synchronize()
    [Stream] fn synchronize(stream: Arc<Stream>) => stream.0.synchronize();
    /// Keeps this tensor's memory from being reused while a stream may need it. Every op does so for its operands.
    /// >>> torch.ones(2, device="npu").record_stream(torch.npu.Stream())
    [Tensor] fn record_stream(input: Tensor, stream: Arc<Stream>) => npu::record_stream(&input, &stream.0);

    /// A point in a card's stream that can be waited for and timed.
    /// >>> torch.npu.Event(enable_timing=True)
    ["torch.npu"] fn Event(enable_timing: bool = false) => Object::new(Event(npu::Event::new(enable_timing)));
    /// Marks the end of the work queued so far on a stream, or on the current one.
    /// >>> torch.npu.Event().record()
    [Event] fn record(event: Arc<Event>, stream: Option<Arc<Stream>> = None)
        => stream.map_or_else(|| event.0.record(), |stream| event.0.record_on(&stream.0));
    /// Makes the later work of a stream, or of the current one, wait for the marked work.
    /// >>> torch.npu.Stream().record_event().wait()
    [Event] fn wait(event: Arc<Event>, stream: Option<Arc<Stream>> = None) => or_current(stream)?.wait_event(&event.0);
    /// Whether the marked work has finished.
    /// >>> torch.npu.Event().query()
    [Event] fn query(event: Arc<Event>) => event.0.query();
    /// Waits for the marked work.
    /// >>> torch.npu.Event().synchronize()
    [Event] fn synchronize(event: Arc<Event>) => event.0.synchronize();
    /// The milliseconds between two recorded events, after waiting for both.
    /// >>> let mark = torch.npu.Event(enable_timing=True); mark.record(); mark.elapsed_time(mark)
    [Event] fn elapsed_time(event: Arc<Event>, end_event: Arc<Event>) => event.0.elapsed_time(&end_event.0);
}
