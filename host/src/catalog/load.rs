//! A draft becomes a policy: itself if it loads, else its last good version, else a failure.

use std::path::Path;
use std::time::{Duration, Instant};

use super::index::{LastGood, Origin};
use super::{Catalog, Module};
use crate::agents::Event;
use crate::config::{Draft, PolicyConfig, TomlFile, canonical_name};
use crate::model::{Cause, Description, EventName, Failure, Mode, Moment, check_tool_patterns};
use crate::util::digest;
use crate::util::disk::Stamp;

pub const EMPTIED: &str = "is empty, as if half copied; leave a comment in it if that is meant";

/// How long to wait for a module to compile.
#[derive(Clone, Copy)]
pub struct CompileWait {
    /// When there is a last good version to run instead.
    pub replacement: Instant,
    pub first: Instant,
}

impl CompileWait {
    /// For commands that a person waits for.
    pub fn ample() -> Self {
        let until = Instant::now() + Duration::from_secs(3600);
        Self {
            replacement: until,
            first: until,
        }
    }
}

pub struct Policy {
    pub name: String,
    pub config: PolicyConfig,
    pub config_sha256: Option<String>,
    /// `None` while the triggers are unknown.
    pub description: Option<Description>,
    pub module: Result<Module, Failure>,
    /// What is wrong with the present files, when this is the last good version.
    pub stale: Option<Failure>,
}

pub struct Compiled {
    pub draft: Draft,
    pub policy: Policy,
}

impl Policy {
    pub fn triggers(&self) -> &[crate::model::Trigger] {
        self.description.as_ref().map_or(&[], |d| &d.triggers)
    }

    /// The name under which the policy asked for this event, if it did.
    pub fn asks_for<'a>(&'a self, event: &'a Event) -> Option<&'a EventName> {
        if self.config.mode == Mode::Off || !event.fits_tools(&self.config.tools) {
            return None;
        }
        let Some(description) = &self.description else {
            return (event.moment() == Moment::BeforeTool).then_some(&event.name);
        };
        let fired = description.triggers.iter().filter(|trigger| event.fires(trigger));
        fired
            .map(|trigger| &trigger.event)
            .max_by_key(|name| **name == event.name)
    }

    /// The policy as it would be when switched on, if it loads.
    pub fn enforced(mut self) -> Result<Self, Failure> {
        self.config.mode = Mode::Enforce;
        self.module.clone().map(|_| self)
    }

    /// What a person has to mend.
    pub fn problem(&self) -> Option<&Failure> {
        self.stale.as_ref().or(self.module.as_ref().err())
    }
}

impl Catalog {
    pub async fn load(&self, draft: &Draft, patience: CompileWait) -> Policy {
        let stand_in = || self.last_good(draft);
        if let Some(mistake) = &draft.mistake
            && let Some(policy) = stand_in()
        {
            return Policy {
                stale: Some(mistake.clone().into()),
                ..policy
            };
        }
        let current = self
            .load_as_is(draft, || {
                if stand_in().is_some() {
                    patience.replacement
                } else {
                    patience.first
                }
            })
            .await;
        match &current.module {
            Ok(_) => current,
            Err(failure) => stand_in()
                .map(|policy| Policy {
                    stale: Some(failure.clone()),
                    ..policy
                })
                .unwrap_or(current),
        }
    }

    /// The draft itself, compiled, with no last good version behind it.
    pub async fn compile(&self, draft: &Draft) -> Policy {
        let until = CompileWait::ample().first;
        let policy = self.load_as_is(draft, || until).await;
        self.compiled(policy).await
    }

    /// Every policy as a call would find it, compiled.
    pub async fn compile_all(&self) -> Vec<Compiled> {
        let mut policies = Vec::new();
        for draft in self.drafts(None).policies {
            let policy = self.compiled(self.load(&draft, CompileWait::ample()).await).await;
            policies.push(Compiled { draft, policy });
        }
        policies
    }

    async fn compiled(&self, mut policy: Policy) -> Policy {
        if let Ok(module) = &policy.module
            && let Err(failure) = self.store.guest(module, CompileWait::ample().first).await
        {
            policy.module = Err(failure);
        }
        policy
    }

    async fn load_as_is(&self, draft: &Draft, until: impl Fn() -> Instant) -> Policy {
        let mut description = None;
        let loaded = match &draft.mistake {
            Some(mistake) if !draft.describable => Err(mistake.clone().into()),
            _ => self.examine(draft, until, &mut description).await,
        };
        let module = draft
            .mistake
            .clone()
            .map_or(loaded, |mistake| Err(mistake.into()))
            .map(|(module, origin)| {
                let (grants, mode) = (&draft.config.grants, draft.config.mode);
                let good = LastGood {
                    toml: draft.toml.text.clone(),
                    had_toml: draft.files.toml.is_some(),
                    toml_stamp: draft.toml.stamp,
                    origin,
                    sha256: module.sha256.clone(),
                    description: description.clone().unwrap_or_default(),
                    tools: draft.config.tools.clone(),
                    rewrites: grants.rewrite && mode == Mode::Enforce,
                    uses_db: !grants.db.is_empty(),
                };
                self.learnt
                    .borrow_mut()
                    .insert(draft.name.clone(), Some(good).filter(|_| mode != Mode::Off));
                module
            });
        let config_sha256 = draft.files.toml.as_ref().map(|_| digest::sha256(&draft.toml.text));
        Policy {
            name: draft.name.clone(),
            config: draft.config.clone(),
            config_sha256,
            description,
            module,
            stale: None,
        }
    }

