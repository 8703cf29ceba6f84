//! What Python puts in checkpoints besides tensors, and saves that are killed. `foreign/make.py` wrote the files.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use mindtorch::serialization::{Bytes, Placeholder};
use mindtorch::{Dict, LoadOptions, Result, Value, load, load_with, ones, save};

use crate::files::{assert_refused, foreign, in_memory};

const WEIGHTS: &str = "{'w': tensor([[0., 3.],\n        [1., 4.],\n        [2., 5.]])}";

fn load_objects(path: &str) -> Result<Value> {
    load_with(path, &LoadOptions::default().weights_only(false))
}

/// What a file holds beside the weights, which must also survive being saved and loaded again.
fn beside_weights(name: &str, load: fn(&str) -> Result<Value>) -> Result<Dict> {
    in_memory().insert(name, foreign(name));
    let loaded = load(name)?;
    save(loaded.clone(), "again.pt")?;
    assert_eq!(load("again.pt")?.to_string(), loaded.to_string(), "{name}");
    let Value::List(parts) = loaded else { panic!("{name} holds {loaded}") };
    assert_eq!(parts[0].to_string(), WEIGHTS, "{name}");
    parts[1].clone().into_dict()
}

/// A file in the older format, around a pickle without storages.
fn around(pickle: &[u8]) -> Vec<u8> {
    [b"L119547037146038801333356L\n.I1001\n.}.", pickle, b"]."].concat()
}

#[test]
fn plain_values_load_from_every_protocol() -> Result<()> {
    for protocol in 0..=5 {
        let plain = beside_weights(&format!("old-{protocol}.pt"), |path| load(path))?;
        let expected = [
            r#"{'bytes': [b"\x00\xff'\n", bytearray(b'ab')], "#,
            "'integers': [18446744073709551615, -1180591620717411303424, 9223372036854775807], ",
            r"'complex': [(1.5-2j), 3j], 'text': '梯度 é\\\n', 'others': [[7], {'a': 2, 'b': 1}, [True, None, -0.5]]}",
        ];
        assert_eq!(format!("{plain:?}"), expected.concat(), "protocol {protocol}");
    }
    Ok(())
}

#[test]
fn tensors_of_other_kinds_do_not_cost_the_weights() -> Result<()> {
    let kinds = beside_weights("kinds.pt", |path| load(path))?;
    let expected = [
        "{'complex': tensor([1.+2.j]), ",
        "'sparse': <placeholder for torch._utils._rebuild_sparse_tensor>, ",
        "'float8': <placeholder for torch.float8_e4m3fn>, 'negated': tensor([-2.])}",
    ];
    assert_eq!(format!("{kinds:?}"), expected.concat());
    Ok(())
}

#[test]
fn objects_become_plain_values_or_placeholders() -> Result<()> {
    for name in ["objects-0.pt", "objects-2.pt", "objects-5.pt"] {
        let objects = beside_weights(name, load_objects)?;
        assert_refused(load(name), "weights_only=False");
        let array = objects.remove("array").unwrap().into_tensor()?;
        assert_eq!((array.shape().to_vec(), array.to_vec::<i32>()?), (vec![2, 3], vec![0, 1, 2, 3, 4, 5]));
        let expected = [
            "{'scalars': [0.5, -3, True, 9223372036854775808, 'é'], 'names': [['a', '猫'], ['ccc', '']], ",
            "'mixed': [1, 'a'], 'args': {'lr': 0.1, 'out': '/runs/a'}, 'seen': {'a': [1]}, ",
            "'foreign': [<placeholder for datetime.date>, <placeholder for torch.nn.modules.activation.GELU>, ",
            "<placeholder for textwrap.TextWrapper>]}",
        ];
        assert_eq!(format!("{objects:?}"), expected.concat(), "{name}");
    }
    Ok(())
}

#[test]
fn a_call_is_never_made() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let mark = folder.path().join("mark");
    in_memory().insert("t.pt", around(format!("cos\nmkdir\n(V{}\ntR.", mark.display()).as_bytes()));
    assert_refused(load("t.pt"), "os.mkdir");
    let Value::Object(object) = load_objects("t.pt")? else { panic!("no object") };
    assert!(object.downcast_ref::<Placeholder>().is_some() && !object.is_callable());
    assert_eq!((object.class_name(), mark.exists()), ("os.mkdir", false));
    Ok(())
}

