//! Tokens, host names and origins.

use base64::Engine;

use super::people::{assert_failed, ci, developer, is_current, pull, run, try_push};
use super::server::{MCP_HEADERS, Server, host, subject};
use crate::cross_repo::handmade::gzip;
use crate::cross_repo::shop;

const TOKENS: [(&str, &str); 2] =
    [("SYMNAV_READ_TOKEN", "secret-read, secret-next"), ("SYMNAV_UPLOAD_TOKEN", "secret-upload")];

const READING: [&str; 6] =
    ["GET /", "GET /metrics", "GET /api/repos", "GET /api/indexes", "GET /api/bundles/0", "POST /mcp"];
const UPLOADING: [&str; 4] =
    ["POST /api/bundles", "POST /.api/scip/upload", "POST /.api/lsif/upload", "DELETE /api/repos/shop"];

#[test]
fn each_route_but_the_health_check_takes_a_token_of_its_own_kind() {
    let host = host();
    let server = Server::start(&host, &[], &TOKENS);
    let with = |line: &str, authorization: &str| server.send(line, &[("Authorization", authorization)], b"");
    for (lines, own, other) in [(&READING[..], "read", "upload"), (&UPLOADING[..], "upload", "read")] {
        for line in lines {
            let missing = server.send(line, &[], b"");
            missing.assert_fails(401, "you need a token");
            assert!(missing.head.contains("www-authenticate"), "{missing:#?}");
            with(line, "Bearer secret").assert_fails(401, "not known");
            with(line, &format!("Bearer secret-{other}")).assert_fails(403, own);
            assert!(![401, 403].contains(&with(line, &format!("Bearer secret-{own}")).status), "{line}");
        }
    }
    let basic = format!("Basic {}", base64::engine::general_purpose::STANDARD.encode("anyone:secret-read"));
    for authorization in ["token secret-read", "bearer secret-next", &basic] {
        assert_eq!(with("GET /api/repos", authorization).status, 200, "{authorization}");
    }
    assert_eq!(server.get("/healthz").status, 200);
    server.send("POST /api/bundles", &[], &vec![0; 40_000_000]).assert_fails(401, "you need a token");
}

#[test]
fn a_read_token_alone_closes_uploads() {
    let host = host();
    Server::start(&host, &[], &TOKENS[..1]).upload("", b"").assert_fails(401, "you need a token");
}

#[test]
fn push_and_pull_send_their_token_and_no_log_holds_one() {
    let (ci, host) = (ci(), host());
    let trace = ("SYMNAV_LOG", "trace");
    let (server, developer) = (Server::start(&host, &[], &[TOKENS[0], TOKENS[1], trace]), developer(&ci));
    let pushes = ["", "secret-read", "secret-upload"]
        .map(|token| try_push(&ci, "shop", &server.url, &[("SYMNAV_TOKEN", token), trace]));
    assert_failed(&pushes[0], "SYMNAV_TOKEN");
    assert_failed(&pushes[1], "403");
    assert!(is_current(&pushes[2]));
    let in_the_address = run(&developer, &["scip", "pull", &format!("http://a:secret-read@{}", server.address)], &[]);
    assert_failed(&in_the_address, "no credentials");
    assert_failed(&run(&developer, &["scip", "pull", &server.url], &[]), "401");
    assert_eq!(pull(&developer, &server.url, &[("SYMNAV_TOKEN", "secret-read")]).len(), 1);

    let upload = format!("POST /.api/scip/upload?github_token=secret-github&{}", subject(&ci, "admin"));
    let (uploader, reader) = ([("Authorization", "token secret-upload")], ("Authorization", "Bearer secret-read"));
    let ping = br#"{"jsonrpc": "2.0", "id": 1, "method": "ping"}"#;
    let responses = [
        server.send(&upload, &uploader, &gzip(shop::index("admin"))),
        server.send(&format!("{upload}&index=secret"), &uploader, b""),
        server.send("GET /secret-read", &[("Authorization", "Bearer secret-wrong")], b""),
        server.send("POST /mcp", &[reader, MCP_HEADERS[0], MCP_HEADERS[1]], ping),
        server.send("GET /metrics", &[reader], b""),
    ];
    assert_eq!(responses.each_ref().map(|it| it.status), [202, 400, 404, 200, 200]);
    let said = format!("{}\n{pushes:#?}\n{in_the_address:#?}\n{responses:#?}", server.log());
    assert!(said.contains("POST /.api/scip/upload 202") && !said.contains("secret"), "{said}");
}

#[test]
fn a_foreign_host_name_or_origin_is_refused() {
    let host = host();
    let server = Server::start(&host, &["--allow-host", "symnav.test"], &[]);
    for line in READING.iter().chain(&UPLOADING) {
        for name in ["other.test", "localhost.other.test:80", "127.0.0.1.other.test"] {
            server.send(line, &[("Host", name)], b"").assert_fails(403, "--allow-host");
        }
        for origin in ["http://other.test", "http://127.0.0.1:1", "null"] {
            server.send(line, &[("Origin", origin)], b"").assert_fails(403, "origin");
        }
    }
    for name in ["localhost:7878", "[::1]:7878", "SYMNAV.test", &server.address] {
        let headers = [("Host", name), ("Origin", &format!("https://{name}"))];
        assert_eq!(server.send("GET /api/repos", &headers, b"").status, 200, "{name}");
    }
}

#[test]
fn it_does_not_start_off_loopback_without_two_different_tokens() {
    let host = host();
    let same = [TOKENS[0], ("SYMNAV_UPLOAD_TOKEN", "secret-next")];
    for (tokens, words) in [(&[][..], "other machines"), (&TOKENS[..1], "other machines"), (&same, "must differ")] {
        assert_failed(&run(&host, &["serve", "--listen", "0.0.0.0:0"], tokens), words);
    }
}

#[test]
fn a_server_on_loopback_is_not_asked_through_a_proxy() {
    let (ci, hosts) = (ci(), [host(), host()]);
    let [server, proxy] = hosts.each_ref().map(|host| Server::start(host, &[], &[]));
    assert!(is_current(&try_push(&ci, "shop", &server.url, &[("HTTP_PROXY", &proxy.url)])));
    assert_eq!([server.serving().len(), proxy.serving().len()], [1, 0]);
}

#[test]
fn a_server_with_no_tokens_is_closed_to_what_comes_through_a_proxy() {
    let (host, proxied) = (host(), ("X-Forwarded-For", "127.0.0.2"));
    let server = Server::start(&host, &[], &[]);
    for line in ["GET /api/indexes", "DELETE /api/repos/shop"] {
        server.send(line, &[proxied], b"").assert_fails(403, "SYMNAV_READ_TOKEN");
    }
    let server = Server::start(&host, &[], &[("SYMNAV_READ_TOKEN", "reader")]);
    assert_eq!(server.send("GET /api/indexes", &[proxied, ("Authorization", "Bearer reader")], b"").status, 200);
}
