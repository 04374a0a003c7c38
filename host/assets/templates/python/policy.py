from dataclasses import dataclass

from wasmhook import Event, Setup, Verdict, deny, passed, policy


@dataclass
class Settings:
    """The [settings] table of my-policy.toml."""

    forbidden: str = "npm publish"


def describe(setup: Setup, settings: Settings) -> None:
    setup.on("PreToolUse", "Bash")


@policy(Settings, describe)
def evaluate(event: Event, settings: Settings) -> Verdict:
    if settings.forbidden in (event.shell_command or ""):
        return deny(f"Do not run `{settings.forbidden}`: CI publishes from a tag.")
    return passed()
