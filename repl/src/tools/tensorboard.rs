//! `SummaryWriter` in scripts.

use std::sync::Arc;

use mindtorch::internal::{FromValue, Rest, bail, ensure, error, family};
use mindtorch::tensorboard::{Bins, HistogramOptions, Moment, SummaryWriter, WriterOptions};
use mindtorch::{Dict, Object, Result, Tensor, Value};

use crate::python::calendar::Time;

/// A number, or a tensor of one element, whether or not it requires grad.
struct Number(f64);

impl FromValue for Number {
    fn expected() -> String {
        "a number or a Tensor of one element".into()
    }

    fn from_value(value: &Value) -> Result<Option<Self>> {
        let value = if let Value::Tensor(tensor) = value { &tensor.detach().into() } else { value };
        Ok(f64::from_value(value)?.map(Self))
    }
}

fn moment(step: Option<Number>, walltime: Option<f64>) -> Moment {
    Moment::from(step.map_or(0, |step| step.0 as i64)).walltime(walltime)
}

fn default_folder(comment: &str) -> String {
    let host = std::fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_else(|_| "localhost".into());
    let time = Time::local(None).and_then(|now| now.format("%b%d_%H-%M-%S")).unwrap_or_default();
    format!("runs/{time}_{}{comment}", host.trim())
}

fn bins_of(bins: &Value) -> Result<Bins> {
    Ok(match bins {
        Value::Str(name) if name == "tensorflow" => Bins::Exponential,
        Value::Tensor(edges) if edges.dim() == 1 => Bins::Edges(edges.to_vec()?),
        _ => match usize::from_value(bins)?.map(Bins::Count).or(Vec::from_value(bins)?.map(Bins::Edges)) {
            Some(bins) => bins,
            None => bail!(Argument, "`bins` is \"tensorflow\", a count or a list of edges, not {bins}"),
        },
    })
}

fn add_scalars(writer: &SummaryWriter, main_tag: &str, values: &Dict, when: Moment) -> Result<()> {
    let entry = |(name, value): (mindtorch::Key, Value)| match (Value::from(name), Number::from_value(&value)?) {
        (Value::Str(name), Some(Number(value))) => Ok((name, value)),
        (name, _) => Err(error!(Argument, "each curve has a string and a number, unlike the entry {name}")),
    };
    let entries = values.items().into_iter().map(entry).collect::<Result<Vec<_>>>()?;
    writer.add_scalars(main_tag, &entries.iter().map(|(name, value)| (&**name, *value)).collect::<Vec<_>>(), when)
}

