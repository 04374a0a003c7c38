//! The `http` service, against servers on loopback.

use std::io::{BufRead, BufReader, Write};
use std::thread::sleep;
use std::time::Duration;

use serde_json::json;

use crate::support::web::{TOKEN, Web, endpoint, path_of, respond};
use crate::support::*;

const GRANTS: &str = "grants.http.tracker = { get = ['issues/*'], post = ['notes'] }";

fn machine_for(endpoint: &str) -> Machine {
    let machine = Machine::new();
    machine
        .write("wasmhook.toml", format!("audit.record = true\n{endpoint}"))
        .write(".env", format!("TRACKER_TOKEN={TOKEN}\n"))
        .probe("p", GRANTS, "")
        .trust();
    machine
}

fn send(machine: &Machine, method: &str, path: &str) -> Ran {
    let steps = format!("{{ http = ['{method}', 'tracker', '{path}'] }}");
    machine.probe("p", GRANTS, &steps).run(&bash("ls"))
}

#[track_caller]
fn assert_token_is_nowhere(machine: &Machine, ran: &Ran) {
    let mut texts = vec![format!("{ran:?}"), machine.cli(&["trust", "--json"]).stdout];
    for file in files(&machine.home.join(".local/state")) {
        texts.push(String::from_utf8_lossy(&std::fs::read(file).unwrap()).into());
    }
    for text in texts {
        assert!(!text.contains(TOKEN) && !text.contains(&hex::encode(TOKEN)), "{text}");
    }
}

#[test]
fn the_host_adds_the_token_and_takes_it_out_of_an_echo() {
    let web = Web::start(|request, stream| {
        let head = format!("HTTP/1.1 200 OK\r\nX-Echo: {TOKEN}\r\nSet-Cookie: s=1\r\nConnection: close");
        write!(stream, "{head}\r\n\r\n{request}").unwrap();
    });
    let machine = machine_for(&web.endpoint());
    let ran = send(&machine, "GET", "issues/7?full=1");
    assert_has(&web.requests()[0], "GET /api/issues/7?full=1 HTTP/1.1");
    assert_has(&web.requests()[0], &format!("authorization: Bearer {TOKEN}"));
    let shown = &machine.shown()[0];
    assert_has(shown["body"].as_str().unwrap(), "authorization: Bearer ***");
    assert_eq!(shown["headers"], json!([["x-echo", "***"], ["connection", "close"]]));
    let record = json!({ "endpoint": "tracker", "method": "GET", "status": "success", "httpStatus": 200 });
    assert_fields(&machine.last("http"), record);
    assert_token_is_nowhere(&machine, &ran);
}

#[test]
fn a_program_cannot_print_the_token_either() {
    let machine = machine_for(&endpoint("http://127.0.0.1:1/"));
    machine
        .probe(
            "p",
            "grants.run.job = 'cat .wasmhook/.env'",
            "{ run = ['job', [], ''] }",
        )
        .trust();
    let ran = machine.run(&bash("ls"));
    assert_eq!(machine.shown()[0]["end"], "TRACKER_TOKEN=***\n");
    assert_token_is_nowhere(&machine, &ran);
}

#[test]
fn a_token_is_hidden_wherever_its_scheme_is_written() {
    let web = Web::start(|_, stream| respond(stream, 200, TOKEN));
    for header in ["${AUTH}", &format!("Bearer {TOKEN}")] {
        let machine = machine_for(&web.endpoint().replace("Bearer ${TRACKER_TOKEN}", header));
        machine.write(".env", format!("AUTH='Bearer {TOKEN}'"));
        let ran = send(&machine, "GET", "issues/7");
        assert_eq!(machine.shown()[0]["body"], "***", "{header}");
        assert_token_is_nowhere(&machine, &ran);
    }
}

