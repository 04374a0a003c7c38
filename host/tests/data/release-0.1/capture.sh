#!/bin/sh
# The record of how release 0.1 wrote this folder: `capture.sh BINARY`. See README.md.
set -eu

if [ "${1-}" != inside ]; then
  data=$(dirname "$(realpath "$0")")
  exec env -i PATH=/srv/bin:/usr/bin:/bin HOME=/srv/home TMPDIR=/srv/tmp USER=dev \
    unshare --mount --uts --map-root-user sh "$data/capture.sh" inside "$data" "$(realpath "$1")"
fi

data=$2
hostname workstation
mount -t tmpfs none /srv
mkdir -p /srv/bin /srv/tmp /srv/home/work/shop
cp "$3" /srv/bin/wasmhook
cd /srv/home/work/shop
git init -qb trunk

# entries NAME FOLDER COPILOT_FOLDER [FLAG]
entries() {
  wasmhook init --agent claude --agent codex --agent gemini --agent copilot --agent cursor ${4-}
  mkdir -p "$data/entries/$1"
  mv "$2/.claude/settings.json" "$data/entries/$1/claude.json"
  mv "$2/.codex/hooks.json" "$data/entries/$1/codex.json"
  mv "$2/.gemini/settings.json" "$data/entries/$1/gemini.json"
  mv "$2/$3/hooks/wasmhook.json" "$data/entries/$1/copilot.json"
  mv "$2/.cursor/hooks.json" "$data/entries/$1/cursor.json"
}
entries project . .github
entries require . .github --require
entries user "$HOME" .copilot --user
diff -r .wasmhook ~/.config/wasmhook
mv .wasmhook "$data/init"

wasmhook new no-publish --lang python
tar --sort=name --owner=0 --group=0 --numeric-owner --mtime=@0 -cf - .wasmhook | gzip -n >"$data/python-scaffold.tar.gz"
rm -r .wasmhook

cp -r "$data/policies" .wasmhook
echo "buy tea" >notes.txt
wasmhook check

# call TOOL INPUT [FLAG...]. A refusal exits 2.
call() {
  payload="{\"session_id\":\"s1\",\"cwd\":\"$PWD\",\"hook_event_name\":\"PreToolUse\",\"tool_name\":\"$1\",\"tool_input\":$2}"
  shift 2
  echo "$payload" | wasmhook run --dir .wasmhook "$@" || [ $? = 2 ]
}
last_call() {
  tail -n 1 ~/.local/state/wasmhook/audit/*.jsonl | sed 's/.*"call":"\([0-9a-f]*\)".*/\1/'
}

# A session's key lasts 30 days unless it is set with a longer life. This one has 200 years.
sed -i 's/^steps = .*/steps = [{ set = ["session", "calls", "40", 6311520000000] }]/' .wasmhook/counter.toml
wasmhook check
call mcp__shop__count '{}'
cp "$data/policies/counter.toml" .wasmhook
wasmhook check
rm -r ~/.local/state/wasmhook/audit
call mcp__shop__count '{}'
call mcp__shop__count '{}'

call mcp__shop__flake '{}'
call mcp__shop__stumble '{}'
call Monitor '{"command":"echo harmless"}'

call mcp__shop__look '{}'
wasmhook replay lookups --save "$(last_call)"
mv .wasmhook/tests "$data/saved-case"

call Bash '{"command":"echo forbidden"}' --agent codex
call run_shell_command '{"command":"echo forbidden"}' --agent gemini --event BeforeTool
call Bash '{"command":"echo forbidden"}' --agent copilot
call Shell '{"command":"echo forbidden"}' --agent cursor --event preToolUse

call Bash '{"description":"blocked","command":"echo forbidden"}'
call Bash '{"description":"allowed","command":"echo forbidden"}'
wasmhook allow "$(last_call)" --reason "it is only an echo"

wasmhook pause freeze --for 15m --reason "a hotfix"
call Bash '{"command":"echo deploy"}'
wasmhook pause --dir ~/.config/wasmhook --for 15m --reason "tidying up"

cp -r ~/.local/state/wasmhook "$data/state"