#[test]
fn the_older_format_has_a_modules_class_beside_its_source() -> Result<()> {
    let binary = b"(Vmodule\ncnets\nNet\nVnets.py\nVclass Net: pass\ntQ)\x81}b.";
    let printed = b"P('module', <class 'nets.Net'>, 'nets.py', 'class Net(A, B): pass')\n)R.";
    for pickle in [&binary[..], printed] {
        in_memory().insert("t.pt", around(pickle));
        assert_eq!(load_objects("t.pt")?.to_string(), "<placeholder for nets.Net>");
    }
    Ok(())
}

#[test]
fn python_2_strings_are_text_or_bytes_and_bytes_can_be_keys() -> Result<()> {
    in_memory().insert("t.pt", around(b"(S'a\\n'\nS'\\xff'\nC\x01kI1\nd."));
    let loaded = load("t.pt")?.into_dict()?;
    assert_eq!(format!("{loaded:?}"), r#"{'a\n': b'\xff', b'k': 1}"#);
    let Some(Value::Object(bytes)) = loaded.get("a\n") else { panic!("no object") };
    assert_eq!(bytes.downcast_ref::<Bytes>().unwrap().as_ref(), [0xff]);
    Ok(())
}

#[test]
fn shared_tuples_are_refused_before_anything_is_made() {
    // The first item would be refused as malformed if it were made.
    let doubled = [&b"(ctorch\nSize\n(NtRN"[..], &b"2\x86".repeat(60), b"t."].concat();
    in_memory().insert("t.pt", around(&doubled));
    assert_refused(load("t.pt"), "expands to more than 16777216 values");
}

#[test]
fn arrays_of_strings_and_dates_do_not_block_an_archive() -> Result<()> {
    in_memory().insert("a.npz", foreign("arrays.npz"));
    save(load("a.npz")?, "again.npz")?;
    for path in ["a.npz", "again.npz"] {
        let expected = "{'x': tensor([0, 1]), 'names': ['cat', '狗'], 'objects': ['cat', '狗'], \
                        'dates': <placeholder for numpy.ndarray of <M8[D]>}";
        assert_eq!(load(path)?.to_string(), expected);
    }
    assert_refused(save(vec![vec!["a"], vec![]], "ragged.npy"), "equal lengths");
    Ok(())
}

fn names_in(folder: &std::path::Path) -> Vec<String> {
    let names = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = names.collect();
    names.sort();
    names
}

#[test]
fn the_next_save_removes_what_a_killed_one_left() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default();
    let draft = |system: &str, process: u32| {
        File::create(folder.path().join(format!(".mindtorch-{system:.8}-{process}-0.tmp")))
    };
    draft(&boot, 1).unwrap();
    draft("far", 2).unwrap().set_modified(SystemTime::now() - Duration::from_secs(7200)).unwrap();
    // These are being written: by another process here, and on a host whose locks may not be seen.
    let (living, _) = (draft(&boot, 3).unwrap(), draft("far", 4).unwrap());
    living.lock().unwrap();
    save(ones([1], ())?, folder.path().join("w.pt"))?;
    let mut expected = [&format!(".mindtorch-{boot:.8}-3-0.tmp"), ".mindtorch-far-4-0.tmp", "w.pt"];
    expected.sort();
    assert_eq!(names_in(folder.path()), expected);
    Ok(())
}

#[test]
fn the_shards_of_a_killed_save_go_unless_another_save_is_under_way() -> Result<()> {
    let files = in_memory();
    let (orphan, draft) = ("m-00002-of-00009.safetensors", ".mindtorch-far-1-0.tmp");
    [orphan, draft, "m-other.safetensors"].into_iter().for_each(|name| files.insert(name, &b"x"[..]));
    let weights = Dict::from_iter([("w", ones([1], ())?)]);
    save(weights.clone(), "m.safetensors.index.json")?;
    assert!(files.get(orphan).is_some());
    mindtorch::internal::FileSystem::remove(&*files, draft.as_ref()).unwrap();
    save(weights, "m.safetensors.index.json")?;
    let left = ["m-00001-of-00001.2.safetensors", "m-other.safetensors", "m.safetensors.index.json"];
    assert_eq!(files.paths(), left.map(std::path::PathBuf::from));
    Ok(())
}
