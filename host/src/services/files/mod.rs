//! The `files` service: where things are, and the files below granted roots.

mod binding;
mod grant;

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use wasmtime::component::{HasSelf, Linker};

use super::{Cap, Context, Effect, Folder, Refused, Service, Services};
use crate::os::{self, folders};
use crate::util::disk::{self, MIB, RegularFile};
use grant::FilesGrant;

const MAX_FILE: u64 = 4 * MIB;
const MAX_BYTES_IN_RUN: usize = 16 << 20;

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
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Response {
    #[serde(rename = "text")]
    Path(Option<String>),
    Exists(bool),
    Bytes(#[serde(with = "hex")] Vec<u8>),
}

impl Service for Files {
    type Grant = Option<FilesGrant>;
    type Request = Request;
    type Response = Response;

    const CAP: Cap = Cap::FILES_AND_GIT;

    fn link<T: Send>(linker: &mut Linker<T>, services_of: fn(&mut T) -> &mut Services) -> wasmtime::Result<()> {
        crate::wit::files::add_to_linker::<T, HasSelf<Services>>(linker, services_of)
    }

    fn effect(request: &Request) -> Effect<Response> {
        match request {
            Request::Locate(_) | Request::Resolve(_) | Request::Exists(_) | Request::Read(_) => Effect::None,
        }
    }

    fn may_borrow(request: &Request, grant: &Self::Grant, context: &Context) -> bool {
        match request {
            Request::Locate(_) | Request::Resolve(_) => true,
            Request::Exists(path) | Request::Read(path) => GrantedPath::check(path, grant, context).is_ok(),
        }
    }

    async fn answer(&mut self, request: &Request, grant: &Self::Grant, context: &Context) -> Result<Response, Refused> {
        Ok(match request {
            Request::Locate(folder) => Response::Path(context.locate_as_text(*folder)),
            Request::Resolve(path) => Response::Path(Some(context.resolve(path)?.to_string_lossy().into())),
            Request::Exists(path) => Response::Exists(GrantedPath::check(path, grant, context)?.exists()?),
            Request::Read(path) => Response::Bytes(self.read(&GrantedPath::check(path, grant, context)?, context)?),
        })
    }

    fn describe_response(response: &Response) -> String {
        match response {
            Response::Bytes(bytes) => format!("{} bytes", bytes.len()),
            other => serde_json::json!(other).to_string(),
        }
    }
}

impl Files {
    fn read(&mut self, path: &GrantedPath<'_>, context: &Context) -> Result<Vec<u8>, Refused> {
        if is_our_env_file(&path.real(), context) {
            return Err(Refused::Denied(format!(
                "{} holds wasmhook's own secrets",
                path.as_given
            )));
        }
        let bytes = path.read().map_err(|error| path.error(&error))?;
        self.bytes_read += bytes.len();
        if self.bytes_read > MAX_BYTES_IN_RUN {
            return Err(Refused::error("one run may read 16 MiB of files"));
        }
        Ok(bytes)
    }
}

fn is_our_env_file(real_path: &Path, context: &Context) -> bool {
    let is_env_of = |dir: &Path| disk::real_path(&dir.join(".env")).is_ok_and(|env| env == real_path);
    is_env_of(&context.environment.dir) || folders::config().is_ok_and(|user_dir| is_env_of(&user_dir))
}

/// A path that really lies below a granted root.
struct GrantedPath<'a> {
    as_given: &'a str,
    /// The root's named folder, and the way from there.
    folder: PathBuf,
    below: PathBuf,
}

impl<'a> GrantedPath<'a> {
    fn check(path: &'a str, grant: &Option<FilesGrant>, context: &Context) -> Result<Self, Refused> {
        let real = context.resolve(path)?;
        for root in grant.iter().flat_map(|grant| &grant.read) {
            if let Some(folder) = context.locate(root.folder)
                && let Ok(below) = real.strip_prefix(&folder)
                && below.starts_with(&root.below)
            {
                return Ok(Self {
                    as_given: path,
                    below: below.into(),
                    folder,
                });
            }
        }
        Err(Refused::Denied(format!("{path} is not below a granted root")))
    }

    fn real(&self) -> PathBuf {
        self.folder.join(&self.below)
    }

    fn exists(&self) -> Result<bool, Refused> {
        match self.real().try_exists() {
            Ok(exists) => Ok(exists),
            Err(error) if error.kind() == io::ErrorKind::NotADirectory => Ok(false),
            Err(error) => Err(self.error(&error)),
        }
    }

    fn read(&self) -> io::Result<Vec<u8>> {
        RegularFile::check(os::files::open_beneath(&self.folder, &self.below)?)?.read(MAX_FILE)
    }

    fn error(&self, error: &io::Error) -> Refused {
        Refused::Error(format!("{}: {error}", self.as_given))
    }
}