family! {
    /// Writes logs for TensorBoard into a folder: by default one in `runs`, named by the time, the host and `comment`.
    /// Each entry is written at once, whatever `max_queue` and `flush_secs` allow.
    /// >>> SummaryWriter("runs/first").add_scalar("loss", 0.5, 1)
    ["torch.utils.tensorboard", builtins] fn SummaryWriter(
        log_dir: Option<String> = None, comment: String = "", purge_step: Option<i64> = None, max_queue: usize = 10,
        flush_secs: f64 = 120, filename_suffix: String = "",
    ) => {
        _ = (max_queue, flush_secs);
        ensure!(!filename_suffix.contains('/'), Argument, "`filename_suffix` cannot have a slash");
        let folder = log_dir.filter(|given| !given.is_empty()).unwrap_or_else(|| default_folder(&comment));
        let options = WriterOptions::default().purge_step(purge_step).filename_suffix(filename_suffix);
        Object::new(SummaryWriter::new(folder, options)?)
    };
    /// Adds a point to a curve.
    /// >>> SummaryWriter("runs/first").add_scalar("train/loss", torch.tensor(0.5), 1)
    [SummaryWriter] fn add_scalar(
        writer: Arc<SummaryWriter>, tag: String, scalar_value: Number, global_step: Option<Number> = None,
        walltime: Option<f64> = None,
    ) => writer.add_scalar(&tag, scalar_value.0, moment(global_step, walltime));
    /// Adds a point to each of several curves in one chart.
    /// >>> SummaryWriter("runs/first").add_scalars("loss", dict(train=0.5, test=0.75), 1)
    [SummaryWriter] fn add_scalars(
        writer: Arc<SummaryWriter>, main_tag: String, tag_scalar_dict: Dict, global_step: Option<Number> = None,
        walltime: Option<f64> = None,
    ) => add_scalars(&writer, &main_tag, &tag_scalar_dict, moment(global_step, walltime));
    /// Adds the distribution of a tensor's elements. `bins` is "tensorflow", a count or a list of edges.
    /// >>> SummaryWriter("runs/first").add_histogram("weight", nn.Linear(4, 4).weight, 1)
    [SummaryWriter] fn add_histogram(
        writer: Arc<SummaryWriter>, tag: String, values: Tensor, global_step: Option<Number> = None,
        bins: Value = "tensorflow", walltime: Option<f64> = None, max_bins: Option<usize> = None,
    ) => {
        let options = HistogramOptions::default().bins(bins_of(&bins)?).max_bins(max_bins);
        writer.add_histogram(&tag, &values, moment(global_step, walltime), &options)
    };
    /// Adds an image in uint8 or from 0 to 1. `dataformats` has a letter for each dimension, as in "HWC" or "HW".
    /// >>> SummaryWriter("runs/first").add_image("sample", torch.rand(3, 8, 8), 1)
    [SummaryWriter] fn add_image(
        writer: Arc<SummaryWriter>, tag: String, img_tensor: Tensor, global_step: Option<Number> = None,
        walltime: Option<f64> = None, dataformats: String = "CHW",
    ) => writer.add_image(&tag, &img_tensor, moment(global_step, walltime), &dataformats);
    /// Adds a batch of images, in rows of 8.
    /// >>> SummaryWriter("runs/first").add_images("samples", torch.rand(4, 3, 8, 8), 1)
    [SummaryWriter] fn add_images(
        writer: Arc<SummaryWriter>, tag: String, img_tensor: Tensor, global_step: Option<Number> = None,
        walltime: Option<f64> = None, dataformats: String = "NCHW",
    ) => writer.add_image(&tag, &img_tensor, moment(global_step, walltime), &dataformats);
    /// Adds text, which TensorBoard shows as Markdown.
    /// >>> SummaryWriter("runs/first").add_text("settings", "lr = 0.1")
    [SummaryWriter] fn add_text(
        writer: Arc<SummaryWriter>, tag: String, text_string: String, global_step: Option<Number> = None,
        walltime: Option<f64> = None,
    ) => writer.add_text(&tag, &text_string, moment(global_step, walltime));
    /// Has nothing to do, since each entry is written at once.
    /// >>> SummaryWriter("runs/first").flush()
    [SummaryWriter] fn flush(_self: Arc<SummaryWriter>) => ();
    /// Closes its files. A later entry starts a new one.
    /// >>> SummaryWriter("runs/first").close()
    [SummaryWriter] fn close(writer: Arc<SummaryWriter>) => writer.close();
    /// The folder of the logs.
    /// >>> SummaryWriter().log_dir
    [SummaryWriter] get log_dir(writer: Arc<SummaryWriter>) => &*writer.log_dir().to_string_lossy();
    /// The folder of the logs.
    /// >>> SummaryWriter().get_logdir()
    [SummaryWriter] fn get_logdir(writer: Arc<SummaryWriter>) => &*writer.log_dir().to_string_lossy();
    /// Gives the writer itself to `with`.
    /// >>> with SummaryWriter("runs/first") as writer { writer.add_scalar("loss", 0.5); }
    [SummaryWriter] fn __enter__(writer: Arc<SummaryWriter>) => Object::from(writer);
    /// Closes it at the end of `with`.
    /// >>> with SummaryWriter("runs/first") as writer { writer.add_scalar("loss", 0.5); }
    [SummaryWriter] fn __exit__(writer: Arc<SummaryWriter>, _error: Rest = []) => writer.close();
}
