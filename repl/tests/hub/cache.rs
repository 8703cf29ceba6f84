//! What is fetched, how often, and what stays in the cache.

use std::fs::{self, File};
use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::sleep;
use std::time::{Duration, SystemTime};

use mindtorch_models::hub::{Repo, RepoOptions};

use crate::assert_fails;
use crate::mock::*;

const INDEX: &str = r#"{"weight_map": {"a": "1.safetensors", "b": "2.safetensors", "c": "1.safetensors"}}"#;
const FILES: [&str; 6] = [
    "1.safetensors",
    "2.safetensors",
    "model.safetensors.index.json",
    "onnx/model.onnx",
    "pytorch_model.bin",
    "sub/a b.json",
];

fn model(request: &Request) -> Reply {
    match request.file().replace("%20", " ").as_str() {
        "model.safetensors.index.json" => file(request, "index", INDEX),
        "sub/a b.json" => file(request, "abc", "{}"),
        name if FILES.contains(&name) => file(request, &name.replace(['.', '/', '_'], "-"), name),
        path if path.starts_with("/api/models/us/net/revision/") => {
            let files = FILES.map(|name| format!(r#"{{"rfilename": "{name}"}}"#)).join(",");
            reply(200, &[], &format!(r#"{{"sha": "{COMMIT}", "siblings": [{files}]}}"#))
        }
        _ => absent(),
    }
}

#[test]
fn a_file_is_fetched_once_into_the_standard_cache() {
    let server = Server::start(model);
    let user = User::of(&server);
    for name in ["HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"] {
        assert_fails(user.download("sub/a b.json", &[(name, "1")]), name);
    }
    for variables in [&[][..], &[], &[("HF_HUB_OFFLINE", "1")], &[("TRANSFORMERS_OFFLINE", "true")]] {
        assert_eq!(user.download("sub/a b.json", variables).unwrap(), "{}");
    }
    assert_eq!((server.count("HEAD"), server.count("GET")), (2, 1));
    let read = |path: &str| fs::read_to_string(user.shelf().join(path)).unwrap();
    assert_eq!(
        [read("refs/main"), read("blobs/abc"), read(&format!("snapshots/{COMMIT}/sub/a b.json"))],
        [COMMIT, "{}", "{}"]
    );

    fs::write(user.shelf().join("blobs/abc"), "spoilt").unwrap();
    user.run(r#"hub.download("us/net", "a b.json", subfolder="sub", force_download=true)"#, &[]).unwrap();
    assert_eq!(read("blobs/abc"), "{}");
}

#[test]
fn the_cache_goes_where_the_environment_says() {
    let user = User::of(&Server::start(weights));
    user.download("a", &[("HUGGINGFACE_HUB_CACHE", "old")]).unwrap();
    user.download("b", &[("HUGGINGFACE_HUB_CACHE", "old"), ("HF_HUB_CACHE", "new")]).unwrap();
    let snapshot = |cache| files_under(&user.home.path().join(cache).join("models--us--net/snapshots").join(COMMIT));
    assert_eq!([snapshot("old"), snapshot("new")], [["a"], ["b"]]);
}

#[test]
fn a_cached_pinned_commit_makes_no_request() {
    let server = Server::start(model);
    let user = User::of(&server);
    let code = format!(
        r#"hub.download("us/net", "1.safetensors", revision="{COMMIT}");
        hub.snapshot_download("us/net", revision="{COMMIT}", allow_patterns="*.json");
        try {{ hub.download("us/net", "none.json", revision="{COMMIT}"); }} catch (problem) {{ print(problem); }}"#
    );
    let (first, requests) = (user.run(&code, &[]).unwrap(), server.requests().len());
    assert!(first.contains("does not exist"), "{first}");
    assert_eq!((user.run(&code, &[]).unwrap(), server.requests().len()), (first, requests));
}

#[test]
fn an_index_comes_with_its_shards_and_no_other_weights() {
    let server = Server::start(model);
    let user = User::of(&server);
    user.download("model.safetensors.index.json", &[]).unwrap();
    assert_eq!(server.fetched(), ["model.safetensors.index.json", "1.safetensors", "2.safetensors"]);

    let options = RepoOptions::default().cache_dir(user.home.path().join("hub")).local_files_only(true);
    let shards = Repo::open("us/net", &options).unwrap().weights().unwrap();
    assert_eq!(shards.iter().map(|path| fs::read_to_string(path).unwrap()).collect::<Vec<_>>(), FILES[..2]);
}

#[test]
fn the_files_of_a_model_are_of_one_commit_while_its_branch_moves() {
    let server = Server::start(|request| match request.path.contains(COMMIT) || request.file().ends_with(".json") {
        true => model(request),
        false => reply(200, &["x-repo-commit: beef", "etag: newer"], "newer"),
    });
    let user = User::of(&server);
    user.download("model.safetensors.index.json", &[]).unwrap();
    assert_eq!(fs::read_to_string(user.shelf().join("snapshots").join(COMMIT).join(FILES[0])).unwrap(), FILES[0]);
}

#[test]
fn a_snapshot_has_the_files_that_its_patterns_pick() {
    let user = User::of(&Server::start(model));
    let fetch = |options: &str, variables| {
        let folder = user.run(&format!(r#"print(hub.snapshot_download("us/net", {options}), end="")"#), variables)?;
        Ok::<_, String>(files_under(&user.home.path().join(folder)).join(" "))
    };
    let offline = &[("HF_HUB_OFFLINE", "1")][..];
    for variables in [&[][..], offline] {
        assert_eq!(
            fetch(r#"allow_patterns="*.json""#, variables).unwrap(),
            "model.safetensors.index.json sub/a b.json"
        );
    }
    assert_fails(fetch("revision=None", offline), "1.safetensors of us/net is not in the cache");
    let copied = fetch(r#"ignore_patterns=["onnx/", "*.bin", "*.json"], local_dir="copy""#, &[]);
    assert_eq!(copied.unwrap(), FILES[..2].join(" "));
    assert_eq!(fetch("revision=None", &[]).unwrap(), FILES.join(" "));
}

#[test]
fn a_bad_download_is_refused_and_leaves_no_draft() {
    let user = User::of(&Server::start(|request| match request.file() {
        "damaged.bin" => file(request, DIGEST, "weighTs"),
        "escape.bin" => file(request, "../../outside", "weights"),
        "login.bin" => reply(200, &[], "<html>"),
        "loop.bin" => reply(302, &["location: loop.bin"], ""),
        "model.bin.index.json" => file(request, "index", r#"{"weight_map": {"a": "../../outside"}}"#),
        "/api/models/us/net/revision/main" => {
            reply(200, &[], r#"{"sha": "1", "siblings": [{"rfilename": "../outside"}]}"#)
        }
        _ => absent(),
    }));
    for (file, cause) in [
        ("damaged.bin", "is damaged"),
        ("escape.bin", "does not answer as a model hub"),
        ("login.bin", "does not answer as a model hub"),
        ("loop.bin", "redirects too often"),
        ("absent.bin", "does not exist"),
        ("../outside", "not inside a model"),
        ("model.bin.index.json", "not inside the model"),
    ] {
        assert_fails(user.download(file, &[]), cause);
    }
    assert_fails(user.run(r#"hub.snapshot_download("us/net")"#, &[]), "not inside a model");
    assert_eq!(files_under(&user.shelf().join("blobs")), ["index"]);
    assert_eq!(user.leftovers(), [""; 0]);
}

#[test]
fn eight_processes_download_once() {
    static ASKED: AtomicUsize = AtomicUsize::new(0);
    let server = Server::start(|request| {
        ASKED.fetch_add((request.method == "HEAD").into(), Ordering::SeqCst);
        while request.method == "GET" && ASKED.load(Ordering::SeqCst) < 8 {
            sleep(Duration::from_millis(10));
        }
        weights(request)
    });
    let user = User::of(&server);
    std::thread::scope(|scope| {
        (0..8).for_each(|_| _ = scope.spawn(|| assert_eq!(user.download("a", &[]).unwrap(), "weights")))
    });
    assert_eq!((server.count("GET"), user.leftovers()), (1, vec![]));
}

#[test]
fn a_killed_download_is_resumed_and_leaves_nothing() {
    let server = Server::start(|request| {
        let mut reply = weights(request);
        if request.repeat == 0 {
            (reply.body, reply.hangs) = ("wei".into(), true);
        }
        reply
    });
    let user = User::of(&server);
    let mut first = user.command(&print_file("a"), &[]).stderr(Stdio::null()).spawn().unwrap();
    let draft = user.shelf().join(format!("blobs/{DIGEST}.incomplete"));
    while fs::read(&draft).unwrap_or_default() != b"wei" {
        assert!(first.try_wait().unwrap().is_none());
        sleep(Duration::from_millis(10));
    }
    first.kill().and_then(|()| first.wait()).unwrap();

    // Of another process, and of another model that nobody has asked for since.
    let forgotten = user.home.path().join("hub/models--us--old/blobs");
    fs::create_dir_all(&forgotten).unwrap();
    File::create(forgotten.join("abc.incomplete")).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    fs::write(draft.with_extension("123.incomplete"), "w").unwrap();
    assert_eq!(user.download("a", &[]).unwrap(), "weights");
    assert_eq!((server.requests().pop().unwrap().header("range"), user.leftovers()), (Some("bytes=3-"), vec![]));
}

#[test]
fn a_spoilt_draft_is_fetched_anew() {
    for left in ["xyz", "weighTs", "weights and more"] {
        let user = User::of(&Server::start(weights));
        fs::create_dir_all(user.shelf().join("blobs")).unwrap();
        fs::write(user.shelf().join(format!("blobs/{DIGEST}.incomplete")), left).unwrap();
        assert_eq!(user.download("a", &[]).unwrap(), "weights");
    }
}
