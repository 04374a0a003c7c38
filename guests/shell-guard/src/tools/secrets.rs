//! The rule `secret-print`: tools that print a credential. It objects only where the model would see that.

use guard_kit::SECRET_ENDINGS;
use wasmhook_shell::Command;

use super::{Tool, tool};

pub const EFFECT: &str = "print a secret, which the model would then see";

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool(&["gh", "glab"], EFFECT, &["auth token", "auth status -t|--show-token", "config get token|oauth_token"]),
    tool(&["git"], EFFECT, &["credential fill", "credential-* get"]),
    tool(&["kubectl", "oc"], EFFECT, &["get secret|secrets|secret/*|secrets/* -o|--output yaml|json|*.data*", "get secret|secrets|secret/*|secrets/* -oyaml|-ojson|-ojsonpath|--template", "config view --raw|--flatten", "create token", "view-secret * *", "whoami -t|--show-token"]),
    tool(&["aws"], EFFECT, &[
        "secretsmanager get-secret-value|batch-get-secret-value", "ssm get-parameter* --with-decryption", "kms decrypt",
        "configure export-credentials", "configure get *secret_access_key|*session_token", "iam create-access-key",
        "sts get-session-token|get-federation-token|assume-role*", "ecr|ecr-public get-login-password|get-authorization-token",
        "eks get-token", "codeartifact get-authorization-token", "rds generate-db-auth-token",
    ]),
    tool(&["gcloud"], EFFECT, &["** auth ** print-access-token|print-identity-token|print-refresh-token", "** secrets versions access", "services api-keys get-key-string"]).unless(&["--out-file"]),
    tool(&["az"], EFFECT, &[
        "account get-access-token", "keyvault secret show", "** keys list", "** show-connection-string|list-keys",
        "acr credential show", "ad sp create-for-rbac", "ad sp|app credential reset",
    ]).unless(&["--query id|name|attributes*", "-o|--output none"]),
    tool(&["vault", "bao"], EFFECT, &["kv get", "read secret/*|kv/*|*/creds/*", "print token", "token create"]),
    tool(&["op"], EFFECT, &["read", "item get --reveal", "item get --format json", "document get"]).unless(&["-o|--out-file"]),
    tool(&["bw"], EFFECT, &["get password|item|notes|totp", "list items", "unlock --raw"]),
    tool(&["pass", "gopass"], EFFECT, &["show *", "*/*"]).unless(&["-c|--clip"]),
    tool(&["security"], EFFECT, &["find-generic-password|find-internet-password -w|-g"]).with_values(&["-a", "-l", "-s"]),
    tool(&["security"], EFFECT, &["dump-keychain -d"]),
    tool(&["secret-tool"], EFFECT, &["lookup|search"]),
    tool(&["keyring"], EFFECT, &["get"]),
    tool(&["gpg", "gpg2"], EFFECT, &["--export-secret-key|--export-secret-keys|--export-secret-subkeys"]).unless(&["-o|--output"]),
    tool(&["sops"], EFFECT, &["-d|--decrypt", "decrypt"]).unless(&["-i|--in-place|--output"]),
    tool(&["ansible-vault"], EFFECT, &["view"]),
    tool(&["rails"], EFFECT, &["credentials:show|credentials:fetch"]),
    tool(&["doppler"], EFFECT, &["secrets", "configure get token"]).unless(&["--only-names", "secrets set|delete|upload|download"]),
    tool(&["doppler"], EFFECT, &["secrets download --no-file"]),
    tool(&["rclone"], EFFECT, &["config show|dump"]),
    tool(&["getent"], EFFECT, &["shadow|gshadow"]),
    tool(&["infisical"], EFFECT, &["secrets", "export"]).unless(&["secrets set|delete|folders", "--output-file"]),
    tool(&["heroku"], EFFECT, &["auth:token|config|pg:credentials:url|redis:credentials", "config:get *KEY*|*SECRET*|*TOKEN*|*PASSWORD*|DATABASE_URL"]),
    tool(&["fly", "flyctl"], EFFECT, &["auth token", "tokens create"]),
    tool(&["railway"], EFFECT, &["variable|variables|var|vars"]).unless(&["--set", "* set|delete|rm|remove"]),
    tool(&["netlify", "ntl"], EFFECT, &["env:list --plain|--json", "env:get *KEY*|*SECRET*|*TOKEN*|*PASSWORD*"]),
    tool(&["supabase"], EFFECT, &["projects api-keys"]),
    tool(&["terraform", "tofu"], "print the state, secrets and all, which the model would then see", &["state pull"]),
    tool(&["terraform", "tofu"], EFFECT, &["output -raw|-json *password*|*secret*|*token*|*private_key*"]),
    tool(&["pulumi"], EFFECT, &["--show-secrets"]).unless(&["--file"]),
    tool(&["npm"], EFFECT, &["token create"]),
    tool(&["docker-credential-desktop", "docker-credential-osxkeychain", "docker-credential-pass"], EFFECT, &["get"]),
];

pub fn prints_variable(command: &Command) -> bool {
    match command.program() {
        "printenv" => command.args().iter().any(|name| is_secret_name(name.text())),
        _ => echoes_variable(command),
    }
}

fn is_secret_name(name: &str) -> bool {
    !name.ends_with("PAGE_TOKEN") && SECRET_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// As `echo $GITHUB_TOKEN` does. Its length, a part of it, or whether it is set, shows nothing.
fn echoes_variable(command: &Command) -> bool {
    let has_unknown_word = || command.args().iter().any(|word| word.known().is_none());
    if !matches!(command.program(), "echo" | "printf" | "print") || !has_unknown_word() {
        return false;
    }
    outside_single_quotes(command.typed())
        .split('$')
        .skip(1)
        .any(|reference| {
            let name_and_rest = reference.trim_start_matches('{');
            let end = name_and_rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            let (name, rest) = name_and_rest.split_at(end.unwrap_or(name_and_rest.len()));
            let is_whole = !reference.starts_with('{') || rest.starts_with('}') || rest.starts_with(":-");
            is_whole && is_secret_name(name)
        })
}

fn outside_single_quotes(typed: &str) -> String {
    let mut open_quote = None;
    let is_outside = |c: &char| {
        match open_quote {
            None if matches!(c, '\'' | '"') => open_quote = Some(*c),
            Some(quote) if quote == *c => open_quote = None,
            _ => {}
        }
        open_quote != Some('\'')
    };
    typed.chars().filter(is_outside).collect()
}
