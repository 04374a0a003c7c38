//! Stands between the binary and a server on loopback, as a network does.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread;

use super::Machine;

pub struct Relay {
    pub port: u16,
    state: Arc<State>,
}

#[derive(Default)]
struct State {
    is_mute: AtomicBool,
    connections: AtomicUsize,
}

impl Relay {
    pub fn to(server_port: u16) -> Self {
        Self::misspelling(server_port, None)
    }

    /// Spoils a word wherever it passes, so that the other side does not know it.
    pub fn misspelling(server_port: u16, word: Option<&'static str>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let relay = Self {
            port: listener.local_addr().unwrap().port(),
            state: Arc::default(),
        };
        let state = Arc::clone(&relay.state);
        thread::spawn(move || {
            let mut unanswered = Vec::new();
            for client in listener.incoming().flatten() {
                state.connections.fetch_add(1, SeqCst);
                if state.is_mute.load(SeqCst) {
                    unanswered.push(client);
                    continue;
                }
                let server = TcpStream::connect(("127.0.0.1", server_port)).unwrap();
                pass_on(&client, &server, word);
                pass_on(&server, &client, word);
            }
        });
        relay
    }

    /// Makes a machine reach its database through this relay.
    pub fn put_before(&self, server_port: u16, machine: &Machine) -> &Self {
        let toml = machine.read("wasmhook.toml");
        machine.write(
            "wasmhook.toml",
            toml.replace(&format!(":{server_port}/"), &format!(":{}/", self.port)),
        );
        self
    }

    /// While it is mute, it takes connections and says nothing.
    pub fn set_mute(&self, is_mute: bool) -> &Self {
        self.state.is_mute.store(is_mute, SeqCst);
        self
    }

    pub fn connections(&self) -> usize {
        self.state.connections.load(SeqCst)
    }
}

fn pass_on(from: &TcpStream, to: &TcpStream, word_to_spoil: Option<&'static str>) {
    let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
    thread::spawn(move || {
        let mut buffer = [0; 1 << 16];
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            let bytes = &mut buffer[..length];
            if let Some(word) = word_to_spoil
                && let Some(start) = bytes.windows(word.len()).position(|part| part == word.as_bytes())
            {
                bytes[start] = b'x';
            }
            to.write_all(bytes).ok();
        }
        to.shutdown(Shutdown::Write).ok();
    });
}
