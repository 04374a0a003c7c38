//! A script that sets a server up in a scratch folder, and keeps it running as long as the test process lives.

use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use super::eventually;

/// `ca.pem` signs `server.pem`, `client.pem` and `nameless.pem`, which names no host.
const CERTIFICATES: &str = r#"
cd "$1"
openssl req -x509 -newkey rsa:2048 -nodes -keyout ca.key -out ca.pem -subj /CN=test-ca
openssl req -x509 -newkey rsa:2048 -nodes -keyout other.key -out other.pem -subj /CN=other-ca
openssl req -newkey rsa:2048 -nodes -keyout server.key -out server.csr -subj /CN=localhost
openssl req -new -key other.key -out client.csr -subj /CN=certified
echo subjectAltName=DNS:localhost >names
echo basicConstraints=CA:FALSE >no-names
sign() { openssl x509 -req -CA ca.pem -CAkey ca.key -CAcreateserial "$@"; }
sign -in server.csr -extfile names -out server.pem
sign -in server.csr -extfile no-names -out nameless.pem
sign -in client.csr -extfile no-names -out client.pem
cp other.key client.key
# From 3.2 on, OpenSSL writes version 3 unless it is told otherwise.
openssl req -x509v1 -key server.key -subj /CN=localhost -config /dev/null -out version-1.pem ||
  sign -in server.csr -out version-1.pem
"#;

pub struct Keeper {
    pub folder: PathBuf,
    script: Child,
}

impl Keeper {
    /// The script gets the folder and the ports as arguments. It is to end the server when its standard input closes,
    /// which happens when the test process ends, however it ends.
    pub fn start(script: &str, ports: &[u16]) -> Self {
        let folder = tempfile::tempdir().unwrap().keep();
        let log = std::fs::File::create(folder.join("log")).unwrap();
        let script = Command::new("sh")
            .args(["-ec", &format!("{CERTIFICATES}{script}"), "sh"])
            .arg(&folder)
            .args(ports.iter().map(u16::to_string))
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(log)
            .spawn()
            .unwrap();
        Self { folder, script }
    }

    pub fn wait_until(&mut self, is_ready: impl Fn() -> bool) {
        eventually(|| {
            let log = std::fs::read_to_string(self.folder.join("log")).unwrap();
            assert!(
                self.script.try_wait().unwrap().is_none(),
                "the server did not start; scripts/test installs it:\n{log}"
            );
            is_ready()
        });
    }

    pub fn stop(&mut self) {
        drop(self.script.stdin.take());
        self.script.wait().unwrap();
    }
}
