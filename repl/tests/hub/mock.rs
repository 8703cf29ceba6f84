//! Hubs and proxies on loopback, and a user of them with an empty cache.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::thread;

use parking_lot::Mutex;
use tempfile::TempDir;

use crate::{finish, repl};

pub const COMMIT: &str = "c0ffee0123456789c0ffee0123456789c0ffee01";
/// The SHA-256 of `weights`.
pub const DIGEST: &str = "9a129038d9a00aed0cf6a7ea059ca50a813449061ab87848cf1a13eafdf33b2c";

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub path: String,
    /// In lower case.
    pub headers: String,
    /// How many with this method and path came before it.
    pub repeat: usize,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    /// The file of `us/net` that it asks for.
    pub fn file(&self) -> &str {
        let rest = self.path.strip_prefix("/us/net/resolve/").and_then(|rest| rest.split_once('/'));
        rest.map_or(&self.path, |(_, file)| file)
    }
}

pub struct Reply {
    head: String,
    pub body: String,
    /// Whether the connection stays open and silent after the body.
    pub hangs: bool,
}

pub fn reply(status: u16, headers: &[&str], body: &str) -> Reply {
    let headers: String = headers.iter().map(|line| format!("{line}\r\n")).collect();
    let head =
        format!("HTTP/1.1 {status} Mock\r\n{headers}content-length: {}\r\nconnection: close\r\n\r\n", body.len());
    Reply { head, body: body.into(), hangs: false }
}

/// A file of [`COMMIT`], or the part of it that was asked for.
pub fn file(request: &Request, etag: &str, content: &str) -> Reply {
    let (commit, etag) = (format!("x-repo-commit: {COMMIT}"), format!("etag: \"{etag}\""));
    let Some(range) = request.header("range") else { return reply(200, &[&commit, &etag], content) };
    let start: usize = range.trim_start_matches("bytes=").trim_end_matches('-').parse().unwrap();
    let range = format!("content-range: bytes {start}-{}/{}", content.len() - 1, content.len());
    reply(206, &[&commit, &etag, &range], &content[start..])
}

pub fn weights(request: &Request) -> Reply {
    file(request, DIGEST, "weights")
}

pub fn absent() -> Reply {
    reply(404, &["x-error-code: EntryNotFound", &format!("x-repo-commit: {COMMIT}")], "")
}

fn listen(serve: impl Fn(TcpStream) -> io::Result<()> + Send + Sync + 'static) -> String {
    let (listener, serve) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(serve));
    let address = listener.local_addr().unwrap().to_string();
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let serve = Arc::clone(&serve);
            thread::spawn(move || serve(stream));
        }
    });
    address
}

fn take(stream: &mut TcpStream, count: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; count];
    stream.read_exact(&mut bytes).map(|()| bytes)
}

fn read_head(stream: &mut TcpStream) -> io::Result<String> {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        head.extend(take(stream, 1)?);
    }
    Ok(String::from_utf8(head).unwrap())
}

pub struct Server {
    pub address: String,
    log: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    pub fn start(answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let log = Arc::<Mutex<Vec<Request>>>::default();
        let seen = Arc::clone(&log);
        let address = listen(move |mut stream| {
            let head = read_head(&mut stream)?;
            let [method, path] = [0, 1].map(|index| head.split(' ').nth(index).unwrap().to_owned());
            let repeat = seen.lock().iter().filter(|earlier| earlier.method == method && earlier.path == path).count();
            let request = Request { method, path, headers: head.to_lowercase(), repeat };
            seen.lock().push(request.clone());
            let Reply { head, body, hangs } = answer(&request);
            let is_get = request.method == "GET";
            write!(stream, "{head}{}", if is_get { &body } else { "" })?;
            if hangs && is_get { take(&mut stream, 1).map(drop) } else { Ok(()) }
        });
        Self { address, log }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn requests(&self) -> Vec<Request> {
        self.log.lock().clone()
    }

    pub fn count(&self, method: &str) -> usize {
        self.requests().iter().filter(|request| request.method == method).count()
    }

    /// The files that were fetched, in order.
    pub fn fetched(&self) -> Vec<String> {
        self.requests().iter().filter(|request| request.method == "GET").map(|request| request.file().into()).collect()
    }
}

/// An HTTP and SOCKS5 proxy that leads to one server whatever it is asked for, and notes how it was asked.
pub struct Proxy {
    pub address: String,
    pub log: Arc<Mutex<Vec<String>>>,
}

impl Proxy {
    pub fn to(server: &Server) -> Self {
        let (log, target) = (Arc::<Mutex<Vec<String>>>::default(), server.address.clone());
        let seen = Arc::clone(&log);
        let address = listen(move |mut client| {
            if take(&mut client, 1)? == [5] {
                let methods = take(&mut client, 1)?[0];
                take(&mut client, methods.into())?;
                client.write_all(&[5, 0])?;
                let is_name = take(&mut client, 4)?[3] == 3;
                let length = if is_name { take(&mut client, 1)?[0].into() } else { 4 };
                let host = take(&mut client, length + 2)?;
                seen.lock().push(format!("SOCKS {}", String::from_utf8_lossy(&host[..length])));
                client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
            } else {
                let head = read_head(&mut client)?;
                seen.lock().push(format!("C{head}"));
                client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
            }
            // The servers here speak no TLS, whose first byte this is.
            let mut first = [0];
            if client.peek(&mut first)? == 0 || first == [22] {
                return client.write_all(b"this is not TLS");
            }
            let mut server = TcpStream::connect(&target)?;
            server.write_all(read_head(&mut client)?.as_bytes())?;
            io::copy(&mut server, &mut client).map(drop)
        });
        Self { address, log }
    }
}

pub struct User {
    pub home: TempDir,
    endpoint: String,
}

pub type Variables<'a> = &'a [(&'a str, &'a str)];

impl User {
    pub fn of(server: &Server) -> Self {
        Self { home: TempDir::new().unwrap(), endpoint: server.url() }
    }

    pub fn command(&self, code: &str, variables: Variables<'_>) -> Command {
        let mut command = repl();
        command.current_dir(&self.home).env("HF_ENDPOINT", &self.endpoint).env("MODELSCOPE_ENDPOINT", &self.endpoint);
        command.env("HOME", self.home.path()).env("HF_HOME", self.home.path());
        command.envs(variables.iter().copied()).args(["-e", code]);
        command
    }

    pub fn run(&self, code: &str, variables: Variables<'_>) -> Result<String, String> {
        finish(&mut self.command(code, variables))
    }

    /// The file's content, or the error.
    pub fn download(&self, file: &str, variables: Variables<'_>) -> Result<String, String> {
        self.run(&print_file(file), variables)
    }

    pub fn shelf(&self) -> PathBuf {
        self.home.path().join("hub/models--us--net")
    }

    /// The drafts and locks in the cache.
    pub fn leftovers(&self) -> Vec<String> {
        let is_left = |name: &String| name.ends_with(".incomplete") || name.ends_with(".lock");
        files_under(self.home.path()).into_iter().filter(is_left).collect()
    }
}

pub fn print_file(file: &str) -> String {
    format!(r#"print(read_text(hub.download("us/net", {file:?})), end="")"#)
}

pub fn files_under(folder: &Path) -> Vec<String> {
    let mut names = Vec::new();
    for entry in std::fs::read_dir(folder).unwrap().flatten() {
        let name = entry.file_name().into_string().unwrap();
        match entry.path().is_dir() {
            true => names.extend(files_under(&entry.path()).iter().map(|inner| format!("{name}/{inner}"))),
            false => names.push(name),
        }
    }
    names.sort();
    names
}
