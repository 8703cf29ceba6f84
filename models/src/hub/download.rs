//! Fetching a model's file over HTTP.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use mindtorch::internal::{bail, ensure, error};
use mindtorch::{Error, Result};
use sha2::{Digest, Sha256};
use ureq::config::RedirectAuthHeaders;
use ureq::http::Response;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body, RequestBuilder};

use super::cache::{Shelf, is_inner_path, token, variable};
use super::progress::{Progress, START};

const CONNECT_TIME: Duration = Duration::from_secs(15);
/// How long a server may stay silent, unless `HF_HUB_DOWNLOAD_TIMEOUT` says otherwise.
const SILENCE: Duration = Duration::from_secs(60);
/// How long a wait goes without looking for Ctrl-C.
const NAP: Duration = Duration::from_millis(100);
const MOST_REDIRECTS: usize = 5;

/// What the server says of a file.
struct Version {
    url: String,
    commit: String,
    etag: String,
    size: Option<u64>,
}

pub(super) fn locate(repo: &str, file: &str, revision: &str) -> Result<PathBuf> {
    if Path::new(repo).is_dir() {
        let path = Path::new(repo).join(file);
        ensure!(path.is_file(), Io, "the folder {repo:?} has no file {file:?}");
        return Ok(path);
    }
    let is_name = repo.split('/').count() <= 2 && repo.chars().all(|c| c.is_ascii_alphanumeric() || "/-_.".contains(c));
    ensure!(
        is_name && is_inner_path(repo),
        Argument,
        "{repo:?} is neither a folder nor a name such as \"owner/model\""
    );
    ensure!(is_inner_path(file) && is_inner_path(revision), Argument, "{file:?} at {revision:?} is not inside a model");
    let shelf = Shelf::of(repo)?;
    let is_on = |value: String| ["1", "true", "yes", "on"].contains(&value.to_lowercase().as_str());
    if variable("HF_HUB_OFFLINE").is_some_and(is_on) {
        let absent = || error!(Io, "{file} of {repo} is not in the cache, and HF_HUB_OFFLINE forbids fetching it");
        return shelf.find(revision, file).ok_or_else(absent);
    }

    let client = Client::new();
    let url = format!("{}/{repo}/resolve/{}/{}", client.endpoint, encoded(revision).replace('/', "%2F"), encoded(file));
    let Version { url, commit, etag, size } = match (client.version(url), shelf.find(revision, file)) {
        (Ok(version), _) => version,
        (Err(problem), None) => return Err(problem),
        (Err(problem), Some(cached)) => {
            mindtorch::internal::warn_once(format!("using the cached {file}, since {problem}"));
            return Ok(cached);
        }
    };
    if !shelf.snapshot(&commit, file).is_file() {
        let blob = shelf.blob(&etag);
        if !blob.is_file() {
            let draft = blob.with_extension(format!("{}.incomplete", std::process::id()));
            let fetched = client.fetch(&url, &draft, &etag, START.read()(file, size), size);
            fetched
                .and_then(|()| fs::rename(&draft, &blob).map_err(unwritable(&blob)))
                .inspect_err(|_| _ = fs::remove_file(&draft))?;
        }
        shelf.link(&etag, &commit, file).map_err(unwritable(&shelf.snapshot(&commit, file)))?;
    }
    shelf.remember(revision, &commit);
    Ok(shelf.snapshot(&commit, file))
}

fn encoded(path: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"/-_.~".contains(&byte);
    path.bytes().map(|byte| if is_plain(byte) { char::from(byte).into() } else { format!("%{byte:02X}") }).collect()
}

fn unwritable(path: &Path) -> impl Fn(std::io::Error) -> Error {
    move |cause| error!(Io, "cannot write {path:?}: {cause}; HF_HOME moves the cache")
}

fn header<'r>(response: &'r Response<Body>, name: &str) -> Option<&'r str> {
    response.headers().get(name)?.to_str().ok()
}

struct Client {
    agent: Agent,
    endpoint: String,
    silence: Duration,
}

