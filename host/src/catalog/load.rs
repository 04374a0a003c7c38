//! A draft becomes a policy: itself if it loads, else its last good version, else a failure.

use std::path::Path;
use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};

use super::index::{LastGood, ModuleLocation};
use super::{Catalog, Compiled, Module, Policy};
use crate::config::{BUILTIN_PREFIX, Draft, HOST, PolicyConfig, canonical_name, rejected_settings};
use crate::model::source_names::unqualified;
use crate::model::{Cause, Failure, Mode};
use crate::sandbox::Description;
use crate::util::digest;
use crate::util::toml_file::TomlFile;

/// Each may have a worker process.
const COMPILED_AT_ONCE: usize = 8;

/// Until when to wait for a module to be compiled.
#[derive(Clone, Copy)]
pub struct CompileWait {
    /// The shorter wait, when a last good version can run instead.
    pub with_fallback: Instant,
    pub without_fallback: Instant,
}

impl CompileWait {
    /// For commands that a person waits for.
    pub fn unhurried() -> Self {
        let until = Instant::now() + Duration::from_secs(3600);
        Self {
            with_fallback: until,
            without_fallback: until,
        }
    }
}

/// A module that meets its pin and accepts its settings.
struct Described {
    module: Module,
    location: ModuleLocation,
    description: Description,
}

impl Catalog {
    pub async fn load(&self, draft: &Draft, wait: CompileWait) -> Policy {
        let home = self.home_of(&draft.name);
        if let Some(mistake) = &draft.mistake
            && let Some(fallback) = home.fall_back(draft, mistake.clone().into())
        {
            return fallback;
        }
        let current = home.load_as_is(draft, wait).await;
        if let Err(failure) = &current.module
            && let Some(fallback) = home.fall_back(draft, failure.clone())
        {
            return fallback;
        }
        current
    }

    /// The draft itself, compiled, with no last good version behind it.
    pub async fn compile(&self, draft: &Draft) -> Policy {
        let home = self.home_of(&draft.name);
        let policy = home.load_as_is(draft, CompileWait::unhurried()).await;
        self.wait_for_code(policy).await
    }

    /// Every policy as a call would find it, compiled.
    pub async fn compile_all(&self) -> Vec<Compiled> {
        self.compile_each(|_| true).await
    }

