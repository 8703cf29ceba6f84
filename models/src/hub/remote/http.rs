//! Requests to a service: its token, redirects, refusals and second tries.

use std::io::ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
use std::sync::Arc;
use std::time::{Duration, Instant};

use mindtorch::internal::error;
use mindtorch::{Error, Result};
use oxiri::Iri;
use ureq::http::{Method, Request, Response, Uri};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};

use super::proxy::proxy_for;
use crate::hub::options::variable;
use crate::hub::{RepoOptions, Source};
use crate::interrupt::check_interrupt;

const CONNECT_TIME: Duration = Duration::from_secs(15);
/// How long a server may stay silent, unless `HF_HUB_DOWNLOAD_TIMEOUT` says otherwise.
const SILENCE: Duration = Duration::from_secs(60);
/// How long a wait goes without looking for Ctrl-C.
pub(super) const NAP: Duration = Duration::from_millis(50);
const MOST_REDIRECTS: usize = 10;
const MOST_RETRIES: u32 = 5;
/// The pause before the first retry, which then doubles.
const FIRST_PAUSE: Duration = Duration::from_millis(500);
/// Hugging Face counts requests over five minutes.
const LONGEST_PAUSE: Duration = Duration::from_secs(300);

pub(super) type Reply = Response<Body>;

pub(super) enum Failure {
    Lasting(Error),
    /// Worth another try, after the pause that the server asked for, if it did.
    Passing(Error, Option<Duration>),
}

impl From<Error> for Failure {
    fn from(problem: Error) -> Self {
        Self::Lasting(problem)
    }
}

/// Counts failures in a row, and waits between tries.
#[derive(Default)]
pub(super) struct Patience(u32);

impl Patience {
    /// Returns when it is time for another try, or gives up with the failure.
    pub(super) fn bear(&mut self, failure: Failure) -> Result<()> {
        let pause = match failure {
            Failure::Passing(_, asked) if self.0 < MOST_RETRIES && asked.is_none_or(|pause| pause <= LONGEST_PAUSE) => {
                asked.unwrap_or(FIRST_PAUSE * (1 << self.0))
            }
            Failure::Passing(problem, _) | Failure::Lasting(problem) => return Err(problem),
        };
        self.0 += 1;
        let start = Instant::now();
        while start.elapsed() < pause {
            check_interrupt()?;
            std::thread::sleep(NAP);
        }
        Ok(())
    }
}

pub(super) fn retrying<T>(is_patient: bool, mut attempt: impl FnMut() -> Result<T, Failure>) -> Result<T> {
    let mut patience = Patience(if is_patient { 0 } else { MOST_RETRIES });
    loop {
        match attempt() {
            Ok(value) => return Ok(value),
            Err(failure) => patience.bear(failure)?,
        }
    }
}

pub(super) fn header<'r>(reply: &'r Reply, name: &str) -> Option<&'r str> {
    std::str::from_utf8(reply.headers().get(name)?.as_bytes()).ok()
}

/// Whether `url` is on the server at `home`, perhaps after a step from HTTP up to HTTPS.
fn is_at_home(home: &Uri, url: &Uri) -> bool {
    let port = |uri: &Uri| uri.port_u16().unwrap_or(if uri.scheme_str() == Some("https") { 443 } else { 80 });
    let is_upgrade = url.scheme_str() == Some("https") && (port(home), port(url)) == (80, 443);
    let is_same_host = home.host().zip(url.host()).is_some_and(|(home, host)| home.eq_ignore_ascii_case(host));
    is_same_host && (is_upgrade || (home.scheme(), port(home)) == (url.scheme(), port(url)))
}

/// What the server gives as the cause of a refusal.
fn reason(mut reply: Reply) -> Option<String> {
    let text = header(&reply, "x-error-message").map(String::from).or_else(|| {
        let body = reply.body_mut().with_config().limit(1 << 16).lossy_utf8(true).read_to_string().ok()?;
        let json: serde_json::Value = serde_json::from_str(&body).unwrap_or_default();
        Some(json["error"].as_str().or(json["Message"].as_str()).map_or(body, String::from))
    })?;
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    Some(words.collect::<Vec<_>>().join(" ").chars().take(400).collect()).filter(|line: &String| !line.is_empty())
}

#[derive(Clone)]
pub(super) struct Client {
    agent: Agent,
    pub endpoint: String,
    source: Source,
    token: Option<String>,
}

