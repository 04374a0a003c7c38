//! Which commit a source is to run.

use super::SyncError;
use super::git::{Head, Repository};
use crate::catalog::Source;
use crate::config::Pin;

#[derive(Clone, PartialEq)]
pub enum Goal {
    /// What the lock names. For a source with `refresh`, the head of `ref` if that is a step forward.
    AsConfigured,
    /// `--update`: the head of `ref`.
    Head,
    /// `--to`: whatever this names.
    Named(String),
}

/// `pin` is the choice so far, if there is one.
pub async fn choose(
    repository: &Repository,
    source: &Source,
    pin: Option<&Pin>,
    goal: &Goal,
) -> Result<Pin, SyncError> {
    let reference = &source.config.reference;
    let head = repository.head_of(reference).await;
    let is_tag = head.as_ref().is_ok_and(|head| head.is_tag);
    let pin_at = |commit: String, head: Option<String>| Pin {
        reference: reference.clone(),
        head: head.filter(|head| *head != commit),
        commit,
        is_tag,
    };
    match (goal, pin) {
        (Goal::Named(name), _) => {
            let commit = repository.head_of(name).await?.commit;
            Ok(pin_at(commit, head.ok().map(|head| head.commit)))
        }
        (_, None) => Ok(pin_at(head?.commit, None)),
        (Goal::Head, Some(pin)) => {
            let head = head?;
            check_tag(pin, reference, &head)?;
            Ok(pin_at(head.commit, None))
        }
        (Goal::AsConfigured, Some(pin)) if source.config.refresh.is_none() => Ok(pin.clone()),
        (Goal::AsConfigured, Some(pin)) => {
            let head = head?;
            // So a rollback holds until `ref` moves on.
            if pin.reference == *reference && pin.head() == head.commit {
                return Ok(pin.clone());
            }
            check_tag(pin, reference, &head)?;
            if !repository.is_ancestor(&pin.commit, &head.commit).await {
                return Err(SyncError::NotDescendant {
                    reference: reference.clone(),
                    from: pin.commit.clone(),
                    to: head.commit,
                });
            }
            Ok(pin_at(head.commit, None))
        }
    }
}

/// What the person should know, although the locked commit can run.
pub async fn doubt_about(repository: &Repository, source: &Source, pin: &Pin) -> Option<SyncError> {
    if pin.reference != source.config.reference {
        return Some(SyncError::ChangedRef(source.changed_ref(pin)));
    }
    match repository.head_of(&pin.reference).await {
        Ok(head) => check_tag(pin, &pin.reference, &head).err(),
        Err(error) => Some(error),
    }
}

/// A tag is a promise that its name keeps its meaning. A branch that has taken the name breaks it too.
fn check_tag(pin: &Pin, reference: &str, head: &Head) -> Result<(), SyncError> {
    if !(head.is_tag || pin.is_tag) || pin.reference != reference || pin.head() == head.commit {
        return Ok(());
    }
    Err(SyncError::MovedTag {
        tag: reference.into(),
        from: pin.head().into(),
        to: head.commit.clone(),
    })
}
