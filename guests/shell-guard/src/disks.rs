//! Writing to a disk, formatting it or partitioning it.

use guard_kit::{Objection, Rule, Touch};
use wasmhook_sdk::Access;
use wasmhook_shell::{Command, UNKNOWN};

use crate::objection;

pub const RULE: Rule = Rule::denying("disk-write");

const MESSAGE: &str = "would write straight to a disk or a volume, which can destroy all that is on it. Write to an image file, or leave this to the person.";

/// How the names of disks start, below `/dev`.
const DISK_NAMES: [&str; 14] = [
    "sd", "hd", "vd", "xvd", "nvme", "mmcblk", "disk", "rdisk", "md", "dm-", "mapper/", "loop", "nbd", "root",
];
/// How the verbs of `diskutil` that destroy data start, in lower case.
const DISKUTIL_VERBS: [&str; 8] = [
    "erase",
    "zero",
    "random",
    "deletevolume",
    "deletecontainer",
    "partition",
    "secureerase",
    "reformat",
];

pub fn check(command: &Command, touched: &[Touch]) -> Option<Objection> {
    let harms_disk = formats_disk(command) || writes_to_disk(command, touched);
    harms_disk.then(|| objection(RULE, command, MESSAGE))
}

fn formats_disk(command: &Command) -> bool {
    let has_any = |words: &[&str]| command.args().iter().any(|word| words.contains(&word.text()));
    let is_ext = command.program() == "mke2fs" || command.program().starts_with("mkfs.ext");
    // For other file systems, `-n` gives a name.
    let only_shows = (is_ext && has_any(&["-n"])) || (command.program() == "mkfs.xfs" && has_any(&["-N"]));
    match command.program() {
        _ if only_shows || has_any(&["--help"]) => false,
        "wipefs" => command.options("", &[]).has("ao", "all") && !has_any(&["-n", "--no-act"]),
        "fdisk" | "sfdisk" | "gdisk" | "cfdisk" => {
            let only_reads =
                command.options("", &[]).has("ldJsVF", "list") || has_any(&["--dump", "--json", "--verify"]);
            names_device(command) && !only_reads
        }
        "parted" => names_device(command) && has_any(&["mklabel", "mktable", "mkpart", "rm", "resizepart"]),
        "sgdisk" => {
            let options = command.options("bi", &[]);
            let only_reads = options.has("pvib", "print") || options.has("", "verify") || options.has("", "backup");
            names_device(command) && (options.has("Zzod", "zap-all") || !only_reads)
        }
        "ddrescue" => is_disk(command.options("", &[]).operand(1)),
        "cryptsetup" => names_device(command) && has_any(&["luksFormat", "luksErase", "erase"]),
        "diskutil" => {
            let mut words = command.args().iter().map(|word| word.text().to_lowercase());
            let verb = words
                .find(|word| !matches!(word.as_str(), "quiet" | "apfs" | "ap"))
                .unwrap_or_default();
            DISKUTIL_VERBS.iter().any(|start| verb.starts_with(start))
                || has_any(&["deleteVolume", "deleteContainer", "eraseVolume"])
        }
        "asr" => has_any(&["--erase", "-erase"]),
        "nvme" => has_any(&["format", "sanitize"]),
        "mdadm" => has_any(&["--create", "-C", "--zero-superblock"]),
        "zpool" | "zfs" => has_any(&["destroy", "labelclear"]) && !command.options("", &[]).has("n", ""),
        "hdparm" => has_any(&["--security-erase", "--security-erase-enhanced", "--write-sector"]),
        "badblocks" => command.options("", &[]).has("w", ""),
        "lvremove" | "vgremove" => !has_any(&["--test", "-t"]),
        "mke2fs" | "mkswap" | "mkdosfs" | "mkntfs" | "blkdiscard" | "pvcreate" | "pvremove" => names_device(command),
        program => (program.starts_with("mkfs") || program.starts_with("newfs")) && names_device(command),
    }
}

/// An unknown argument could be one.
fn names_device(command: &Command) -> bool {
    let mut args = command.args().iter();
    args.any(|word| word.text().starts_with("/dev/") || word.text().starts_with(UNKNOWN))
}

fn writes_to_disk(command: &Command, touched: &[Touch]) -> bool {
    let changes_only_attributes = matches!(command.program(), "chmod" | "chown" | "chgrp");
    !changes_only_attributes
        && touched
            .iter()
            .any(|touch| touch.access == Access::Write && is_disk(&touch.path))
}

fn is_disk(path: &str) -> bool {
    let Some(name) = path.strip_prefix("/dev/") else {
        return false;
    };
    name.starts_with(UNKNOWN) || DISK_NAMES.iter().any(|start| name.starts_with(start))
}

#[cfg(test)]
mod tests {
    use guard_kit::touches;

    use crate::testing::Outcome::{self, Passed, Stopped};
    use crate::testing::last_command;

    #[track_caller]
    fn check(line: &str, expected: Outcome) {
        let command = last_command(line);
        assert_eq!(
            Outcome::of(super::check(&command, &touches(&command))),
            expected,
            "{line}"
        );
    }

    #[test]
    fn writing() {
        check("dd if=a.img of=/dev/sda", Stopped);
        check("cat a.img > /dev/nvme0n1", Stopped);
        check("dd if=a.img of=/dev/$DISK", Stopped);
        check("dd if=/dev/sda of=a.img", Passed);
        check("echo a > /dev/null", Passed);
        check("chmod 660 /dev/sda", Passed);
    }

    #[test]
    fn formatting_and_partitioning() {
        check("mkfs.ext4 /dev/sda1", Stopped);
        check("mkswap $DEVICE", Stopped);
        check("mkfs.ext4 a.img", Passed);
        check("mkfs.ext4 -n /dev/sda1", Passed);
        check("mkfs.vfat -n BOOT /dev/sda1", Stopped);
        check("fdisk /dev/sda", Stopped);
        check("fdisk -lu /dev/sda", Passed);
        check("parted -s a.img mklabel gpt", Passed);
        check("sgdisk --zap-all -p /dev/sda", Stopped);
        check("sgdisk --backup=a /dev/sda", Passed);
        check("wipefs -a /dev/sda", Stopped);
        check("wipefs -a -n /dev/sda", Passed);
        check("diskutil eraseDisk APFS a disk2", Stopped);
        check("diskutil quiet randomDisk 1 disk2", Stopped);
        check("diskutil apfs deletevolume disk2s1", Stopped);
        check("asr restore --source a.dmg --target /Volumes/a --erase", Stopped);
        check("diskutil apfs list", Passed);
        check("diskutil list", Passed);
    }
}
