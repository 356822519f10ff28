//! A database for one test: a SQLite file, or a PostgreSQL server of its own.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, geteuid, kill_process};
use sqlx::{AnyConnection, Connection};

use super::process::eventually;

/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65534;

pub struct Database {
    pub url: String,
    port: u16,
    server: Option<Child>,
    folder: tempfile::TempDir,
}

/// Makes two tests of a function that takes a `Database`.
macro_rules! on_both_databases {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            use $crate::service::database::Database;

            #[test]
            fn sqlite() {
                super::$test(Database::sqlite());
            }

            #[test]
            fn postgres() {
                super::$test(Database::postgres());
            }
        }
    )+};
}
pub(crate) use on_both_databases;

impl Database {
    pub fn sqlite() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let url = format!("sqlite://{}/presync.db?mode=rwc", folder.path().display());
        Self { url, port: 0, server: None, folder }
    }

    pub fn postgres() -> Self {
        let folder = tempfile::tempdir().unwrap();
        if geteuid().is_root() {
            std::os::unix::fs::chown(folder.path(), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let url = format!("postgres://presync:db-password@127.0.0.1:{port}/postgres");
        let mut database = Self { url, port, server: None, folder };
        let options =
            ["--username=presync", "--auth=trust", "--no-sync", "--encoding=UTF8", "--no-locale"];
        let made = database
            .program("initdb")
            .args(options)
            .output()
            .expect("initdb must be on PATH; use scripts/test");
        assert!(made.status.success(), "{}", String::from_utf8_lossy(&made.stderr));
        database.start();
        database
    }

    fn program(&self, name: &str) -> Command {
        let mut program = Command::new(name);
        program.current_dir(self.folder.path()).env("PGDATA", self.folder.path().join("data"));
        if geteuid().is_root() {
            program.uid(NOBODY).gid(NOBODY);
        }
        program
    }

    pub fn is_postgres(&self) -> bool {
        self.port != 0
    }

    pub fn start(&mut self) {
        let mut postgres = self.program("postgres");
        postgres.args([
            "-h",
            "127.0.0.1",
            "-p",
            &self.port.to_string(),
            "-k",
            "",
            "-c",
            "fsync=off",
        ]);
        self.server = Some(postgres.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
        eventually("PostgreSQL to start", || self.with_connection(async |_| ()));
    }

    /// Ends the server without a checkpoint, as a crash would.
    pub fn stop(&mut self) {
        if let Some(mut server) = self.server.take() {
            kill_process(Pid::from_child(&server), Signal::QUIT).unwrap();
            server.wait().unwrap();
        }
    }

    /// `None` if there is no connection to be had.
    pub fn with_connection<T>(&self, work: impl AsyncFnOnce(&mut AnyConnection) -> T) -> Option<T> {
        sqlx::any::install_default_drivers();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        runtime.block_on(async {
            let mut connection = AnyConnection::connect(&self.url).await.ok()?;
            let result = work(&mut connection).await;
            connection.close().await.ok()?;
            Some(result)
        })
    }

    pub fn execute(&self, statements: &str) {
        let statements = sqlx::AssertSqlSafe(statements.to_owned());
        self.with_connection(async |connection| {
            sqlx::raw_sql(statements).execute(connection).await
        })
        .unwrap()
        .unwrap();
    }

    /// Counts the rows of `table`, which may go on with a condition.
    pub fn count(&self, table: &str) -> i64 {
        let query =
            sqlx::query_scalar(sqlx::AssertSqlSafe(format!("SELECT COUNT(*) FROM {table}")));
        self.with_connection(async |connection| query.fetch_one(connection).await).unwrap().unwrap()
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        self.stop();
    }
}
