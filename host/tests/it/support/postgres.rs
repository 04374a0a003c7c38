//! A throwaway PostgreSQL with SCRAM, and PgBouncer in transaction mode, on free loopback ports.
//! With `POSTGRES_PREFIX` set, it is the PostgreSQL installed there.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::keeper::Keeper;
use super::server::{PASSWORD, free_port, point_at, run_sql};
use super::{Machine, Ran};

const START: &str = r#"
bin=${POSTGRES_PREFIX:-$(ls -d /usr/lib/postgresql/* | tail -n 1)}/bin
ln -s "$bin/psql" psql
printf '"hooks" "%s"\n' 'PASSWORD' >pooled-users
cat >pgbouncer.ini <<END
[databases]
* = host=127.0.0.1 port=$2
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = $3
unix_socket_dir =
auth_type = scram-sha-256
auth_file = pooled-users
pool_mode = transaction
default_pool_size = 1
END
cat >hba.conf <<END
local all postgres trust
local all hooks scram-sha-256
hostssl all encrypted 127.0.0.1/32 scram-sha-256
hostnossl all plain 127.0.0.1/32 scram-sha-256
hostssl all certified 127.0.0.1/32 cert
host all hooks,narrow 127.0.0.1/32 scram-sha-256
END
# Neither runs as root.
if [ "$(id -u)" = 0 ]; then
  chown -R nobody .
  unprivileged="setpriv --reuid=nobody --regid=nogroup --clear-groups"
fi
$unprivileged "$bin/initdb" --no-sync --username=postgres --encoding=UTF8 --locale=C data
cat >>data/postgresql.conf <<END
listen_addresses = '127.0.0.1'
unix_socket_directories = '$1'
hba_file = '$1/hba.conf'
fsync = off
timezone = UTC
dynamic_shared_memory_type = mmap
ssl = on
ssl_ca_file = '$1/ca.pem'
ssl_cert_file = '$1/server.pem'
ssl_key_file = '$1/server.key'
END
$unprivileged "$bin/postgres" -D data -p "$2" &
server=$!
$unprivileged "$(PATH=$PATH:/usr/sbin command -v pgbouncer)" pgbouncer.ini &
read -r _ || true
kill -QUIT $server || true
kill -9 $! || true
wait || true
rm -rf "$1"
"#;

pub struct Postgres {
    pub folder: PathBuf,
    pub port: u16,
    pub pooler_port: u16,
    keeper: Keeper,
}

impl Postgres {
    pub fn shared() -> &'static Self {
        static SHARED: OnceLock<Postgres> = OnceLock::new();
        SHARED.get_or_init(Self::start)
    }

    pub fn start() -> Self {
        let (port, pooler_port) = (free_port(), free_port());
        let mut keeper = Keeper::start(&START.replace("PASSWORD", PASSWORD), &[port, pooler_port]);
        let folder = keeper.folder.clone();
        keeper.wait_until(|| {
            folder.join("psql").exists()
                && Ran::start(&mut client(&folder, port, "postgres"), b"SELECT 1").code == 0
                && std::net::TcpStream::connect(("127.0.0.1", pooler_port)).is_ok()
        });
        let server = Self {
            folder,
            port,
            pooler_port,
            keeper,
        };
        for role in ["hooks SUPERUSER", "narrow", "encrypted", "plain", "certified"] {
            server.sql("postgres", &format!("CREATE USER {role} PASSWORD '{PASSWORD}'"));
        }
        server
    }

    pub fn client(&self, database: &str) -> Command {
        client(&self.folder, self.port, database)
    }

    #[track_caller]
    pub fn sql(&self, database: &str, sql: &str) -> String {
        run_sql(self.client(database), sql)
    }

    /// Gives a machine the database `ki_dev`: one of its own, with a result for task 425, on a superuser's account.
    pub fn attach(&self, machine: &Machine, keys: &str) -> String {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        let database = format!("tasks{}", NEXT.fetch_add(1, Ordering::Relaxed));
        self.sql("postgres", &format!("CREATE DATABASE {database}"));
        self.sql(
            &database,
            &std::fs::read_to_string(super::repo("policies/tasks.sql")).unwrap(),
        );
        point_at(
            machine,
            &format!("postgres://hooks@localhost:{}/{database}", self.port),
            keys,
        );
        database
    }

    /// The same through PgBouncer, which has one connection to the database.
    pub fn attach_pooled(&self, machine: &Machine, keys: &str) -> String {
        let database = self.attach(machine, keys);
        point_at(
            machine,
            &format!("postgres://hooks@localhost:{}/{database}", self.pooler_port),
            keys,
        );
        database
    }

    /// What the account `hooks` is running there, or has a transaction open for.
    pub fn activity(&self, database: &str) -> String {
        let sql = format!(
            "SELECT query FROM pg_stat_activity WHERE datname = '{database}' AND usename = 'hooks' AND state <> 'idle'"
        );
        self.sql("postgres", &sql)
    }

    /// As a crash does.
    pub fn stop(&mut self) {
        self.keeper.stop();
    }
}

fn client(folder: &Path, port: u16, database: &str) -> Command {
    let mut client = Command::new(folder.join("psql"));
    client
        .env_clear()
        .env("PGCLIENTENCODING", "UTF8")
        .args(["-XAtq", "-v", "ON_ERROR_STOP=1", "-U", "postgres", "-d", database])
        .args(["-p", &port.to_string(), "-h"])
        .arg(folder);
    client
}
