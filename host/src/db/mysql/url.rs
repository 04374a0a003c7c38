//! A `mysql://` URL, with the TLS options that providers put there for one client or another.

use percent_encoding::percent_decode_str;
use url::Url;

use crate::db::server::{Account, Address, TlsSettings};
use crate::db::{BadUrl, Tls};

pub const DEFAULT_PORT: u16 = 3306;
pub const DEFAULT_USER: &str = "root";

/// `default_schema` is for a URL that has no path.
pub fn parse(text: &str, default_schema: &str) -> Result<Account, BadUrl> {
    let url = Url::parse(text).or(Err(BadUrl::Form))?;
    let host = url.host_str().ok_or(BadUrl::Form)?;
    if url.fragment().is_some() || percent_decode_str(text).decode_utf8().is_err() {
        return Err(BadUrl::Form);
    }
    let decoded_or = |part: &str, default: &str| {
        let part = if part.is_empty() { default } else { part };
        percent_decode_str(part).decode_utf8_lossy().into_owned()
    };
    let address = Address::Tcp {
        // An IPv6 address stands in brackets.
        host: host.trim_matches(['[', ']']).into(),
        port: url.port().unwrap_or(DEFAULT_PORT),
    };
    let user = decoded_or(url.username(), DEFAULT_USER);
    let schema = decoded_or(url.path().trim_start_matches('/'), default_schema);
    let mut account = Account::new(address, &user, &schema);
    account.password = decoded_or(url.password().unwrap_or_default(), "");
    for (name, value) in url.query_pairs() {
        apply_option(&mut account.tls, &name, &value)?;
    }
    Ok(account)
}

pub fn without_password(text: &str) -> Option<String> {
    let mut url = Url::parse(text).ok()?;
    // The password holds a `/` that is not percent-encoded.
    if url.path().contains('@') {
        return None;
    }
    if url.password().is_none() {
        return Some(text.into());
    }
    url.set_password(None).ok()?;
    Some(url.into())
}

/// Of several options that ask for a mode, the strictest stands.
fn apply_option(tls: &mut TlsSettings, name: &str, value: &str) -> Result<(), BadUrl> {
    let least_mode = match (normalized(name).as_str(), normalized(value).as_str()) {
        ("sslmode", "disabled" | "disable") | ("ssl" | "tls" | "usessl" | "requiressl", "false" | "0") => Tls::Off,
        ("sslmode" | "tls", "preferred" | "prefer") => Tls::Preferred,
        ("sslmode", "required" | "require")
        | ("ssl" | "usessl" | "requiressl", "true" | "1")
        | ("ssl", r#"{"rejectunauthorized":false}"#)
        | ("sslaccept", "acceptinvalidcerts")
        | ("tls", "skipverify") => Tls::Encrypted,
        ("sslmode", "verifyca") | ("sslverifycert", "true" | "1") => Tls::VerifiedCa,
        ("sslmode", "verifyidentity" | "verifyfull")
        | ("sslverifyidentity" | "tls", "true" | "1")
        | ("ssl", r#"{"rejectunauthorized":true}"#)
        | ("sslaccept", "strict") => Tls::Verified,
        ("sslca", _) => {
            tls.ca = Some(value.into());
            Tls::Encrypted
        }
        ("sslcert", _) => {
            tls.certificate = Some(value.into());
            Tls::Encrypted
        }
        ("sslkey", _) => {
            tls.key = Some(value.into());
            Tls::Encrypted
        }
        // These ask for nothing that is not so anyway.
        ("sslverifycert" | "sslverifyidentity", "false" | "0") | ("charset", "utf8" | "utf8mb4") | ("reconnect", _) => {
            Tls::Off
        }
        (
            "sslmode" | "ssl" | "tls" | "usessl" | "requiressl" | "sslaccept" | "sslverifycert" | "sslverifyidentity"
            | "charset",
            _,
        ) => return Err(BadUrl::Value(name.into())),
        _ => return Err(BadUrl::unknown_option(name)),
    };
    tls.mode = tls.mode.max(least_mode);
    Ok(())
}

/// Clients spell one word as `ssl-mode`, `ssl_mode` and `sslMode`.
fn normalized(word: &str) -> String {
    word.replace(['-', '_', ' '], "").to_ascii_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_part_of_a_password_is_shown() {
        assert_eq!(without_password("mysql://u:p@h/d").as_deref(), Some("mysql://u@h/d"));
        assert_eq!(without_password("mysql://u:12/rest@h/d"), None);
    }

    #[test]
    fn each_option_gives_its_mode_or_is_named() {
        for (options, expected) in [
            ("", Ok(Tls::Off)),
            ("ssl-mode=DISABLED&reconnect=true", Ok(Tls::Off)),
            ("sslMode=PREFERRED", Ok(Tls::Preferred)),
            ("ssl-mode=REQUIRED", Ok(Tls::Encrypted)),
            ("ssl_mode=VERIFY_CA&ssl_ca=ca.pem", Ok(Tls::VerifiedCa)),
            ("ssl_verify_identity=true&ssl_verify_cert=true", Ok(Tls::Verified)),
            ("sslaccept=strict", Ok(Tls::Verified)),
            (r#"ssl={"rejectUnauthorized":true}"#, Ok(Tls::Verified)),
            ("ssl-mode=REQUIERD", Err(BadUrl::Value("ssl-mode".into()))),
            ("pool=5", Err(BadUrl::Option("pool".into()))),
            // The rest of a password that holds a `?`.
            ("word@host/db", Err(BadUrl::Form)),
        ] {
            let account = parse(&format!("mysql://u:p@h/db?{options}"), "");
            assert_eq!(account.map(|account| account.tls.mode), expected, "{options}");
        }
    }
}
