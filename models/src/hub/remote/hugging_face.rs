//! The protocol of Hugging Face and its mirrors.

use mindtorch::Result;
use ureq::http::Method;

use super::http::{Client, Reply, header, not_a_hub, retrying};
use super::version::{Answer, Version, as_name, encoded};

pub(super) fn ask(client: &Client, repo: &str, revision: &str, file: &str, is_patient: bool) -> Result<Answer> {
    let url = format!("{}/{repo}/resolve/{}/{}", client.endpoint, encoded(revision), encoded(file).replace("%2F", "/"));
    retrying(is_patient, || {
        // The hub says these on the way, and the storage that it redirects to does not.
        let [mut commit, mut etag, mut size] = [None, None, None];
        let take_notes = |reply: &Reply| {
            for (note, name) in
                [(&mut commit, "x-repo-commit"), (&mut etag, "x-linked-etag"), (&mut size, "x-linked-size")]
            {
                *note = note.take().or(header(reply, name).map(String::from));
            }
            commit.is_some() && etag.is_some() && size.is_some()
        };
        let mut reply = client.follow(&Method::HEAD, &url, 0, take_notes)?;
        let commit = commit.as_deref().and_then(as_name);
        match reply.status().as_u16() {
            404 if header(&reply, "x-error-code").is_none_or(|code| code.ends_with("EntryNotFound")) => {
                return Ok(Answer { commit, version: None });
            }
            // The reason may be in the body, which an answer to HEAD lacks.
            401 | 403 if header(&reply, "x-error-message").is_none() => {
                let whole = client.follow(&Method::GET, &url, 0, |_| false).ok();
                reply = whole.filter(|whole| whole.status() == reply.status()).unwrap_or(reply);
            }
            _ => {}
        }
        let reply = client.accepted(&url, reply)?;
        let own = |name| header(&reply, name).filter(|_| reply.status().is_success());
        let etag = etag.as_deref().or(own("etag")).and_then(as_name).filter(|_| commit.is_some());
        let size = size.as_deref().or(own("content-length")).and_then(|size| size.parse().ok());
        Ok(Answer {
            commit,
            version: Some(Version { url: url.clone(), etag: etag.ok_or_else(|| not_a_hub(&url))?, size }),
        })
    })
}

pub(super) fn list(client: &Client, repo: &str, revision: &str) -> Result<(String, Vec<String>)> {
    let url = format!("{}/api/models/{repo}/revision/{}", client.endpoint, encoded(revision));
    let model = client.json(&url, true)?;
    let name = |file: &serde_json::Value| file["rfilename"].as_str().map(String::from);
    let files = model["siblings"].as_array().and_then(|files| files.iter().map(name).collect());
    model["sha"].as_str().and_then(as_name).zip(files).ok_or_else(|| not_a_hub(&url))
}
