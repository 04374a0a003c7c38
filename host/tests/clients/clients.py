"""What is particular to each client. To add one, add a function here under the agent's name.

Each starts headless and approves the scripted calls. Unless the job says otherwise, it also trusts
the project and its hooks.
"""

import json
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import apis
import mcp_server
from apis import Api, ToolCall
from model import PROMPT


@dataclass(frozen=True)
class Place:
    """Where a session takes place."""

    home: Path
    project: Path
    model_url: str
    trusting: bool


@dataclass(frozen=True)
class Client:
    api: Api
    shell: Callable[[str], ToolCall]  # the call that runs a command line
    read: Callable[[str], ToolCall]  # the call that reads a file, by its whole path
    args: list[str]
    env: dict[str, str] = field(default_factory=dict)
    # Both by their paths from HOME. The job's own files win over the first, but not the second.
    home_files: dict[str, str] = field(default_factory=dict)
    own_files: dict[str, str] = field(default_factory=dict)


SetUp = Callable[[Place], Client]
CLIENTS: dict[str, SetUp] = {}


def client(set_up: SetUp) -> SetUp:
    CLIENTS[set_up.__name__] = set_up
    return set_up


@client
def claude(place: Place) -> Client:
    servers = {"mcpServers": {mcp_server.NAME: mcp_server.launcher(place.home)}}
    args = ["-p", PROMPT, "--permission-mode", "default"]
    args += ["--mcp-config", json.dumps(servers), "--strict-mcp-config"]
    args += ["--allowedTools", f"Bash,Edit,Grep,Write,mcp__{mcp_server.NAME}"]
    return Client(
        api=apis.AnthropicMessages(),
        shell=lambda command: ToolCall("Bash", {"command": command}),
        read=lambda path: ToolCall("Read", {"file_path": path}),
        args=args,
        env={
            "CLAUDE_CONFIG_DIR": str(place.home / ".claude"),
            "CLAUDE_CODE_TMPDIR": str(place.home / "tmp"),
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "ANTHROPIC_API_KEY": "dummy",
            "ANTHROPIC_BASE_URL": place.model_url,
        },
    )


@client
def codex(place: Place) -> Client:
    settings = [
        'model="gpt-5.5"',
        'model_provider="mock"',
        'model_providers.mock.name="mock"',
        f'model_providers.mock.base_url="{place.model_url}/v1"',
        'model_providers.mock.wire_api="responses"',
        'model_providers.mock.env_key="MOCK_API_KEY"',
        "allow_login_shell=false",  # a login shell would reset the PATH
        "analytics.enabled=false",
        "features.plugins=false",
    ]
    args = ["exec", "--sandbox", "danger-full-access"]
    args += [f"--config={setting}" for setting in settings]
    config = ""
    if place.trusting:
        args.append("--dangerously-bypass-hook-trust")
        project = json.dumps(str(place.project), ensure_ascii=False)
        config = f'projects.{project}.trust_level = "trusted"\n'
    return Client(
        api=apis.OpenAiResponses(),
        shell=lambda command: ToolCall("exec_command", {"cmd": command, "yield_time_ms": 30_000}),
        read=lambda path: ToolCall("exec_command", {"cmd": shlex.join(["cat", path])}),
        args=[*args, PROMPT],
        env={"CODEX_HOME": str(place.home / ".codex"), "MOCK_API_KEY": "dummy"},
        home_files={".codex/config.toml": config},
    )


@client
def gemini(place: Place) -> Client:
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "general": {"enableAutoUpdate": False},
        "model": {"disableLoopDetection": True},  # a script may repeat a command
    }
    return Client(
        api=apis.GoogleGenerateContent(),
        shell=lambda command: ToolCall("run_shell_command", {"command": command}),
        read=lambda path: ToolCall("read_file", {"file_path": path}),
        args=["--model", "gemini-2.5-flash", "--yolo", "--prompt", PROMPT],
        env={
            "GEMINI_CLI_HOME": str(place.home),
            "GEMINI_CLI_TRUST_WORKSPACE": "true" if place.trusting else "",
            "GEMINI_API_KEY": "dummy",
            "GOOGLE_GEMINI_BASE_URL": place.model_url,
        },
        home_files={".gemini/settings.json": json.dumps(settings)},
    )


@client
def copilot(place: Place) -> Client:
    return Client(
        api=apis.OpenAiChat(),
        shell=lambda command: ToolCall("bash", {"command": command, "description": "scripted"}),
        read=lambda path: ToolCall("view", {"path": path}),
        args=["--allow-all", "--prompt", PROMPT],
        env={
            "COPILOT_HOME": str(place.home / ".copilot"),
            "COPILOT_OFFLINE": "true",
            # Exactly "true" also trusts the folder and its hooks.
            "COPILOT_ALLOW_ALL": "true" if place.trusting else "1",
            "COPILOT_PROVIDER_BASE_URL": f"{place.model_url}/v1",
            "COPILOT_PROVIDER_API_KEY": "dummy",
            "COPILOT_MODEL": "gpt-4.1",
        },
    )