    /// Fills in `description` as soon as its triggers can be trusted, even if a later check fails.
    async fn examine(
        &self,
        draft: &Draft,
        until: impl Fn() -> Instant,
        description: &mut Option<Description>,
    ) -> Result<(Module, Origin), Failure> {
        let Draft { config, toml, .. } = draft;
        let good = self.index.policies.get(&draft.name);
        let (module, origin) = self.module(draft, good)?;
        let file = match (&origin, &draft.files.wasm) {
            (Origin::Named(path, _), _) | (Origin::Listed(_), Some(path)) => path.display().to_string(),
            _ => config.module.clone().unwrap_or_default(),
        };
        if let Some(pin) = config.sha256.as_ref().filter(|pin| **pin != module.sha256) {
            return Err(Failure::new(
                Cause::Load,
                format!("{file} breaks its pin: its sha256 is {}, not {pin}", module.sha256),
            ));
        }
        let described = match good.filter(|good| good.sha256 == module.sha256 && good.toml == toml.text && draft.parses)
        {
            Some(good) => good.description.clone(),
            None => {
                let until = until();
                let about = |failure: Failure| Failure {
                    message: format!("{file} {failure}"),
                    ..failure
                };
                let described = self
                    .store
                    .describe(&module, &config.settings_json(), config.limits, until)
                    .await
                    .map_err(about)?;
                if good.is_some_and(|good| good.sha256 != module.sha256) {
                    self.store.guest(&module, until).await.map_err(about)?;
                }
                described.map_err(|problem| {
                    toml.mistake(&["settings"], format!("the policy rejects its settings: {problem}"))
                })?
            }
        };
        check_triggers(&described).map_err(|problem| toml.mistake(&["settings"], problem))?;
        match config.lacking_grants(description.insert(described), &self.host) {
            Some(lines) => Err(toml
                .mistake(
                    &["grants"],
                    format!("the policy needs what is not granted. Add:\n{lines}"),
                )
                .into()),
            None => Ok((module, origin)),
        }
    }

    fn module(&self, draft: &Draft, good: Option<&LastGood>) -> Result<(Module, Origin), Failure> {
        let read = |path: &Path| {
            let known = good.and_then(|good| match good.origin {
                Origin::Listed(stamp) | Origin::Named(_, stamp) => Some((good, stamp?)),
                Origin::Builtin(_) => None,
            });
            match known.filter(|(_, stamp): &(_, Stamp)| stamp.holds_for(path)) {
                Some((good, stamp)) => Ok((Module::known(&good.sha256, Some(path.into())), Some(stamp))),
                None => Module::read(path).map(|module| (module.clone(), module.stamp)),
            }
        };
        let named = draft
            .config
            .module
            .as_deref()
            .map(|module| module.strip_prefix("builtin:").ok_or(module));
        match (named, &draft.files.wasm) {
            (Some(Err(path)), _) => {
                read(&self.dir.join(path)).map(|(module, stamp)| (module, Origin::Named(self.dir.join(path), stamp)))
            }
            (Some(Ok(name)), None) => {
                let name = canonical_name(name);
                let module = Module::builtin(&name).map_err(|failure| draft.toml.mistake(&["module"], failure))?;
                Ok((module, Origin::Builtin(name)))
            }
            (_, Some(path)) => read(path).map(|(module, stamp)| (module, Origin::Listed(stamp))),
            (None, None) => {
                let hint = |failure: Failure| Failure {
                    message: format!("{failure}; for a built-in policy, add module = \"builtin:NAME\""),
                    ..failure
                };
                let path = self.dir.join(format!("{}.wasm", draft.name));
                read(&path)
                    .map(|(module, stamp)| (module, Origin::Listed(stamp)))
                    .map_err(hint)
            }
        }
    }

    /// The last good version, if it meets the present pin and can work with the grants that are still given.
    pub(super) fn last_good(&self, draft: &Draft) -> Option<Policy> {
        let good = self
            .index
            .policies
            .get(&draft.name)
            .filter(|_| self.host_mistake.is_none())?;
        let mut config = PolicyConfig::parse(&TomlFile {
            text: good.toml.clone(),
            ..TomlFile::default()
        })
        .ok()?;
        if draft.parses {
            config.grants = config.grants.within(&draft.config.grants);
        }
        config.grants.approve &= draft.files.toml.is_some();
        if draft.parses && draft.files.toml.is_some() {
            (config.mode, config.locked) = (draft.config.mode, draft.config.locked);
        }
        let pinned = draft.config.sha256.as_ref().is_none_or(|pin| *pin == good.sha256);
        let granted = config.undefined_database(&self.host).is_none()
            && config.lacking_grants(&good.description, &self.host).is_none();
        let builtin = if let Origin::Builtin(name) = &good.origin {
            Module::builtin(name).ok()
        } else {
            None
        };
        let module = builtin.filter(|module| module.sha256 == good.sha256);
        (pinned && granted).then(|| Policy {
            name: draft.name.clone(),
            config,
            config_sha256: good.had_toml.then(|| digest::sha256(&good.toml)),
            description: Some(good.description.clone()),
            module: Ok(module.unwrap_or_else(|| Module::known(&good.sha256, draft.files.wasm.clone()))),
            stale: None,
        })
    }
}

fn check_triggers(description: &Description) -> Result<(), String> {
    if description.triggers.is_empty() {
        return Err("the policy declares no trigger, so it would never run".into());
    }
    for trigger in &description.triggers {
        if !trigger.event.is_known() {
            let guess = EventName::nearest(&trigger.event.to_string())
                .map(|event| format!("; did you mean {event}?"))
                .unwrap_or_default();
            return Err(format!(
                "the policy asks for the unknown event `{}`{guess}",
                trigger.event
            ));
        }
        check_tool_patterns(&trigger.tools).map_err(|error| error.to_string())?;
    }
    Ok(())
}
