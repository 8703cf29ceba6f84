//! Each parser of untrusted bytes, with inputs that it accepts. The seeded tests and the fuzzer both damage these.

use std::sync::Arc;

use mindtorch::datasets::{self, ImageMode};
use mindtorch::internal::{MemoryFiles, set_file_system};
use mindtorch::{DType, Device, Dict, LoadOptions, Result, Tensor, arange};
use mindtorch_repl::internal::{check_syntax, complete, signatures};
use mindtorch_repl::{Console, Interpreter, Settings};

pub struct Parser {
    pub name: &'static str,
    pub samples: fn() -> Vec<Vec<u8>>,
    /// Tells whether the input was accepted. It must return, whatever the input.
    pub accepts: fn(&[u8]) -> bool,
}

pub const PARSERS: [Parser; 8] = [
    Parser { name: "syntax", samples: || SCRIPTS.map(Vec::from).into(), accepts: script },
    Parser {
        name: "pickle",
        samples: || vec![PICKLE.concat(), OBJECTS.concat()],
        accepts: |bytes| checkpoint(&[LEGACY, bytes].concat()),
    },
    Parser {
        name: "npy",
        samples: || saved(&["w.npy"], |grid, path| mindtorch::save(grid, path)),
        accepts: checkpoint,
    },
    Parser { name: "archive", samples: archives, accepts: checkpoint },
    Parser { name: "idx", samples: || vec![b"\0\0\x08\x03\0\0\0\x01\0\0\0\x02\0\0\0\x02abcd".into()], accepts: idx },
    Parser { name: "csv", samples: || TABLES.map(Vec::from).into(), accepts: table },
    Parser { name: "device", samples: || ["npu:12", "cpu", "meta"].map(Vec::from).into(), accepts: device },
    Parser { name: "image", samples: images, accepts: image },
];

const SCRIPTS: [&str; 3] = [
    include_str!("../acceptance/language.rhai"),
    include_str!("../../scripts/lessons/2-views.rhai"),
    "const N = 2; /* é */ fn f(x, *a, **k) { switch x { 1 | 2 => `é${x:>{N}.1f}\\n`, _ => #{k: 'c'}?.k } }",
];

const TABLES: [&[u8]; 3] = [
    "Title;\n\na; \"b\"\n1.200,5;\"x\"\"\n\"\n-3;é\n".as_bytes(),
    b"sep=|\r\nA|\xd6\xd0\xce\xc4\r\n1e3|NA\r\n",
    b"\xff\xfea\0\t\0b\0\n\x001\0\t\x002\0",
];

/// The start of PyTorch's older format, which has no checksums, so that damage reaches the pickle reader.
const LEGACY: &[u8] =
    b"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19.\x80\x02M\xe9\x03.\x80\x02}X\x0d\0\0\0little_endian\x88s.";

const PICKLE: [&[u8]; 4] = [
    b"\x80\x02}q\0(X\x01\0\0\0actorch._utils\n_rebuild_tensor_v2\n((X\x07\0\0\0storagectorch\nFloatStorage\n",
    b"X\x01\0\0\x000X\x03\0\0\0cpuK\x02NtQK\0K\x02\x85K\x01\x85\x89ccollections\nOrderedDict\n)RtRq\x01",
    b"K\x07](h\x01G?\xf0\0\0\0\0\0\0eu.",
    b"\x80\x02]X\x01\0\0\x000a.\x02\0\0\0\0\0\0\0\0\0\x80?\0\0\0@",
];

/// In protocol 0: an object that contains itself, a large integer, bytes, and an array of strings.
const OBJECTS: [&[u8]; 4] = [
    b"(cm\nC\n(tRp0\n(dVa\\u000a\ng0\nsbL99999999999999999999L\nS'\\xff'\n",
    b"cnumpy.core.multiarray\n_reconstruct\n(tR(I1\n(I2\nI1\nt",
    b"cnumpy\ndtype\n(VS2\ntR(I3\nV|\ntbI01\nC\x04abc\0tb",
    b"l.].",
];

/// Gives this thread a file system that holds only `files`.
fn mount(files: &[(&str, &[u8])]) -> Arc<MemoryFiles> {
    let system = Arc::new(MemoryFiles::default());
    files.iter().for_each(|&(path, content)| system.insert(path, content));
    set_file_system(system.clone());
    system
}

fn saved(paths: &[&str], save: fn(Tensor, &str) -> Result<()>) -> Vec<Vec<u8>> {
    let (files, grid) = (mount(&[]), arange(0, 48, 1, ()).and_then(|values| values.view([3, 4, 4])).unwrap());
    paths.iter().map(|path| save(grid.clone(), path).map(|()| files.get(path).unwrap().to_vec()).unwrap()).collect()
}

fn archives() -> Vec<Vec<u8>> {
    saved(&["w.pt", "w.npz", "w.safetensors"], |grid, path| {
        let row = grid.select(0, 1)?;
        mindtorch::save(Dict::from_iter([("z", row.to(DType::Float32)?.transpose(0, 1)?), ("a", row)]), path)
    })
}

fn images() -> Vec<Vec<u8>> {
    let others: [&[u8]; 4] = [
        include_bytes!("../library/foreign/ramp.bmp"),
        include_bytes!("../library/foreign/ramp.ppm"),
        include_bytes!("../library/foreign/ramp.tif"),
        include_bytes!("../library/foreign/ramp.webp"),
    ];
    let ours = saved(&["a.png", "a.jpg"], |grid, path| datasets::write_image(&grid.to(DType::UInt8)?, path));
    ours.into_iter().chain(others.map(Vec::from)).collect()
}

fn checkpoint(bytes: &[u8]) -> bool {
    mount(&[("file", bytes)]);
    let loaded = mindtorch::load_with("file", &LoadOptions::default().weights_only(false));
    loaded.map(|value| (value.to_string(), mindtorch::save(value, "again.pt"))).is_ok()
}

fn image(bytes: &[u8]) -> bool {
    mount(&[("file", bytes)]);
    datasets::read_image("file", ImageMode::Gray).is_ok()
}

fn idx(bytes: &[u8]) -> bool {
    mount(&[("t10k-images-idx3-ubyte", bytes), ("t10k-labels-idx1-ubyte", b"\0\0\x08\x01\0\0\0\x01\x05")]);
    datasets::mnist("", false).is_ok()
}

fn table(bytes: &[u8]) -> bool {
    mount(&[("file", bytes)]);
    datasets::csv("file").is_ok_and(|table| {
        table.columns().iter().for_each(|name| drop((table.labels(name), table.tensor(&[name], DType::Int32))));
        table.tensor(&["a"], DType::Float32).is_ok()
    })
}

fn device(bytes: &[u8]) -> bool {
    let parsed = String::from_utf8_lossy(bytes).parse::<Device>();
    parsed.inspect(|&device| assert_eq!(device.to_string().parse().ok(), Some(device))).is_ok()
}

struct Silence;

impl Console for Silence {
    fn print(&self, _: &str) -> std::io::Result<()> {
        Ok(())
    }

    fn warn(&self, _: &str) {}
}

fn script(bytes: &[u8]) -> bool {
    let (text, mut settings) = (String::from_utf8_lossy(bytes), Settings::default());
    settings.console = Arc::new(Silence);
    let interpreter = Interpreter::new(settings);
    drop((complete(&interpreter, &text), signatures(&interpreter, &text), mindtorch_repl::is_incomplete(&text)));
    check_syntax(&interpreter, &text).map_err(|error| error.to_string()).is_ok()
}
