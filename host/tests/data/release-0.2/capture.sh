#!/bin/sh
# The record of how release 0.2 wrote home.tar.gz: `capture.sh BINARY PROBE`. See README.md.
set -eu

if [ "${1-}" != inside ]; then
  data=$(dirname "$(realpath "$0")")
  exec env -i PATH=/srv/bin:/usr/bin:/bin HOME=/srv/home TMPDIR=/srv/tmp USER=dev WASMHOOK_SYSTEM_ROOT=/srv \
    unshare --mount --uts --map-root-user sh "$data/capture.sh" inside "$data" "$(realpath "$1")" "$(realpath "$2")"
fi

data=$2
hostname workstation
mount -t tmpfs none /srv
mkdir -p /srv/bin /srv/tmp/web/issues /srv/home/work/shop /srv/home/company
cp "$3" /srv/bin/wasmhook
git config --global user.name dev
git config --global user.email dev@example.com

# The source. Its private key is not kept.
cd /srv/home/company
git init -qb main --template=
ssh-keygen -q -t ed25519 -N '' -C '' -f /srv/tmp/key
publish() {
  printf '%s\n' 'module = "builtin:rules"' '[[settings.rule]]' 'name = "no-npm"' 'command = "npm"' "deny = '$1'" >pnpm.toml
  git add -A
  git -c gpg.format=ssh -c user.signingKey=/srv/tmp/key commit -q -S -m "$1"
}
publish "First revision."

cd /srv/home/work/shop
git init -qb trunk --template=
for agent in claude codex gemini copilot opencode cline droid qwen kimi pi cursor; do
  wasmhook init --agent $agent
  wasmhook init --user --bare --agent $agent
done
wasmhook init --managed --root /srv/home/stage
cp "$data"/policies/* .wasmhook
sed -i "s|SIGNER|$(cut -d' ' -f1,2 /srv/tmp/key.pub)|" .wasmhook/wasmhook.toml
mkdir .wasmhook/modules
cp "$4" .wasmhook/modules/probe.wasm
: >~/ops.db
wasmhook trust
wasmhook sync
wasmhook check
(cd /srv/home/company && publish "Second revision.")
echo "total = 1" >cart.py
git add -A
git commit -qm "Open the shop"
echo "total = 2" >cart.py

# call EVENT FIELDS. A refusal exits 2.
call() {
  echo "{\"session_id\":\"s1\",\"cwd\":\"$PWD\",\"hook_event_name\":\"$1\",$2}" |
    SHIFT=night WASMHOOK_ENTRY_TIMEOUT=900 wasmhook run --dir .wasmhook || [ $? = 2 ]
}
# tool NAME INPUT
tool() {
  call PreToolUse "\"tool_name\":\"$1\",\"tool_input\":$2"
}
last_call() {
  tail -n 1 ~/.local/state/wasmhook/audit/*.jsonl | sed 's/.*"call":"\([0-9a-f]*\)".*/\1/'
}

wasmhook forward --init
call SessionStart '"source":"startup"'
tool mcp__shop__look '{}'
wasmhook replay lookups --save "$(last_call)"

echo open >/srv/tmp/web/issues/7
python3 -m http.server --bind 127.0.0.1 --directory /srv/tmp/web 8642 &
server=$!
sleep 2
tool mcp__shop__fetch '{}'
kill $server
wasmhook replay tracker --save "$(last_call)"

call PostToolUse '"tool_name":"mcp__shop__show","tool_input":{},"tool_response":"The key is ACME-7."'
wasmhook replay hider --save "$(last_call)"

tool Bash '{"command":"git checkout cart.py"}'
wasmhook replay shell-guard --save "$(last_call)"
git checkout cart.py

call Stop '"stop_hook_active":false'
wasmhook pause team --rule no-deploy --for 15m --reason "a hotfix"
wasmhook forward

# This one is left unsent, since a call starts a forwarder only once a minute.
tool Bash '{"command":"npm install"}'

tar --sort=name --owner=0 --group=0 --numeric-owner --exclude=.cache -C /srv -cf - home | gzip -n >"$data/home.tar.gz"