    /// The same for the policies with some names.
    pub async fn compile_each(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<Compiled> {
        let compile = async |draft| {
            let policy = self.load(&draft, CompileWait::unhurried()).await;
            Compiled {
                draft,
                policy: self.wait_for_code(policy).await,
            }
        };
        let mut drafts = self.all_drafts().policies;
        drafts.retain(|draft| is_wanted(&draft.name));
        stream::iter(drafts)
            .map(compile)
            .buffered(COMPILED_AT_ONCE)
            .collect()
            .await
    }

    /// The policy that a call would run, as far as that can be told with nothing compiled or asked for its triggers.
    pub fn inspect(&self, draft: &Draft) -> Policy {
        let home = self.home_of(&draft.name);
        let module = match &draft.mistake {
            Some(mistake) => Err(mistake.clone().into()),
            None => home.find_pinned_module(draft).map(|(module, _)| module),
        };
        if let Err(failure) = &module
            && let Some(fallback) = home.fall_back(draft, failure.clone())
        {
            return fallback;
        }
        Policy::of(draft, None, module)
    }

    /// The same for every policy, without what stands in for a broken directory or an unfetched source.
    pub fn inspect_all(&self) -> Vec<Policy> {
        let mut drafts = self.all_drafts().policies;
        drafts.retain(|draft| draft.name != HOST && draft.unfetched.is_none());
        drafts.iter().map(|draft| self.inspect(draft)).collect()
    }

    /// A lock holds while the last good version stands in for a broken TOML.
    pub fn is_locked(&self, draft: &Draft) -> bool {
        let home = self.home_of(&draft.name);
        let was_locked = || home.last_good_policy(draft).is_some_and(|policy| policy.config.locked);
        draft.config.locked || (draft.mistake.is_some() && was_locked())
    }

    async fn wait_for_code(&self, mut policy: Policy) -> Policy {
        if let Ok(module) = &policy.module
            && let Err(failure) = self
                .loader
                .guest(module, CompileWait::unhurried().without_fallback)
                .await
        {
            policy.module = Err(failure);
        }
        policy
    }

    async fn load_as_is(&self, draft: &Draft, wait: CompileWait) -> Policy {
        // Even a policy with a mistake is described if it can be, so that it fails only the calls that it asks for.
        let described = match &draft.mistake {
            Some(mistake) if !draft.has_whole_settings => Err(mistake.clone().into()),
            _ => self.describe(draft, wait).await,
        };
        let description = described.as_ref().ok().map(|described| described.description.clone());
        let module = match &draft.mistake {
            Some(mistake) => Err(mistake.clone().into()),
            None => described.and_then(|described| self.accept(draft, described)),
        };
        Policy::of(draft, description, module)
    }

    /// Checks that the policy has its grants. From then on, this is its last good version.
    fn accept(&self, draft: &Draft, described: Described) -> Result<Module, Failure> {
        let Described {
            module,
            location,
            description,
        } = described;
        if let Some(missing) = draft.config.missing_grants(&description.needs, &self.host_config) {
            let problem = format!("the policy needs what is not granted. Add:\n{}", missing.toml);
            return Err(draft.toml.mistake(&["grants"], problem).into());
        }
        if draft.config.mode == Mode::Off {
            self.forget(&draft.name);
        } else {
            self.remember(&draft.name, LastGood::new(draft, &module, location, description));
        }
        Ok(module)
    }

    async fn describe(&self, draft: &Draft, wait: CompileWait) -> Result<Described, Failure> {
        let (module, location) = self.find_pinned_module(draft)?;
        let label = module_label(draft, &location);
        let description = match self.index.policies.get(&draft.name) {
            Some(last) if draft.parses && last.sha256 == module.sha256 && last.toml == draft.toml.text => {
                last.description.clone()
            }
            _ => self
                .ask_guest(draft, &module, wait)
                .await
                .map_err(|failure| Failure {
                    message: format!("{label} {failure}"),
                    ..failure
                })?
                .map_err(|complaint| rejected_settings(&draft.toml, &complaint))?,
        };
        description
            .check_triggers()
            .map_err(|problem| draft.toml.mistake(&["settings"], problem))?;
        Ok(Described {
            module,
            location,
            description,
        })
    }

    /// The inner error is the guest's own, about its settings.
    async fn ask_guest(
        &self,
        draft: &Draft,
        module: &Module,
        wait: CompileWait,
    ) -> Result<Result<Description, String>, Failure> {
        let until = if self.last_good_policy(draft).is_some() {
            wait.with_fallback
        } else {
            wait.without_fallback
        };
        let described = self
            .loader
            .describe(module, &draft.config.settings_json(), draft.config.limits, until)
            .await?;
        // The description may come from the cache. New bytes take over only once their code is there too.
        let replaces_other_bytes = self
            .index
            .policies
            .get(&draft.name)
            .is_some_and(|last| last.sha256 != module.sha256);
        if replaces_other_bytes {
            self.loader.guest(module, until).await?;
        }
        Ok(described)
    }

    pub(super) fn find_pinned_module(&self, draft: &Draft) -> Result<(Module, ModuleLocation), Failure> {
        let (module, location) = self.find_module(draft)?;
        if let Some(pin) = &draft.config.sha256
            && *pin != module.sha256
        {
            let label = module_label(draft, &location);
            let message = format!("{label} breaks its pin: its sha256 is {}, not {pin}", module.sha256);
            return Err(Failure::new(Cause::Load, message));
        }
        Ok((module, location))
    }

    /// The file that `module` names; or else `NAME.wasm`; or else the built-in that `module` names.
    fn find_module(&self, draft: &Draft) -> Result<(Module, ModuleLocation), Failure> {
        if let Some(failure) = &draft.unfetched {
            return Err(failure.clone());
        }
        let named = draft.config.module.as_deref();
        let builtin = named.and_then(|named| named.strip_prefix(BUILTIN_PREFIX));
        if let (Some(path), None) = (named, builtin) {
            let path = self.dir.join(path);
            let module = self
                .read_module(draft, &path)
                .map_err(|failure| self.failure_if_not_built(draft).unwrap_or(failure))?;
            let location = ModuleLocation::Named(path, module.stamp);
            return Ok((module, location));
        }
        let module = if let Some(path) = &draft.files.wasm {
            self.read_module(draft, path)?
        } else if let Some(name) = builtin {
            let name = canonical_name(name);
            let module = Module::builtin(&name).map_err(|failure| draft.toml.mistake(&["module"], failure))?;
            return Ok((module, ModuleLocation::Builtin(name)));
        } else {
            // It was not listed, but may have appeared since. If not, this gives the error.
            self.read_module(draft, &self.dir.join(format!("{}.wasm", unqualified(&draft.name))))
                .map_err(|failure| {
                    let advice =
                        "install it with `wasmhook add FILE`, or for a built-in policy add module = \"builtin:NAME\"";
                    self.failure_if_not_built(draft)
                        .unwrap_or_else(|| Failure::new(failure.cause, format!("{failure}; {advice}")))
                })?
        };
        let location = ModuleLocation::BesideToml(module.stamp);
        Ok((module, location))
    }

    fn failure_if_not_built(&self, draft: &Draft) -> Option<Failure> {
        Some(Failure::new(Cause::Load, self.not_built(&draft.name)?.to_string()))
    }

    /// Skips reading and hashing a file whose stamp shows it to be the last good one.
    fn read_module(&self, draft: &Draft, path: &Path) -> Result<Module, Failure> {
        if let Some(last_good) = self.index.policies.get(&draft.name)
            && let Some(stamp) = last_good.location.stamp()
            && stamp.holds_for(path)
        {
            return Ok(Module::unchanged(&last_good.sha256, path, stamp));
        }
        Module::read(path)
    }

    /// The last good version, marked with the failure for which it runs in the draft's place.
    fn fall_back(&self, draft: &Draft, failure: Failure) -> Option<Policy> {
        Some(Policy {
            stale: Some(failure),
            ..self.last_good_policy(draft)?
        })
    }

    /// The last good version, if it meets the present pin and can work with the grants that are still given.
    pub(super) fn last_good_policy(&self, draft: &Draft) -> Option<Policy> {
        if self.config_mistake.is_some() {
            return None;
        }
        let last_good = self.index.policies.get(&draft.name)?;
        let mut config = fallback_config(last_good, draft)?;
        self.impose_terms(&draft.name, &mut config);
        let meets_pin = draft.config.sha256.as_ref().is_none_or(|pin| *pin == last_good.sha256);
        let has_grants = config.undefined_database(&self.host_config).is_none()
            && config.undefined_endpoint(&self.host_config).is_none()
            && config
                .missing_grants(&last_good.description.needs, &self.host_config)
                .is_none();
        if !meets_pin || !has_grants {
            return None;
        }
        let module = last_good
            .builtin()
            .unwrap_or_else(|| Module::known(&last_good.sha256, draft.files.wasm.clone()));
        Some(Policy {
            name: draft.name.clone(),
            config,
            config_sha256: last_good.had_toml.then(|| digest::sha256(&last_good.toml)),
            description: Some(last_good.description.clone()),
            module: Ok(module),
            stale: None,
        })
    }
}

/// The last good configuration, less whatever the present files take away from it.
fn fallback_config(last_good: &LastGood, draft: &Draft) -> Option<PolicyConfig> {
    let mut config = PolicyConfig::parse(&TomlFile::with_text(&draft.toml.path, &last_good.toml)).ok()?;
    if draft.parses {
        config.grants = config.grants.within(&draft.config.grants);
    }
    if draft.files.toml.is_none() {
        config.grants.approve = false;
    } else if draft.parses {
        config.mode = draft.config.mode;
        config.locked = draft.config.locked;
    }
    Some(config)
}

/// How a message names the module.
fn module_label(draft: &Draft, location: &ModuleLocation) -> String {
    match (location, &draft.files.wasm) {
        (ModuleLocation::Named(path, _), _) | (ModuleLocation::BesideToml(_), Some(path)) => path.display().to_string(),
        _ => draft.config.module.clone().unwrap_or_default(),
    }
}