impl Client {
    pub(super) fn new(options: &RepoOptions) -> Self {
        let given = variable("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|seconds| seconds.parse::<u32>().ok());
        let silence = given.map_or(SILENCE, |seconds| Duration::from_secs(seconds.max(1).into()));
        #[allow(deprecated, reason = "the other provider is a far larger C library")]
        let cryptography = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(cryptography);
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_connect(Some(CONNECT_TIME))
            .timeout_per_read(Some(silence))
            .user_agent(concat!("mindtorch/", env!("CARGO_PKG_VERSION")));
        let source = options.service();
        let endpoint = match source {
            Source::HuggingFace => variable("HF_ENDPOINT").unwrap_or("https://huggingface.co".into()),
            Source::ModelScope => variable("MODELSCOPE_ENDPOINT").unwrap_or("https://modelscope.cn".into()),
        };
        let endpoint = endpoint.trim().trim_end_matches('/').into();
        Self { agent: config.build().into(), endpoint, source, token: options.secret() }
    }

    /// The variables that name the server and the token.
    fn variables(&self) -> (&'static str, &'static str) {
        match self.source {
            Source::HuggingFace => ("HF_ENDPOINT", "HF_TOKEN"),
            Source::ModelScope => ("MODELSCOPE_ENDPOINT", "MODELSCOPE_API_TOKEN"),
        }
    }

    fn send(&self, method: &Method, url: &str, start: u64) -> Result<Reply, Failure> {
        let setting = self.variables().0;
        let uri = url.parse::<Uri>().ok().filter(|uri| uri.scheme().is_some());
        let uri =
            uri.ok_or_else(|| error!(Io, "{url} is not a web address; {setting} starts with https:// or http://"))?;
        let mut request = Request::builder().method(method).uri(&uri).header("Accept-Encoding", "identity");
        if start > 0 {
            request = request.header("Range", format!("bytes={start}-"));
        }
        if let Some(token) = &self.token
            && self.endpoint.parse().is_ok_and(|home| is_at_home(&home, &uri))
        {
            request = request.header("Authorization", format!("Bearer {token}"));
            if self.source == Source::ModelScope {
                request = request.header("Cookie", format!("m_session_id={token}"));
            }
        }
        let request = request.body(()).map_err(|_| error!(Argument, "the token has characters that no token has"))?;
        let proxy = proxy_for(uri.scheme_str().unwrap_or_default())?;
        let route = proxy.as_ref().filter(|proxy| !proxy.is_no_proxy(&uri));
        let route =
            route.map(|proxy| format!(" through the proxy {}:{}", proxy.host(), proxy.port())).unwrap_or_default();
        self.agent.run(self.agent.configure_request(request).proxy(proxy).build()).map_err(|cause| {
            let host = uri.host().unwrap_or_default();
            let problem = error!(Io, "{host} cannot be reached{route} ({cause}); {setting} names a mirror");
            match cause {
                ureq::Error::Io(cause)
                    if matches!(cause.kind(), BrokenPipe | ConnectionAborted | ConnectionReset | UnexpectedEof) =>
                {
                    Failure::Passing(problem, None)
                }
                _ => Failure::Lasting(problem),
            }
        })
    }

    /// Asks for the bytes from `start` on, and follows redirects until `is_enough` says so of a reply.
    pub(super) fn follow(
        &self,
        method: &Method,
        url: &str,
        start: u64,
        mut is_enough: impl FnMut(&Reply) -> bool,
    ) -> Result<Reply, Failure> {
        let mut address = url.to_owned();
        for _ in 0..=MOST_REDIRECTS {
            let reply = self.send(method, &address, start)?;
            let is_last = is_enough(&reply) || !reply.status().is_redirection();
            let Some(location) = header(&reply, "location").filter(|_| !is_last) else { return Ok(reply) };
            address = Iri::parse_unchecked(address).resolve_unchecked(&location.replace(' ', "%20")).into_inner();
        }
        Err(error!(Io, "{url} redirects too often").into())
    }

    /// Turns an error status into a failure that says what the server said.
    pub(super) fn accepted(&self, url: &str, reply: Reply) -> Result<Reply, Failure> {
        let status = reply.status();
        if status.as_u16() < 400 {
            return Ok(reply);
        }
        let pause =
            header(&reply, "retry-after").and_then(|seconds| seconds.trim().parse().ok()).map(Duration::from_secs);
        let said = reason(reply).map(|reason| format!(": {reason:?}")).unwrap_or_default();
        let token = self.variables().1;
        Err(match status.as_u16() {
            code @ (401 | 403) => {
                error!(Io, "{url} is refused ({code}{said}); check the name, and give a private model's {token}").into()
            }
            404 => error!(Io, "{url} does not exist{said}").into(),
            408 | 429 | 500.. => Failure::Passing(error!(Io, "{url} gives the error {status}{said}"), pause),
            _ => error!(Io, "{url} gives the error {status}{said}").into(),
        })
    }

    pub(super) fn json(&self, url: &str, is_patient: bool) -> Result<serde_json::Value> {
        let bytes = retrying(is_patient, || {
            let mut reply = self.accepted(url, self.follow(&Method::GET, url, 0, |_| false)?)?;
            let bytes = reply.body_mut().with_config().limit(1 << 28).read_to_vec();
            bytes.map_err(|cause| Failure::Passing(error!(Io, "the answer of {url} broke off: {cause}"), None))
        })?;
        serde_json::from_slice(&bytes).map_err(|_| not_a_hub(url))
    }
}

pub(super) fn not_a_hub(url: &str) -> Error {
    error!(Io, "{url} does not answer as a model hub does; a proxy's login page may be in the way")
}

#[test]
fn a_token_stays_with_its_server() {
    let is_sent = |home: &str, url: &str| is_at_home(&home.parse().unwrap(), &url.parse().unwrap());
    assert!(
        is_sent("https://hub.test/mirror", "https://HUB.test:443/a")
            && is_sent("http://hub.test", "https://hub.test/a")
    );
    for url in
        ["http://hub.test/a", "https://hub.test:8443/a", "https://cdn.hub.test/a", "https://hub.test@other.test/a"]
    {
        assert!(!is_sent("https://hub.test", url), "{url}");
    }
}
