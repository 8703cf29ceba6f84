//! Mirrors, proxies, tokens, busy servers, broken lines and ModelScope.

use crate::assert_fails;
use crate::mock::*;

const TOKEN: (&str, &str) = ("HF_TOKEN", "secret");

fn tokens(server: &Server) -> Vec<Option<String>> {
    let mut seen: Vec<_> =
        server.requests().iter().map(|request| request.header("authorization").map(String::from)).collect();
    seen.dedup();
    seen
}

#[test]
fn redirects_are_followed_and_the_token_stays_with_its_server() {
    for status in [301, 302, 307, 308] {
        let storage = Server::start(|request| file(request, "other", "weights"));
        let bytes = format!("location: {}/bytes?signed=1", storage.url());
        let hub = Server::start(move |_| {
            let linked = [format!("x-repo-commit: {COMMIT}"), format!("x-linked-etag: \"{DIGEST}\"")];
            reply(302, &[&bytes, &linked[0], &linked[1], "x-linked-size: 7"], "")
        });
        let elsewhere = format!("location: {}/us/net/resolve/main/a", hub.url());
        let mirror = Server::start(move |request| {
            reply(status, &[if request.path == "/moved" { &elsewhere } else { "location: /moved" }], "")
        });
        let user = User::of(&mirror);
        assert_eq!(user.download("a", &[TOKEN]).unwrap(), "weights");
        assert!(user.shelf().join("blobs").join(DIGEST).is_file());
        assert_eq!([&mirror, &hub, &storage].map(tokens), [[Some("bearer secret".into())], [None], [None]]);
    }
}

