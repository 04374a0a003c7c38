#!/bin/sh
# The `wasmhook` command of the npm package. It starts the binary for this system, which npm has installed as an
# optional dependency. It is a shell script because Node takes many times longer to start than a whole hook call.

case $(uname -sm) in
"Linux x86_64") platform=linux-x64 ;;
"Linux aarch64") platform=linux-arm64 ;;
"Darwin arm64") platform=darwin-arm64 ;;
"Darwin x86_64") platform=darwin-x64 ;;
*) platform=unknown ;;
esac

# Points the link that npm made for this script at the binary, so that later calls start nothing else.
# The new link is relative like the old one, so the folder can still be moved.
take_shortcut() {
  case $link in
  */bin/launcher.sh) [ -w "${0%/*}" ] || return ;;
  *) return ;;
  esac
  ln -s "${link%/bin/launcher.sh}/$1" "$0.$$" && mv -f "$0.$$" "$0"
}

# A call that starts just as the link changes can fail, so that happens only before the agent uses any tool.
case "$*" in
"run "*[Ss]essionStart) may_change_link=yes ;;
"run "* | "wrap "*) may_change_link= ;;
*) may_change_link=yes ;;
esac

link=$(readlink "$0")
script=$(readlink -f "$0")
case $script in
*/bin/wasmhook) exec "$script" "$@" ;; # Another call has just changed the link.
esac
package=${script%/bin/launcher.sh}

# The dependency is inside this package or beside it. pnpm keeps this package three folders further down.
for folder in node_modules .. ../../../..; do
  binary=$folder/@wasmhook/$platform/bin/wasmhook
  if [ -x "$package/$binary" ]; then
    [ -z "$may_change_link" ] || take_shortcut "$binary" 2>/dev/null
    exec "$package/$binary" "$@"
  fi
done

echo "wasmhook: its binary for $(uname -sm) is not installed, so no policies are checked." \
  "Install the package @wasmhook/$platform, and do not leave out optional dependencies." >&2
# An entry from `init --require` refuses tools while the binary is missing.
case "${WASMHOOK_REQUIRE-} $*" in
"1 run "*[Pp]reToolUse | "1 run "*BeforeTool | "1 run "*PreSkillShellCommand) exit 2 ;;
*) exit 1 ;;
esac
