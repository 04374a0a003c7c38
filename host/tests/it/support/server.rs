//! A throwaway MariaDB on a free loopback port. With `MYSQL_PREFIX` set, it is the MySQL installed there.

use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::keeper::Keeper;
use super::{Machine, Ran};

/// With all that dotenvy reads differently.
pub const PASSWORD: &str = "pa$word #1 é";

const START: &str = r#"
common="--no-defaults --datadir=$1/data --user=$(id -un)"
if [ -n "$MYSQL_PREFIX" ]; then
  "$MYSQL_PREFIX/bin/mysqld" $common --initialize-insecure
  server="$MYSQL_PREFIX/bin/mysqld $common --mysqlx=OFF"
else
  mariadb-install-db $common --auth-root-authentication-method=normal --skip-test-db
  server="$(PATH=$PATH:/usr/sbin command -v mariadbd) $common"
fi
$server --bind-address=127.0.0.1 --port="$2" --socket="$1/socket" --pid-file="$1/pid" --character-set-server=utf8mb4 \
  --innodb-flush-log-at-trx-commit=0 OPTIONS &
read -r _ || true
kill -9 $! || true
wait || true
rm -rf "$1"
"#;

const WITH_TLS: &str = r#"--ssl-ca="$1/ca.pem" --ssl-cert="$1/server.pem" --ssl-key="$1/server.key""#;
/// MySQL and newer versions of MariaDB would make a certificate for themselves.
const WITHOUT_TLS: &str = r#"$([ -n "$MYSQL_PREFIX" ] && echo --tls-version= || echo --skip-ssl)"#;

pub struct Server {
    pub folder: PathBuf,
    pub port: u16,
    keeper: Keeper,
}

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// Makes this URL the machine's database `ki_dev`, with the password in `.env`.
pub fn point_at(machine: &Machine, url: &str, keys: &str) {
    machine
        .write(
            "wasmhook.toml",
            format!("[databases.ki_dev]\nurl = '{url}'\npassword_env = 'DB_PASSWORD'\n{keys}\n"),
        )
        .write(".env", format!("DB_PASSWORD='{PASSWORD}'\n"));
}

/// What a server's own client prints for SQL that must succeed.
#[track_caller]
pub fn run_sql(mut client: Command, sql: &str) -> String {
    Ran::start(&mut client, sql.as_bytes()).exits(0).stdout.trim().into()
}

impl Server {
    pub fn shared() -> &'static Self {
        static SHARED: OnceLock<Server> = OnceLock::new();
        SHARED.get_or_init(Self::start)
    }

    pub fn start() -> Self {
        Self::start_with(WITH_TLS)
    }

    pub fn without_tls() -> Self {
        Self::start_with(WITHOUT_TLS)
    }

    /// With no certificate of ours, unless the options name it.
    pub fn start_with(options: &str) -> Self {
        let port = free_port();
        let mut keeper = Keeper::start(&START.replace("OPTIONS", options), &[port]);
        let folder = keeper.folder.clone();
        keeper.wait_until(|| Ran::start(&mut client(&folder), b"SELECT 1").code == 0);
        let server = Self { folder, port, keeper };
        let accounts = ["hooks@localhost", "hooks@'127.0.0.1'"];
        let grant =
            |account| format!("CREATE USER {account} IDENTIFIED BY '{PASSWORD}'; GRANT ALL ON *.* TO {account};");
        server.sql(&accounts.map(grant).concat());
        server
    }

    pub fn client(&self) -> Command {
        client(&self.folder)
    }

    #[track_caller]
    pub fn sql(&self, sql: &str) -> String {
        run_sql(self.client(), sql)
    }

    /// Gives a machine the database `ki_dev`: a schema of its own, with a result for task 425, on an account that may do everything.
    pub fn attach(&self, machine: &Machine, keys: &str) -> String {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        let schema = format!("tasks{}", NEXT.fetch_add(1, Ordering::Relaxed));
        self.sql(&format!(
            "CREATE DATABASE {schema}; USE {schema}; {}",
            std::fs::read_to_string(super::repo("policies/tasks.sql")).unwrap()
        ));
        let url = format!("mysql://hooks@localhost:{}/{schema}", self.port);
        point_at(machine, &url, keys);
        schema
    }

    pub fn connections(&self, schema: &str) -> String {
        self.sql(&format!(
            "SELECT COUNT(*) FROM information_schema.processlist WHERE db = '{schema}' AND user = 'hooks'"
        ))
    }

    /// As `kill -9` does.
    pub fn stop(&mut self) {
        self.keeper.stop();
    }
}

fn client(folder: &Path) -> Command {
    let program = std::env::var("MYSQL_PREFIX").map_or("mariadb".into(), |prefix| format!("{prefix}/bin/mysql"));
    let mut client = Command::new(program);
    client
        .args([
            "--no-defaults",
            "-uroot",
            "-NBn",
            "--default-character-set=utf8mb4",
            "--socket",
        ])
        .arg(folder.join("socket"));
    client
}
