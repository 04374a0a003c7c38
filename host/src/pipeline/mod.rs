//! An event goes in, and the runs that `decide` needs come out.
//!
//! A hook call, `wrap`, `explain`, `test` and `replay` all come through here. They differ in what runs (policies or a
//! script), and in the [`Backend`] behind the services.

mod gate;
mod policies;
mod script;
mod shell;
mod stop;
mod timetable;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use futures_util::future::join_all;

pub use gate::classify;
pub use policies::PolicyRun;
pub use script::{Printed, Script};
pub use stop::StopCount;
pub use timetable::Timetable;

use crate::audit::Rewrite;
use crate::catalog::Catalog;
use crate::decide::Waivers;
use crate::model::{Notice, Run};
use crate::project::Consent;
use crate::services::{Backend, Environment, Services};

pub struct Pipeline<'a> {
    pub catalog: &'a Catalog,
    pub environment: Arc<Environment>,
    pub timetable: Timetable,
    /// A paused policy still runs, but its requests and its rewrite have no effect.
    pub waivers: Waivers,
    /// Which of the policies' outward grants they may use.
    pub consent: &'a Consent,
    /// Hears of each policy's run as it ends, while the others may still be running.
    pub on_run: &'a dyn Fn(&Run),
}

/// All that ran for one event.
#[derive(Default)]
pub struct Evaluation {
    /// Each failed one has been through the failure gate.
    pub runs: Vec<Run>,
    /// The services that each policy used, by its name. Their connections are still open.
    pub services: BTreeMap<String, Services>,
    pub rewrite: Option<Rewrite>,
    /// What the person should know about the files of policies that ran all the same.
    pub notices: Vec<Notice>,
    /// What is wrong with each policy that was loaded, whether or not it ran.
    pub problems: BTreeMap<String, String>,
}

/// What the services of a directory's policies share.
pub fn environment(catalog: &Catalog, backend: Backend) -> Environment {
    Environment {
        dir: catalog.dir.clone(),
        source_folders: catalog.source_folders(),
        databases: catalog.databases(),
        endpoints: catalog.endpoints(),
        backend,
        ..Environment::default()
    }
}

impl<'a> Pipeline<'a> {
    /// With no waivers, and the directory's whole deadline from now.
    pub fn new(catalog: &'a Catalog, environment: Environment) -> Self {
        Self {
            catalog,
            environment: Arc::new(environment),
            timetable: Timetable::from_now(catalog.host_config.deadline),
            waivers: Waivers::default(),
            consent: &Consent::Everything,
            on_run: &|_| {},
        }
    }
}

impl Evaluation {
    /// Lets every policy's services clean up, side by side. Gives what went wrong, for the person.
    pub async fn finish_services(self, deadline: Instant) -> Vec<String> {
        let finishing = self.services.into_values().map(|services| services.finish(deadline));
        join_all(finishing).await.concat()
    }
}
