//! Writing to a disk, formatting it or partitioning it.

use guard_kit::{Objection, Rule, Touch, among};
use wasmhook_sdk::Access;
use wasmhook_shell::{Command, UNKNOWN};

use crate::object;

pub static RULE: Rule = Rule {
    name: "disk-write",
    asks: false,
};

const DEVICES: [&str; 14] = [
    "sd", "hd", "vd", "xvd", "nvme", "mmcblk", "disk", "rdisk", "md", "dm-", "mapper/", "loop", "nbd", "root",
];

fn is_disk(path: &str) -> bool {
    path.strip_prefix("/dev/")
        .is_some_and(|name| name.starts_with(UNKNOWN) || DEVICES.iter().any(|device| name.starts_with(device)))
}

pub fn check(command: &Command, touched: &[Touch]) -> Option<Objection> {
    let program = command.program();
    let given = |words: &str| command.args().iter().any(|word| among(words, word.text()));
    let on_device = || {
        command
            .args()
            .iter()
            .any(|word| word.text().starts_with("/dev/") || word.text().starts_with(UNKNOWN))
    };
    let formats = match program {
        "wipefs" => command.options("", &[]).has("ao", "all") && !given("-n --no-act"),
        "fdisk" | "sfdisk" | "gdisk" | "cfdisk" => on_device() && !given("-l --list -d --dump -J --json -s"),
        "parted" => given("mklabel mktable mkpart rm resizepart"),
        "sgdisk" => on_device() && !given("-p --print -v --verify -i"),
        "cryptsetup" => given("luksFormat luksErase erase"),
        "diskutil" => command.args().first().is_some_and(|verb| {
            ["erase", "zero", "partition", "secureerase", "reformat"]
                .iter()
                .any(|start| verb.text().to_lowercase().starts_with(start))
        }),
        "nvme" => given("format sanitize"),
        "mdadm" => given("--create -C --zero-superblock"),
        "zpool" | "zfs" => given("destroy labelclear"),
        "hdparm" => given("--security-erase --security-erase-enhanced --write-sector"),
        "badblocks" => command.options("", &[]).has("w", ""),
        "lvremove" | "vgremove" => !given("--help"),
        _ => {
            (program.starts_with("mkfs")
                || program.starts_with("newfs")
                || among("mke2fs mkswap mkdosfs mkntfs blkdiscard pvcreate pvremove", program))
                && on_device()
        }
    };
    let writes = touched
        .iter()
        .any(|touch| touch.access == Access::Write && is_disk(&touch.path))
        && !among("chmod chown", program);
    (formats || writes).then(|| {
        object(
            &RULE,
            command,
            "would overwrite a disk, with all that is on it. Write to an image file, or leave this to the person.",
        )
    })
}
