//! An HTTP server on loopback that stands in for S3 and for the services that hand out its credentials.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc;
use std::{fs, thread};

use super::people::contents;

pub(super) const ISSUED: &str =
    r#"{"AccessKeyId": "issued", "SecretAccessKey": "s", "Token": "t", "Expiration": "2099-01-01T00:00:00Z"}"#;

pub(super) struct Mock {
    pub(super) url: String,
    heads: mpsc::Receiver<String>,
}

impl Mock {
    /// `answer` is given the head of a request, in lower case, and gives the whole response.
    pub(super) fn start(answer: impl Fn(&str) -> Vec<u8> + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (url, (sender, heads)) = (format!("http://{}", listener.local_addr().unwrap()), mpsc::channel());
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
                let head = lines.collect::<Vec<_>>().join("\n").to_lowercase();
                let response = answer(&head);
                sender.send(head).ok();
                stream.write_all(&response).ok();
            }
        });
        Self { url, heads }
    }

    /// Serves a folder for reading, as the bucket `team`.
    pub(super) fn bucket(folder: String) -> Self {
        Self::start(move |head| from_bucket(&folder, head))
    }

    /// The heads of the requests since the last call.
    pub(super) fn requests(&self) -> Vec<String> {
        self.heads.try_iter().collect()
    }
}

pub(super) fn response(status: u16, headers: &str, body: &[u8]) -> Vec<u8> {
    let head = format!("HTTP/1.1 {status} -\r\nConnection: close\r\nContent-Length: {}\r\n{headers}\r\n", body.len());
    [head.as_bytes(), body].concat()
}

pub(super) fn from_bucket(folder: &str, head: &str) -> Vec<u8> {
    const OBJECT: &str = "ETag: \"1\"\r\nLast-Modified: Mon, 01 Jan 2024 00:00:00 GMT\r\n";
    let target = head.split(' ').nth(1).unwrap();
    if target.contains("list-type") {
        let describe = |path: std::path::PathBuf| {
            let key = path.strip_prefix(folder).unwrap().display();
            format!(
                "<Contents><Key>{key}</Key><Size>1</Size><LastModified>2024-01-01T00:00:00Z</LastModified></Contents>"
            )
        };
        let entries: String = contents(format!("{folder}/indexes")).into_keys().map(describe).collect();
        return response(200, "", format!("<ListBucketResult>{entries}</ListBucketResult>").as_bytes());
    }
    let Ok(content) = fs::read(target.replacen("/team", folder, 1)) else { return response(404, "", b"") };
    let Some((_, range)) = head.split_once("range: bytes=") else { return response(200, OBJECT, &content) };
    let (start, size): (usize, _) = (range.split('-').next().unwrap().parse().unwrap(), content.len());
    response(206, &format!("{OBJECT}Content-Range: bytes {start}-{}/{size}\r\n", size - 1), &content[start..])
}
