//! The `files` service: where things are, and the files below granted roots.

mod binding;
mod grant;
mod granted_path;
mod reading;
mod writing;

use std::io;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use wasmtime::component::{HasSelf, Linker};

pub use grant::Root;
pub(super) use granted_path::GrantedPath;

use super::secret_files::SecretFiles;
use super::{Cap, Context, Effect, Folder, Refused, Service, Services};
use crate::model::{Note, Status};
use crate::util::disk::MIB;
use crate::util::text::cut_chars;
use grant::FilesGrant;
use reading::Entry;
use writing::Change;

const MAX_FILE: u64 = 4 * MIB;
const MAX_BYTES_IN_RUN: usize = 16 << 20;
/// Low, since each gets an audit record.
const CHANGES_CAP: Cap = Cap {
    limit: 1000,
    what: "changes to files",
};

#[derive(Default)]
pub struct Files {
    bytes_read: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Request {
    Locate(Folder),
    Resolve(String),
    Exists(String),
    Read(String),
    Stat(String),
    Entries(String),
    Range { path: String, offset: u64, length: u32 },
    Change { path: String, change: Change },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Response {
    #[serde(rename = "text")]
    Path(Option<String>),
    Exists(bool),
    Bytes(#[serde(with = "hex")] Vec<u8>),
    Entry(Option<Entry>),
    Entries(Vec<Entry>),
    /// False if the run is not for real.
    Changed(bool),
}

impl Service for Files {
    type Grant = Option<FilesGrant>;
    type Request = Request;
    type Response = Response;

    const CAP: Cap = Cap::FILES_AND_GIT;

    fn link<T: Send>(linker: &mut Linker<T>, services_of: fn(&mut T) -> &mut Services) -> wasmtime::Result<()> {
        crate::wit::files::add_to_linker::<T, HasSelf<Services>>(linker, services_of)
    }

    fn cap(request: &Request) -> Cap {
        match request {
            Request::Change { .. } => CHANGES_CAP,
            _ => Self::CAP,
        }
    }

    fn effect(request: &Request) -> Effect<Response> {
        match request {
            Request::Locate(_)
            | Request::Resolve(_)
            | Request::Exists(_)
            | Request::Read(_)
            | Request::Stat(_)
            | Request::Entries(_)
            | Request::Range { .. } => Effect::None,
            Request::Change { .. } => Effect::Outside {
                stand_in: Response::Changed(false),
            },
        }
    }

    /// A change is checked here too, so that a dry run shows what would be refused.
    fn authorize(request: &Request, _grant: &Self::Grant, context: &Context) -> Result<(), Refused> {
        if let Request::Change { path, change } = request {
            change.check(path, context)?;
        }
        Ok(())
    }

    fn may_borrow(request: &Request, _grant: &Self::Grant, context: &Context) -> bool {
        match request {
            Request::Locate(_) | Request::Resolve(_) => true,
            Request::Exists(path)
            | Request::Read(path)
            | Request::Stat(path)
            | Request::Entries(path)
            | Request::Range { path, .. } => GrantedPath::to_read(path, context).is_ok(),
            Request::Change { .. } => false,
        }
    }

    async fn answer(
        &mut self,
        request: &Request,
        _grant: &Self::Grant,
        context: &Context,
    ) -> Result<Response, Refused> {
        Ok(match request {
            Request::Locate(folder) => Response::Path(context.locate_as_text(*folder)),
            Request::Resolve(path) => Response::Path(Some(context.resolve(path)?.to_string_lossy().into())),
            Request::Exists(path) => Response::Exists(look(path, context, reading::stat)?.is_some()),
            Request::Stat(path) => Response::Entry(stat(path, context)?),
            Request::Entries(path) => Response::Entries(look(path, context, reading::entries)?),
            Request::Read(path) => Response::Bytes(self.read(path, context, reading::whole)?),
            Request::Range { path, offset, length } => {
                Response::Bytes(self.read(path, context, |path| reading::range(path, *offset, *length))?)
            }
            Request::Change { path, change } => {
                change.apply(&change.check(path, context)?)?;
                Response::Changed(true)
            }
        })
    }

    fn note(
        request: &Request,
        _grant: &Self::Grant,
        answer: Result<&Response, &Refused>,
        _duration: Duration,
    ) -> Option<Note> {
        let Request::Change { path, change } = request else {
            return None;
        };
        Some(Note::Write {
            action: change.into(),
            path: cut_chars(path, 500).into(),
            bytes: change.bytes().map(<[u8]>::len),
            status: match answer {
                Ok(Response::Changed(true)) => Status::Success,
                Ok(_) => Status::Skipped,
                Err(refused) => refused.status(),
            },
            error: answer.err().map(Refused::to_string),
        })
    }

    fn describe_request(request: &Request) -> String {
        let Request::Change { path, change } = request else {
            return serde_json::json!(request).to_string();
        };
        let text = String::from_utf8_lossy(change.bytes().unwrap_or_default());
        format!("{} {path} {:?}", <&str>::from(change), cut_chars(&text, 200))
    }

    fn describe_response(response: &Response) -> String {
        match response {
            Response::Bytes(bytes) => format!("{} bytes", bytes.len()),
            other => serde_json::json!(other).to_string(),
        }
    }
}

impl Files {
    fn read(
        &mut self,
        path: &str,
        context: &Context,
        read: impl FnOnce(&GrantedPath<'_>) -> io::Result<Vec<u8>>,
    ) -> Result<Vec<u8>, Refused> {
        let granted = GrantedPath::to_read(path, context)?;
        SecretFiles::locate(context).refuse(&granted.real(), path)?;
        let bytes = read(&granted).map_err(|error| granted.error(&error))?;
        self.bytes_read += bytes.len();
        if self.bytes_read > MAX_BYTES_IN_RUN {
            return Err(Refused::error("one run may read 16 MiB of files"));
        }
        Ok(bytes)
    }
}

fn look<T>(path: &str, context: &Context, at: impl FnOnce(&GrantedPath<'_>) -> io::Result<T>) -> Result<T, Refused> {
    let granted = GrantedPath::to_read(path, context)?;
    at(&granted).map_err(|error| granted.error(&error))
}

/// After the tool of a test case, the files that it would have written count as there.
fn stat(path: &str, context: &Context) -> Result<Option<Entry>, Refused> {
    let found = look(path, context, reading::stat)?;
    let Some(fixtures) = context.fixtures().filter(|_| found.is_none()) else {
        return Ok(found);
    };
    let real = context.resolve(path)?;
    let mut written = fixtures.written.iter().flat_map(|file| context.resolve(file));
    Ok(written.find(|file| *file == real).map(|file| Entry::empty_file(&file)))
}