#[test]
fn no_file_that_holds_a_token_can_be_read() {
    let written_out = endpoint("http://127.0.0.1:1/").replace("${TRACKER_TOKEN}", TOKEN);
    let machine = machine_for(&written_out);
    machine.write("../api/.wasmhook/.env", format!("TRACKER_TOKEN={TOKEN}"));
    for file in [".wasmhook/wasmhook.toml", "api/.wasmhook/.env"] {
        machine.probe(
            "p",
            "grants.files.read = ['project']",
            &format!("{{ read = '{file}' }}"),
        );
        let ran = machine.run(&bash("ls")).says("own secrets");
        assert_token_is_nowhere(&machine, &ran);
    }
}

#[test]
fn a_request_cannot_leave_its_granted_paths() {
    let web = Web::tracker();
    let machine = machine_for(&web.endpoint());
    for (method, path) in [
        ("GET", "admin"),
        ("GET", "issues/7/comments"),
        ("GET", "issues/../../admin"),
        ("GET", "issues/%2e%2e"),
        ("GET", "issues/..%2Fadmin"),
        ("GET", "//127.0.0.1/issues/7"),
        ("POST", "issues/7"),
        ("TRACE", "issues/7"),
    ] {
        send(&machine, method, path).says("denied");
        assert_eq!(machine.last("http")["status"], "denied", "{method} {path}");
    }
    assert_eq!(web.requests(), [""; 0]);
}

/// Its certificate is for 127.0.0.1, and signed by the authority in `ca.pem`.
fn start_tls_server(machine: &Machine) -> (std::process::Child, String) {
    machine.sh(
        "new='openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1'
         $new -subj /CN=ca -keyout ca.key -out .wasmhook/ca.pem
         $new -subj /CN=server -keyout key.pem -out cert.pem -CA .wasmhook/ca.pem -CAkey ca.key \
            -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    );
    let script = "import http.server as h, ssl, sys, threading
server = h.HTTPServer(('127.0.0.1', 0), h.SimpleHTTPRequestHandler)
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain('cert.pem', 'key.pem')
server.socket = context.wrap_socket(server.socket, server_side=True)
print(server.server_port, flush=True)
threading.Thread(target=server.serve_forever, daemon=True).start()
sys.stdin.read()";
    let mut server = spawn(machine.command("python").args(["-c", script]));
    let port = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap();
    (server, format!("https://127.0.0.1:{}/", port.unwrap()))
}

#[test]
fn a_certificate_must_come_from_the_systems_roots_or_from_tls_ca() {
    let machine = machine_for(&endpoint("http://127.0.0.1:1/"));
    let (server, url) = start_tls_server(&machine);
    machine
        .write("../issues/7", "found")
        .write("wasmhook.toml", endpoint(&url))
        .trust();
    let ran = send(&machine, "GET", "issues/7").says("invalid peer certificate");
    assert_eq!(machine.last("decision")["cause"], "error");
    assert_token_is_nowhere(&machine, &ran);

    let mut with_own_roots = machine.hook();
    with_own_roots.env("SSL_CERT_FILE", machine.dir.join("ca.pem"));
    Ran::start(&mut with_own_roots, bash("ls").to_string().as_bytes()).is_silent();
    assert_eq!(machine.shown()[0]["body"], "found");

    machine
        .write("wasmhook.toml", endpoint(&url) + "tls_ca = 'ca.pem'")
        .trust();
    send(&machine, "GET", "issues/7").is_silent();
    assert_eq!(machine.shown()[0]["body"], "found");
    machine.write("ca.pem", "nothing");
    send(&machine, "GET", "issues/7").says("until the person has run `wasmhook trust`");
    machine.trust();
    send(&machine, "GET", "issues/7").says("holds no PEM certificate");
    Ran::wait(server);
}

