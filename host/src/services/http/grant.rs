//! `grants.http`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::path::PathPattern;
use crate::services::grants::toml_key;
use crate::services::{Grant, GrantName};

/// By the endpoint's name in `wasmhook.toml`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct HttpGrants {
    pub by_endpoint: BTreeMap<String, BTreeMap<Method, Vec<PathPattern>>>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "UPPERCASE")]
pub enum Method {
    Get,
    Post,
    Put,
    Patch,
    Delete,
}

/// One pattern of a grant.
pub struct Route<'a> {
    pub endpoint: &'a str,
    pub method: Method,
    pub pattern: &'a PathPattern,
}

impl HttpGrants {
    pub fn routes(&self) -> Vec<Route<'_>> {
        let mut routes = Vec::new();
        for (endpoint, by_method) in &self.by_endpoint {
            for (&method, patterns) in by_method {
                routes.extend(patterns.iter().map(|pattern| Route {
                    endpoint,
                    method,
                    pattern,
                }));
            }
        }
        routes
    }

    pub fn retain(&mut self, keeps: impl Fn(&Route<'_>) -> bool) {
        for (endpoint, by_method) in &mut self.by_endpoint {
            for (&method, patterns) in by_method {
                patterns.retain(|pattern| {
                    keeps(&Route {
                        endpoint,
                        method,
                        pattern,
                    })
                });
            }
        }
    }

    pub fn allows(&self, endpoint: &str, method: Method, path: &str) -> bool {
        self.patterns(endpoint, method)
            .iter()
            .any(|pattern| pattern.matches(path))
    }

    fn patterns(&self, endpoint: &str, method: Method) -> &[PathPattern] {
        let patterns = self
            .by_endpoint
            .get(endpoint)
            .and_then(|by_method| by_method.get(&method));
        patterns.map_or(&[], Vec::as_slice)
    }
}

impl Grant for HttpGrants {
    fn is_given(&self) -> bool {
        !self.by_endpoint.is_empty()
    }

    fn within(&self, other: &Self) -> Self {
        let mut common = self.clone();
        common.retain(|route| other.patterns(route.endpoint, route.method).contains(route.pattern));
        common
    }

    fn summary(&self, _name: &GrantName) -> Vec<String> {
        let describe = |route: &Route<'_>| format!("{} {}/{}", route.method, route.endpoint, route.pattern.as_written);
        self.routes().iter().map(describe).collect()
    }

    fn lines_to_give(&self, _name: &GrantName, parts: &[&str]) -> Vec<String> {
        let routes = self.routes();
        let missing = parts
            .iter()
            .filter(|name| routes.iter().all(|route| route.endpoint != **name));
        missing
            .map(|name| format!("http.{}.get = [\"PATH/*\"]", toml_key(name)))
            .collect()
    }
}
