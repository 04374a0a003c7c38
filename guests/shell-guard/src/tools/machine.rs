//! The rule `machine`: its power, accounts, schedules, keys and defences.

use super::{Tool, tool};

const POWER: &str = "shut the machine down or restart it, with all that runs on it";
const FIREWALL: &str = "clear or turn off the firewall, which can expose the machine or cut it off";
const DEFENCE: &str = "turn off one of the system's defences";
const SHELL: &str = "give whoever is at the other end a shell on this machine";
const PACKAGES: &str = "remove a package that the system cannot do without";

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool(&["shutdown", "reboot", "halt", "poweroff"], POWER, &[""]).unless(&["-c|-k|-w|--show|--wtmp-only|--version"]),
    tool(&["systemctl", "loginctl"], POWER, &["poweroff|reboot|halt|kexec|rescue|emergency|soft-reboot"]),
    tool(&["init", "telinit"], POWER, &["0|1|6"]),
    tool(&["systemctl"], "stop a service that the machine is reached or protected by", &["stop|disable|mask ** ssh|sshd|ssh.service|sshd.service|firewalld|ufw|auditd|networking|NetworkManager"]),
    tool(&["service"], "stop a service that the machine is reached or protected by", &["ssh|sshd|firewalld|ufw|auditd|networking stop"]),
    tool(&["killall5"], "end every process on the machine", &[""]),
    tool(&["pkill", "killall"], "end every process of the account", &["-u|-U"]).unless(&["* *", "-f"]),
    tool(&["crontab"], "delete all of the account's scheduled jobs, with no copy", &["-r", "/dev/null"]).with_values(&["-u"]),
    tool(&["userdel", "deluser"], "delete an account", &["*"]).unless(&["* *"]),
    tool(&["passwd"], "remove or lock an account's password", &["-d|-l|--delete|--lock"]),
    tool(&["chpasswd"], "replace an account's password", &[""]),
    tool(&["iptables", "ip6tables"], FIREWALL, &["-F|--flush", "-P|--policy INPUT DROP"]),
    tool(&["nft"], FIREWALL, &["flush ruleset"]),
    tool(&["ufw"], FIREWALL, &["disable|reset"]),
    tool(&["pfctl"], FIREWALL, &["-d"]),
    tool(&["setenforce"], DEFENCE, &["0|Permissive|permissive"]),
    tool(&["csrutil", "fdesetup"], DEFENCE, &["disable"]),
    tool(&["spctl"], DEFENCE, &["--master-disable|--global-disable"]),
    tool(&["nc", "ncat", "netcat"], SHELL, &["-e|--exec|--sh-exec|--lua-exec", "-c *sh|*sh?-i"]),
    tool(&["socat"], SHELL, &["** EXEC:*sh*|exec:*sh*|SYSTEM:*sh*|system:*sh*"]),
    tool(&["gpg", "gpg2"], "delete a private key", &["--delete-secret-key|--delete-secret-keys|--delete-secret-and-public-key"]),
    tool(&["security"], "delete a keychain, with its passwords and keys", &["delete-keychain"]),
    tool(&["security"], "delete a password or a private key from a keychain", &["delete-generic-password|delete-internet-password|delete-identity"]),
    tool(&["security"], "copy private keys out of a keychain", &["export"]).unless(&["export -t certs|pubKeys"]),
    tool(&["journalctl"], "delete the system's logs", &["--vacuum-time 1s|0|0s"]),
    tool(&["apt", "apt-get", "dnf", "yum"], PACKAGES, &["remove|purge|erase ** libc6|glibc|systemd|sudo|bash|coreutils|apt|dpkg|openssh-server|python3", "--allow-remove-essential"]).unless(&["-s|--simulate|--assumeno"]),
    tool(&["dpkg"], PACKAGES, &["--force-all|--force-remove-essential -P|-r|--purge|--remove"]),
    tool(&["wsl"], "delete a whole Linux system, with its files", &["--unregister"]),
];