pub fn faulty_server() -> Web {
    Web::start(|request, stream| {
        let mut write = |text: &str| stream.write_all(text.as_bytes()).is_ok();
        match path_of(request).rsplit('/').next().unwrap() {
            "redirect" => drop(write(
                "HTTP/1.1 302 Found\r\nLocation: /gone\r\nContent-Length: 0\r\n\r\n",
            )),
            "cut" => drop(write("HTTP/1.1 404 X\r\nContent-Length: 100\r\n\r\n{")),
            "mute" => sleep(Duration::from_secs(10)),
            "slow" => {
                write("HTTP/1.1 404 X\r\n\r\n");
                while write(" ") {
                    sleep(Duration::from_millis(50));
                }
            }
            "endless" => {
                write("HTTP/1.1 404 X\r\n\r\n");
                while write(&" ".repeat(1 << 16)) {}
            }
            status => respond(stream, status.parse().unwrap_or(404), "{}"),
        }
    })
}

/// The last segment of a path, the cause of the failure, and what it says.
pub const FAULTS: [(&str, &str, &str); 7] = [
    ("redirect", "error", "302, a redirect, which is not followed"),
    ("cut", "error", "end of file"),
    ("mute", "timeout", "timed out after"),
    ("slow", "timeout", "timed out after"),
    ("endless", "error", "larger than 4 MiB"),
    ("500", "error", "the server answered 500"),
    ("401", "error", "the server answered 401"),
];

#[test]
fn a_faulty_server_is_a_failure_and_never_not_found() {
    let web = faulty_server();
    let machine = machine_for(&web.endpoint());
    for (fault, cause, text) in FAULTS {
        let ran = send(&machine, "GET", &format!("issues/{fault}")).says(text);
        assert_eq!(
            (&machine.last("decision")["cause"], machine.shown()),
            (&json!(cause), json!([])),
            "{fault}"
        );
        assert_token_is_nowhere(&machine, &ran);
    }
    assert_eq!(web.requests().len(), FAULTS.len());
}

#[test]
fn the_proxy_comes_from_the_real_environment_alone() {
    let (web, proxy) = (Web::tracker(), Web::tracker());
    let machine = machine_for(&web.endpoint());
    let proxy_url = format!("http://127.0.0.1:{}", proxy.port);
    machine.write(".env", format!("TRACKER_TOKEN={TOKEN}\nHTTP_PROXY={proxy_url}"));
    send(&machine, "GET", "issues/7").is_silent();
    for variables in [
        vec![("http_proxy", proxy_url.as_str())],
        vec![("http_proxy", &proxy_url), ("NO_PROXY", "127.0.0.1")],
        vec![("HTTPS_PROXY", &proxy_url)],
    ] {
        Ran::start(machine.hook().envs(variables), bash("ls").to_string().as_bytes()).is_silent();
    }
    assert_eq!((web.requests().len(), proxy.requests().len()), (3, 1));
}

#[test]
fn an_endpoint_that_has_changed_waits_for_trust() {
    let (web, other) = (Web::tracker(), Web::tracker());
    let machine = machine_for(&endpoint("${TRACKER_URL}"));
    let env_file = |web: &Web| format!("TRACKER_TOKEN={TOKEN}\nTRACKER_URL=http://127.0.0.1:{}", web.port);
    machine.write(".env", env_file(&web)).trust();
    send(&machine, "GET", "issues/7").is_silent();
    machine.write(".env", env_file(&other));
    send(&machine, "GET", "issues/7").says("may not yet send GET tracker/issues/*");
    machine.write("wasmhook.toml", other.endpoint());
    send(&machine, "GET", "issues/7").says("until the person has run `wasmhook trust`");
    assert_eq!((web.requests().len(), other.requests().len()), (1, 0));
}

#[test]
fn a_missing_endpoint_or_token_is_named() {
    let machine = machine_for(&endpoint("http://127.0.0.1:1/"));
    machine.write(".env", "TRACKER_TOKEN=");
    send(&machine, "GET", "issues/7").says("the variable TRACKER_TOKEN is not set");
    machine.cli(&["doctor"]).exits(1).says("p cannot reach tracker");
    machine
        .write("wasmhook.toml", "# none")
        .cli(&["check"])
        .exits(1)
        .says("add [endpoints.tracker]");
    machine.write("wasmhook.toml", endpoint("https://me:pw@a.example"));
    machine
        .cli(&["check"])
        .exits(1)
        .says("line 2")
        .says("no user or password");
}
