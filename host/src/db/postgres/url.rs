//! Splits a URL as libpq does. The `url` crate would refuse an empty host, end a password at `#`, and read `+` as a space.

use percent_encoding::percent_decode_str;

use crate::db::BadUrl;

/// Each part is still percent-encoded, and empty if it is missing.
struct Parts<'a> {
    scheme: &'a str,
    user: &'a str,
    password: &'a str,
    host_and_port: &'a str,
    database: &'a str,
    query: &'a str,
}

impl<'a> Parts<'a> {
    fn split(url: &'a str) -> Option<Self> {
        let (scheme, rest) = url.split_once("://")?;
        let before_path = split_at(rest, '/').0;
        let (account, rest) = match before_path.rfind('@') {
            Some(at) => (&rest[..at], &rest[at + 1..]),
            None => ("", rest),
        };
        let (user, password) = split_at(account, ':');
        let (location, query) = split_at(rest, '?');
        let (host_and_port, database) = split_at(location, '/');
        Some(Self {
            scheme,
            user,
            password,
            host_and_port,
            database,
            query,
        })
    }

    fn options(&self) -> impl Iterator<Item = &'a str> {
        self.query.split('&').filter(|option| !option.is_empty())
    }
}

fn split_at(text: &str, separator: char) -> (&str, &str) {
    text.split_once(separator).unwrap_or((text, ""))
}

/// All that the URL says, as libpq's keywords with their values. Of two with one name, the later is meant.
pub fn keywords(url: &str) -> Result<Vec<(String, String)>, BadUrl> {
    let parts = Parts::split(url).ok_or(BadUrl::Form)?;
    if parts.host_and_port.contains(',') {
        return Err(BadUrl::SeveralHosts);
    }
    // A `/` in the password, or an `@` in an option, is not percent-encoded. Part of a password would be shown.
    let has_options_as_account = [parts.user, parts.password]
        .iter()
        .any(|part| part.contains("password="));
    if parts.database.contains('@') || has_options_as_account {
        return Err(BadUrl::Form);
    }
    let (host, port) = match parts.host_and_port.strip_prefix('[') {
        Some(ipv6) => {
            let (host, after) = ipv6.split_once(']').ok_or(BadUrl::Form)?;
            (host, after.trim_start_matches(':'))
        }
        None => split_at(parts.host_and_port, ':'),
    };
    let mut encoded = vec![
        ("user", parts.user),
        ("password", parts.password),
        ("host", host),
        ("port", port),
        ("dbname", parts.database),
    ];
    encoded.extend(parts.options().map(|option| split_at(option, '=')));
    let mut keywords = Vec::new();
    for (name, value) in encoded {
        keywords.push((decoded(name)?, decoded(value)?));
    }
    Ok(keywords)
}

fn decoded(text: &str) -> Result<String, BadUrl> {
    Ok(percent_decode_str(text).decode_utf8().or(Err(BadUrl::Form))?.into())
}

pub fn without_password(url: &str) -> Option<String> {
    let parts = Parts::split(url)?;
    let account = if parts.user.is_empty() {
        String::new()
    } else {
        format!("{}@", parts.user)
    };
    let mut shown = format!("{}://{account}{}/{}", parts.scheme, parts.host_and_port, parts.database);
    let is_password = |option: &str| decoded(split_at(option, '=').0).is_ok_and(|name| name == "password");
    let options: Vec<&str> = parts.options().filter(|option| !is_password(option)).collect();
    if !options.is_empty() {
        shown += &format!("?{}", options.join("&"));
    }
    Some(shown)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_that_cannot_be_told_from_the_rest_is_refused() {
        for url in ["postgres://u:1/a@h/d", "postgres://h:1?user=u&password=a@b"] {
            assert_eq!(keywords(url), Err(BadUrl::Form));
        }
    }

    #[test]
    #[rustfmt::skip]
    fn each_form_gives_its_keywords_and_hides_its_password() {
        for (url, expected, shown) in [
            ("postgres://", "", "postgres:///"),
            ("postgres://u:p@h:1/d", "user=u password=p host=h port=1 dbname=d", "postgres://u@h:1/d"),
            ("postgres://u:a#b?c+%2F@@h", "user=u password=a#b?c+/@ host=h", "postgres://u@h/"),
            ("postgres://[::1]:2/d", "host=::1 port=2 dbname=d", "postgres://[::1]:2/d"),
            ("postgres://%2Ftmp/d", "host=/tmp dbname=d", "postgres://%2Ftmp/d"),
            ("postgres://u@/d?host=/tmp&password=p", "user=u dbname=d host=/tmp password=p", "postgres://u@/d?host=/tmp"),
            ("postgres://h?options=-c%20a%3Db", "host=h options=-c a=b", "postgres://h/?options=-c%20a%3Db"),
        ] {
            let given = keywords(url).unwrap().into_iter().filter(|(_, value)| !value.is_empty());
            let given: Vec<String> = given.map(|(name, value)| format!("{name}={value}")).collect();
            assert_eq!((given.join(" "), without_password(url).unwrap()), (expected.into(), shown.into()));
        }
    }
}