@client
def opencode(place: Place) -> Client:
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "models": {"mock": {}},
        "options": {"baseURL": f"{place.model_url}/v1", "apiKey": "dummy"},
    }
    config = {"model": "mock/mock", "provider": {"mock": provider}, "permission": {"*": "allow"}}
    return Client(
        api=apis.OpenAiChat(),
        shell=lambda command: ToolCall("bash", {"command": command, "description": "scripted"}),
        read=lambda path: ToolCall("read", {"filePath": path}),
        args=["run", PROMPT],
        env={
            "OPENCODE_CONFIG_CONTENT": json.dumps(config),
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "npm_config_offline": "true",  # it installs a package beside each folder of plugins
        },
    )


@client
def cline(place: Place) -> Client:
    name = "openai-compatible"
    account = {"provider": name, "apiKey": "dummy", "model": "mock"}
    provider = {
        "settings": account | {"baseUrl": f"{place.model_url}/v1"},
        "updatedAt": "2026-01-01T00:00:00.000Z",
        "tokenSource": "manual",
    }
    providers = {"version": 1, "lastUsedProvider": name, "providers": {name: provider}}
    return Client(
        api=apis.OpenAiChat(),
        shell=lambda command: ToolCall("run_commands", {"commands": [command]}),
        read=lambda path: ToolCall("read_files", {"files": [{"path": path}]}),
        # By default it gives up after three refusals in a row.
        args=["--act", "--auto-approve", "true", "--retries", "20", PROMPT],
        # On a busy machine it would drop a plugin that takes four seconds to load.
        env={"CLINE_PLUGIN_IMPORT_TIMEOUT_MS": "60000"},
        own_files={".cline/data/settings/providers.json": json.dumps(providers)},
    )


@client
def droid(place: Place) -> Client:
    model = {
        "id": "custom:mock",
        "model": "mock",
        "displayName": "mock",
        "apiKey": "dummy",
        "baseUrl": f"{place.model_url}/v1",
        "provider": "generic-chat-completion-api",
    }
    risk = {"summary": "scripted", "riskLevel": "low", "riskLevelReason": "scripted"}
    return Client(
        api=apis.OpenAiChat(),
        shell=lambda command: ToolCall("Execute", {"command": command, **risk}),
        read=lambda path: ToolCall("Read", {"file_path": path}),
        args=["exec", "--auto", "high", "--model", "custom:mock", PROMPT],
        own_files={".factory/settings.local.json": json.dumps({"customModels": [model]})},
    )


@client
def qwen(place: Place) -> Client:
    return Client(
        api=apis.OpenAiChat(),
        shell=lambda command: ToolCall(
            "run_shell_command", {"command": command, "is_background": False}
        ),
        read=lambda path: ToolCall("read_file", {"file_path": path}),
        args=["--yolo", "--auth-type", "openai", "--prompt", PROMPT],
        env={
            "OPENAI_API_KEY": "dummy",
            "OPENAI_BASE_URL": f"{place.model_url}/v1",
            "OPENAI_MODEL": "mock",
        },
        home_files={".qwen/settings.json": '{"privacy": {"usageStatisticsEnabled": false}}'},
    )


@client
def kimi(place: Place) -> Client:
    provider = f'{{ type = "openai", base_url = "{place.model_url}/v1", api_key = "dummy" }}'
    settings = [
        'default_model = "mock"',
        "telemetry = false",
        f"providers.mock = {provider}",
        'models.mock = { provider = "mock", model = "mock", max_context_size = 200000 }',
    ]
    # The hooks are in the same file. The model's port differs from one session to the next.
    config = place.home / ".kimi-code/config.toml"
    keys = tuple(setting.split("=")[0] for setting in settings)
    present = config.read_text("utf-8").splitlines() if config.exists() else []
    lines = settings + [line for line in present if not line.startswith(keys)]
    return Client(
        api=apis.OpenAiChat(),
        shell=lambda command: ToolCall("Bash", {"command": command}),
        read=lambda path: ToolCall("Read", {"path": path}),
        args=["--prompt", PROMPT],
        own_files={".kimi-code/config.toml": "\n".join(lines) + "\n"},
    )


@client
def pi(place: Place) -> Client:
    provider = {
        "baseUrl": f"{place.model_url}/v1",
        "api": "openai-completions",
        "apiKey": "dummy",
        "models": [{"id": "mock"}],
    }
    trust = ["--approve"] if place.trusting else []
    return Client(
        api=apis.OpenAiChat(),
        shell=lambda command: ToolCall("bash", {"command": command}),
        read=lambda path: ToolCall("read", {"path": path}),
        args=[*trust, "--provider", "mock", "--model", "mock", "--print", PROMPT],
        env={"PI_OFFLINE": "1"},
        own_files={".pi/agent/models.json": json.dumps({"providers": {"mock": provider}})},
    )
