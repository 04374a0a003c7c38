//! Finds, among a hundred guarded paths, the few that start as another path does. A long command line may name
//! thousands of files, and comparing each with every guarded one would use up the fuel.

/// Paths in lower case, sorted by their part before any `*`.
pub struct PathIndex(Vec<Indexed>);

struct Indexed {
    path: String,
    /// How many bytes come before its `*`, if it has one.
    plain_length: usize,
}

impl Indexed {
    fn plain_part(&self) -> &[u8] {
        &self.path.as_bytes()[..self.plain_length]
    }
}

impl PathIndex {
    pub fn new(paths: impl Iterator<Item = String>) -> Self {
        let indexed = |path: String| Indexed {
            plain_length: path.find('*').unwrap_or(path.len()),
            path,
        };
        let mut paths: Vec<Indexed> = paths.map(indexed).collect();
        paths.sort_unstable_by(|one, other| one.plain_part().cmp(other.plain_part()));
        Self(paths)
    }

    /// Whether `test` holds for a path whose plain part begins with `start`, or is the beginning of it, in any case.
    pub fn any_starting_like(&self, start: &[u8], test: impl Fn(&str) -> bool) -> bool {
        let mut candidates = self.0.as_slice();
        for (at, byte) in start.iter().map(u8::to_ascii_lowercase).enumerate() {
            // Those that end here are sorted before the longer ones.
            while let [shortest, longer @ ..] = candidates
                && shortest.plain_length == at
            {
                if test(&shortest.path) {
                    return true;
                }
                candidates = longer;
            }
            let (Some(first), Some(last)) = (candidates.first(), candidates.last()) else {
                return false;
            };
            let byte_of = |indexed: &Indexed| indexed.path.as_bytes()[at];
            if byte_of(first) != byte || byte_of(last) != byte {
                candidates = &candidates[candidates.partition_point(|one| byte_of(one) < byte)..];
                candidates = &candidates[..candidates.partition_point(|one| byte_of(one) == byte)];
            }
        }
        candidates.iter().any(|candidate| test(&candidate.path))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_paths_that_start_alike_are_tested() {
        let paths = ["/b", "/a/b", "/a", "/a/*.x", "/ab", "/a/c/d"];
        let index = PathIndex::new(paths.map(String::from).into_iter());
        for (start, expected) in [
            ("/A/B/c", &["/a/b", "/a", "/a/*.x"][..]),
            ("/a/c", &["/a", "/a/*.x", "/a/c/d"]),
            ("/", &paths),
            ("/c", &[]),
        ] {
            let mut tested = paths.to_vec();
            tested.retain(|path| index.any_starting_like(start.as_bytes(), |candidate| candidate == *path));
            assert_eq!(tested, expected, "{start}");
        }
    }
}
