//! Whether one of a source's `signers` has signed a commit, or a tag on it.

use std::collections::BTreeSet;
use std::io::Write;

use super::SyncError;
use super::git::Repository;

/// Git picks the verifier by the signature's form, and GnuPG would accept any key in the user's keyring.
const ONLY_SSH: [&str; 5] = [
    "gpg.program=false",
    "gpg.openpgp.program=false",
    "gpg.x509.program=false",
    "gpg.ssh.program=ssh-keygen",
    "gpg.minTrustLevel=fully",
];

/// With no signers, any commit will do.
pub async fn check(repository: &Repository, commit: &str, signers: &BTreeSet<String>) -> Result<(), SyncError> {
    if signers.is_empty() {
        return Ok(());
    }
    let mut allowed = tempfile::NamedTempFile::new_in(&repository.path)?;
    for key in signers {
        writeln!(allowed, "signer namespaces=\"git\" {key}")?;
    }
    let allowed_setting = format!("gpg.ssh.allowedSignersFile={}", allowed.path().display());
    let settings = ONLY_SSH.into_iter().chain([allowed_setting.as_str()]);
    let options: Vec<&str> = settings.flat_map(|setting| ["-c", setting]).collect();

    let tags = annotated_tags(repository, commit).await?;
    let mut checks = vec![["verify-commit", commit]];
    checks.extend(tags.iter().map(|tag| ["verify-tag", tag]));
    let mut remark = String::new();
    for check in checks {
        match repository.run(&[&options[..], &check].concat()).await {
            Ok(_) => return Ok(()),
            // It names the key that did sign, or says that ssh-keygen is missing.
            Err(SyncError::Git(said)) if !said.is_empty() => remark = format!(" (git says: {said})"),
            Err(SyncError::Git(_)) => {}
            Err(other) => return Err(other),
        }
    }
    let commit = commit.into();
    Err(SyncError::Unsigned { commit, remark })
}

/// The ids of the tag objects on a commit.
async fn annotated_tags(repository: &Repository, commit: &str) -> Result<Vec<String>, SyncError> {
    let format = "--format=%(objecttype) %(objectname)";
    let listed = repository
        .run(&["for-each-ref", format, "--points-at", commit, "refs/tags"])
        .await?;
    let listed = String::from_utf8_lossy(&listed);
    let tags = listed.lines().filter_map(|line| line.strip_prefix("tag "));
    Ok(tags.map(String::from).collect())
}