impl Client {
    fn new() -> Self {
        let given = variable("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|seconds| seconds.parse::<u32>().ok());
        let silence = given.map_or(SILENCE, |seconds| Duration::from_secs(seconds.into()));
        #[allow(deprecated, reason = "the other provider is a far larger C library")]
        let cryptography = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(cryptography);
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .http_status_as_error(false)
            .redirect_auth_headers(RedirectAuthHeaders::SameHost)
            .timeout_connect(Some(CONNECT_TIME))
            .user_agent(concat!("mindtorch/", env!("CARGO_PKG_VERSION")));
        let endpoint = variable("HF_ENDPOINT").unwrap_or("https://huggingface.co".into());
        Self { agent: config.build().into(), endpoint: endpoint.trim().trim_end_matches('/').into(), silence }
    }

    fn signed<B>(&self, request: RequestBuilder<B>) -> RequestBuilder<B> {
        let request = request.header("Accept-Encoding", "identity");
        token().into_iter().fold(request, |request, token| request.header("Authorization", format!("Bearer {token}")))
    }

    fn checked(&self, url: &str, outcome: std::result::Result<Response<Body>, ureq::Error>) -> Result<Response<Body>> {
        let unreachable =
            |cause| error!(Io, "{} cannot be reached ({cause}); HF_ENDPOINT names a mirror", self.endpoint);
        let response = outcome.map_err(unreachable)?;
        match response.status().as_u16() {
            ..=399 => Ok(response),
            status @ (401 | 403) => {
                bail!(Io, "{url} is refused ({status}); check the name, and give a private model's HF_TOKEN")
            }
            404 => bail!(Io, "{url} does not exist"),
            _ => bail!(Io, "{url} gives the error {}", response.status()),
        }
    }

    /// Follows the redirects of a renamed model, but not the one to where the bytes are: that would lose the headers.
    fn version(&self, mut url: String) -> Result<Version> {
        for _ in 0..MOST_REDIRECTS {
            let request = self.agent.head(&url).config().max_redirects(0).timeout_global(Some(self.silence)).build();
            let response = self.checked(&url, self.signed(request).call())?;
            let etag = header(&response, "x-linked-etag").or(header(&response, "etag"));
            let is_moved = response.status().is_redirection() && header(&response, "x-linked-size").is_none();
            if let Some(path) = header(&response, "location").filter(|path| is_moved && path.starts_with('/')) {
                url = format!("{}{path}", self.endpoint.splitn(4, '/').take(3).collect::<Vec<_>>().join("/"));
                continue;
            }
            // Both become names of files.
            let name = |text: &str| {
                let bare = text.trim_start_matches("W/").trim_matches('"');
                (!bare.is_empty() && bare.chars().all(|c| c.is_ascii_alphanumeric() || c == '-'))
                    .then(|| bare.to_owned())
            };
            let (Some(commit), Some(etag)) = (header(&response, "x-repo-commit").and_then(name), etag.and_then(name))
            else {
                bail!(Io, "{url} does not answer as a model hub does; a proxy's login page may be in the way");
            };
            let own_size = header(&response, "content-length").filter(|_| response.status().is_success());
            let size = header(&response, "x-linked-size").or(own_size).and_then(|size| size.parse().ok());
            return Ok(Version { url, commit, etag, size });
        }
        bail!(Io, "{url} redirects too often")
    }

    /// The body piece by piece, from a thread of its own, so that a stalled server can be given up on.
    fn pieces(&self, url: &str) -> Result<mpsc::Receiver<Result<Vec<u8>>>> {
        let (sender, pieces) = mpsc::sync_channel(16);
        let (client, url) =
            (Self { agent: self.agent.clone(), endpoint: self.endpoint.clone(), ..*self }, url.to_owned());
        let read = move || {
            let outcome = client.checked(&url, client.signed(client.agent.get(&url)).call()).and_then(|response| {
                let (mut body, mut buffer) = (response.into_body().into_reader(), vec![0; 1 << 16]);
                loop {
                    let count = body
                        .read(&mut buffer)
                        .map_err(|cause| error!(Io, "the download of {url} broke off: {cause}"))?;
                    if count == 0 || sender.send(Ok(buffer[..count].to_vec())).is_err() {
                        return Ok(());
                    }
                }
            });
            _ = outcome.map_err(|problem| drop(sender.send(Err(problem))));
        };
        std::thread::Builder::new().spawn(read).map_err(|cause| error!(Io, "cannot start a thread: {cause}"))?;
        Ok(pieces)
    }

    fn fetch(&self, url: &str, path: &Path, etag: &str, mut meter: Progress, size: Option<u64>) -> Result<()> {
        fs::create_dir_all(path.parent().unwrap_or(path)).map_err(unwritable(path))?;
        let (mut file, pieces) = (File::create(path).map_err(unwritable(path))?, self.pieces(url)?);
        let (mut digest, mut received, mut silent_for) = (Sha256::new(), 0, Duration::ZERO);
        loop {
            crate::interrupt::check_interrupt()?;
            let piece = match pieces.recv_timeout(NAP) {
                Ok(piece) => piece?,
                Err(mpsc::RecvTimeoutError::Disconnected) => break,
                Err(mpsc::RecvTimeoutError::Timeout) => {
                    silent_for += NAP;
                    ensure!(silent_for < self.silence, Io, "the download of {url} has stalled for {silent_for:?}");
                    continue;
                }
            };
            (received, silent_for) = (received + piece.len() as u64, Duration::ZERO);
            digest.update(&piece);
            file.write_all(&piece).map_err(unwritable(path))?;
            meter(piece.len() as u64);
        }
        ensure!(size.is_none_or(|size| size == received), Io, "the download of {url} ended after {received} bytes");
        // A large file's tag is its SHA-256.
        ensure!(etag.len() != 64 || format!("{:x}", digest.finalize()) == etag, Io, "the download of {url} is damaged");
        file.sync_all().map_err(unwritable(path))
    }
}
