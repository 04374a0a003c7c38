//! An HTTP server on loopback, whose answers a test writes byte for byte.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

pub const TOKEN: &str = "tok-5f1d/9c2e";

pub struct Web {
    pub port: u16,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Web {
    /// `answer` gets the whole request as text, and the connection to write to.
    pub fn start(answer: impl Fn(&str, &mut TcpStream) + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let web = Self {
            port: listener.local_addr().unwrap().port(),
            requests: Arc::default(),
        };
        let (requests, answer) = (Arc::clone(&web.requests), Arc::new(answer));
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let (requests, answer) = (Arc::clone(&requests), Arc::clone(&answer));
                thread::spawn(move || {
                    let request = read_request(&stream);
                    requests.lock().unwrap().push(request.clone());
                    answer(&request, &mut stream);
                });
            }
        });
        web
    }

    /// It knows the open issue SHOP-1 and the closed SHOP-2, and takes any POST.
    pub fn tracker() -> Self {
        Self::start(|request, stream| match path_of(request) {
            "/api/issues/SHOP-1" => respond(stream, 200, r#"{"state": "open"}"#),
            "/api/issues/SHOP-2" => respond(stream, 200, r#"{"state": "closed"}"#),
            _ if request.starts_with("POST") => respond(stream, 201, r#"{"memory": "héllo"}"#),
            _ => respond(stream, 404, "{}"),
        })
    }

    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }

    /// Its table for `wasmhook.toml`. The token is to come from `.env`.
    pub fn endpoint(&self) -> String {
        endpoint(&format!("http://127.0.0.1:{}/api/", self.port))
    }
}

pub fn endpoint(url: &str) -> String {
    format!("[endpoints.tracker]\nurl = '{url}'\nheaders = {{ Authorization = 'Bearer ${{TRACKER_TOKEN}}' }}\n")
}

pub fn path_of(request: &str) -> &str {
    request.split(' ').nth(1).unwrap_or_default()
}

pub fn respond(stream: &mut TcpStream, status: u16, body: &str) {
    let head = format!(
        "HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {}",
        body.len()
    );
    write!(stream, "{head}\r\n\r\n{body}").ok();
}

fn read_request(stream: &TcpStream) -> String {
    let mut reader = BufReader::new(stream);
    let mut request = String::new();
    while !request.ends_with("\r\n\r\n") && reader.read_line(&mut request).is_ok_and(|count| count > 0) {}
    let length = request.lines().find_map(|line| line.strip_prefix("content-length: "));
    let length = length.map_or(0, |length| length.parse().unwrap());
    reader.take(length).read_to_string(&mut request).ok();
    request
}
