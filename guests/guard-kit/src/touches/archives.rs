//! Programs that pack files into an archive.

use wasmhook_sdk::Access::Read;
use wasmhook_shell::Word;

use super::Extent::Recursive;
use super::Touches;

impl Touches<'_> {
    pub(super) fn tar(&mut self) {
        let options = self.command.options("fCTX", &["file", "directory", "exclude"]);
        // In the old style, as in `tar czf`, the first word holds options and has no dash.
        let first = self.command.args().first().map_or("", Word::text);
        let creates_in_old_style = !first.starts_with('-') && first.contains('c');
        if !options.has("cru", "create") && !creates_in_old_style {
            return;
        }
        let folder = options.values("C", "directory").last().map_or(".", Word::text);
        for member in &options.operands {
            if member.text().starts_with('/') {
                self.add(Read, Recursive, member.text());
            } else {
                self.add(Read, Recursive, &format!("{folder}/{}", member.text()));
            }
        }
    }

    /// The first operand is the archive, and what follows `-x` is left out of it.
    pub(super) fn zip(&mut self) {
        let included = self.command.args().iter().take_while(|word| word.text() != "-x");
        let operands = included.filter(|word| !word.text().starts_with('-'));
        self.add_all(Read, Recursive, operands.skip(1));
    }
}

#[cfg(test)]
mod tests {
    use crate::touches::testing::check;

    #[test]
    fn members_are_read() {
        check("tar -czf out.tgz a /b", &["read -r a", "read -r /b"]);
        check("tar -cf out.tar -C /etc --exclude b a", &["read -r /etc/a"]);
        check("zip -r out.zip a -x b", &["read -r a"]);
    }

    #[test]
    fn a_listing_reads_no_member() {
        check("tar -tf out.tar a", &[]);
    }
}