#[test]
fn the_token_comes_from_where_huggingface_hub_takes_it() {
    let cases: [(Variables<'_>, _); 6] = [
        (&[], Some("stored")),
        (&[("HF_TOKEN_PATH", "other")], Some("moved")),
        (&[("HUGGING_FACE_HUB_TOKEN", "older")], Some("older")),
        (&[("HUGGING_FACE_HUB_TOKEN", "older"), TOKEN], Some("secret")),
        (&[("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1"), TOKEN], None),
        (&[("HF_TOKEN_PATH", "absent")], None),
    ];
    for (variables, token) in cases {
        let server = Server::start(weights);
        let user = User::of(&server);
        std::fs::write(user.home.path().join("token"), "stored\n").unwrap();
        std::fs::write(user.home.path().join("other"), "\u{feff}moved\r\n").unwrap();
        user.download("a", variables).unwrap();
        user.run(r#"hub.download("us/net", "b", token="given")"#, variables).unwrap();
        assert_eq!(tokens(&server), [token, Some("given")].map(|token| token.map(|token| format!("bearer {token}"))));
    }
}

#[test]
fn a_refusal_shows_the_servers_reason() {
    let server = Server::start(|request| match request.file() {
        "gated" => reply(403, &["x-error-message: Accept the licence first."], ""),
        "json" => reply(403, &[], r#"{"error": "This token cannot read gated models."}"#),
        "text" => reply(403, &[], "Blocked by\r\n the firewall"),
        "revision" => reply(404, &["x-error-code: RevisionNotFound", "x-error-message: Invalid rev id"], ""),
        _ => reply(401, &[], ""),
    });
    let user = User::of(&server);
    for (file, cause) in [
        ("gated", "Accept the licence"),
        ("json", "cannot read gated"),
        ("text", "Blocked by the firewall"),
        ("revision", "Invalid rev id"),
        ("private", "HF_TOKEN"),
    ] {
        assert_fails(user.download(file, &[]), cause);
    }
    assert_eq!(server.count("HEAD"), 5);
}

#[test]
fn a_busy_server_is_asked_again_but_not_for_ever() {
    let server = Server::start(|request| match (request.file(), request.repeat) {
        ("a", 0) => reply(429, &["retry-after: 0"], ""),
        ("a", 1) => reply(502, &["retry-after: 0"], ""),
        ("a", 2) => weights(request),
        _ => reply(503, &["retry-after: 0"], ""),
    });
    let user = User::of(&server);
    assert_fails(user.download("never", &[]), "503");
    assert_eq!(server.count("HEAD"), 6);
    assert_eq!(user.download("a", &[]).unwrap(), "weights");
    // With a copy in the cache, nobody waits.
    let output = user.command(&print_file("a"), &[]).output().unwrap();
    assert_eq!((&output.stdout[..], server.count("HEAD"), server.count("GET")), (&b"weights"[..], 10, 3));
    assert!(String::from_utf8_lossy(&output.stderr).contains("using the cached"));
}

#[test]
fn a_broken_or_stalled_download_goes_on_where_it_stopped() {
    for (has_ranges, hangs) in [(true, false), (true, true), (false, false)] {
        let server = Server::start(move |request| {
            let mut reply = weights(&Request {
                headers: if has_ranges { request.headers.clone() } else { String::new() },
                ..request.clone()
            });
            if request.repeat == 0 {
                (reply.body, reply.hangs) = ("weig".into(), hangs);
            }
            reply
        });
        let user = User::of(&server);
        assert_eq!(
            user.download("a", &[("HF_HUB_DOWNLOAD_TIMEOUT", if hangs { "3" } else { "60" })]).unwrap(),
            "weights"
        );
        assert_eq!((server.requests().pop().unwrap().header("range"), user.leftovers()), (Some("bytes=4-"), vec![]));
    }
}

#[test]
fn the_schemes_proxy_comes_before_all_proxy_and_neither_is_bypassed() {
    let server = Server::start(weights);
    let (web, socks) = (Proxy::to(&server), Proxy::to(&server));
    let (web_url, socks_url) = (format!("http://me:p%40ss@{}", web.address), format!("socks5://{}", socks.address));
    let plain = server.url().replace("127.0.0.1", "localhost");
    let secure = plain.replace("http:", "https:");
    let routes = |endpoint: &str, variables: Variables<'_>| {
        let outcome = User::of(&server).download("a", &[&[("HF_ENDPOINT", endpoint)], variables].concat());
        (outcome, [&web, &socks].map(|proxy| std::mem::take(&mut *proxy.log.lock()).pop().unwrap_or_default()))
    };
    let both = [("https_proxy", web_url.as_str()), ("all_proxy", &socks_url)];

    let (outcome, [by_web, by_socks]) = routes(&secure, &both);
    assert_fails(outcome, &format!("through the proxy {}", web.address));
    assert!(
        by_web.starts_with("CONNECT localhost:") && by_web.contains("bWU6cEBzcw==") && by_socks.is_empty(),
        "{by_web}"
    );
    assert_eq!(routes(&plain, &both), (Ok("weights".into()), ["", "SOCKS localhost"].map(String::from)));
    assert_eq!(routes(&secure, &[("ALL_PROXY", &socks_url)]).1, ["", "SOCKS localhost"]);
    let (outcome, [by_web, _]) = routes(&plain, &[("HTTP_PROXY", &web_url), both[1]]);
    assert!(outcome.is_ok() && by_web.starts_with("CONNECT"));
    assert_eq!(
        routes(&server.url(), &[both[1], ("no_proxy", "inner.test, 127.0.0.1")]),
        (Ok("weights".into()), Default::default())
    );
    assert_fails(routes(&plain, &[("all_proxy", "gopher://127.0.0.1")]).0, "all_proxy is not the address of a proxy");
}

#[test]
fn modelscope_is_a_source_with_its_own_token_and_cache() {
    let server =
        Server::start(|request| match request.path.strip_prefix("/api/v1/models/us/net/repo").unwrap_or_default() {
            "/files?Revision=master&Recursive=True" => {
                let entry = |path| format!(r#"{{"Path": "{path}", "Type": "blob", "Size": 7, "Sha256": "{DIGEST}"}}"#);
                let files =
                    [r#"{"Path": "sub", "Type": "tree", "Sha256": ""}"#.into(), entry("sub/a b"), entry("copy")]
                        .join(",");
                reply(200, &[], &format!(r#"{{"Code": 200, "Data": {{"Files": [{files}]}}}}"#))
            }
            "?Revision=master&FilePath=sub%2Fa%20b" => reply(200, &[], "weights"),
            _ => reply(404, &[], r#"{"Code": 10010205001, "Message": "no such model"}"#),
        });
    let user = User::of(&server);
    let variables =
        [("MINDTORCH_USE_MODELSCOPE", "1"), ("MODELSCOPE_API_TOKEN", "theirs"), TOKEN, ("HF_HUB_OFFLINE", "1")];
    assert_eq!(user.download("sub/a b", &variables[..3]).unwrap(), "weights");
    assert_eq!(user.download("sub/a b", &variables).unwrap(), "weights");
    let folder = user.run(r#"print(hub.snapshot_download("us/net"), end="")"#, &variables[..3]).unwrap();
    assert!(folder.contains("/.cache/modelscope/"), "{folder}");
    assert_eq!(files_under(folder.as_ref()), ["copy", "sub/a b"]);
    assert_fails(user.download("absent", &variables[..3]), "does not exist");
    assert_fails(user.run(r#"hub.download("us/other", "a")"#, &variables[..3]), "no such model");
    assert_eq!(tokens(&server), [Some("bearer theirs".into())]);
    assert_eq!(server.requests()[0].header("cookie"), Some("m_session_id=theirs"));
}
