"""The model APIs that clients speak, each as far as a scripted session needs it."""

import json
from dataclasses import dataclass
from typing import Any, Protocol

Json = dict[str, Any]


@dataclass(frozen=True)
class ToolCall:
    name: str  # as the client offers it to the model, which may not be what a hook sees
    input: Json


class Api(Protocol):
    endpoint: str  # how the path of a request to the model ends

    def results(self, request: Json) -> list[str]:
        """The tool results in a request, oldest first."""

    def reply(self, call_id: str, call: ToolCall | None) -> str:
        """The event stream that asks for a call, or with none ends the turn."""


def event_stream(*events: Json) -> str:
    """Server-sent events. One that has a `type` is named for it."""
    stream = ""
    for event in events:
        if "type" in event:
            stream += f"event: {event['type']}\n"
        stream += f"data: {json.dumps(event)}\n\n"
    return stream


def text_of(content: str | list[Json]) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in content if "text" in block)


class AnthropicMessages:
    endpoint = "/v1/messages"

    def results(self, request: Json) -> list[str]:
        results = []
        for message in request["messages"]:
            if isinstance(message["content"], str):
                continue
            for block in message["content"]:
                if block["type"] == "tool_result":
                    results.append(text_of(block.get("content", "")))
        return results

    def reply(self, call_id: str, call: ToolCall | None) -> str:
        if call is None:
            block: Json = {"type": "text", "text": ""}
            delta = {"type": "text_delta", "text": "done"}
            stop_reason = "end_turn"
        else:
            block = {"type": "tool_use", "id": call_id, "name": call.name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(call.input)}
            stop_reason = "tool_use"
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {
            "id": f"msg_{call_id}",
            "type": "message",
            "role": "assistant",
            "model": "mock",
            "content": [],
            "stop_reason": None,
            "usage": usage,
        }
        return event_stream(
            {"type": "message_start", "message": message},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage},
            {"type": "message_stop"},
        )


class OpenAiResponses:
    endpoint = "/responses"

    def results(self, request: Json) -> list[str]:
        kinds = ("function_call_output", "custom_tool_call_output")
        outputs = [item for item in request["input"] if item.get("type") in kinds]
        return [text_of(item["output"]) for item in outputs]

    def reply(self, call_id: str, call: ToolCall | None) -> str:
        if call is None:
            content = [{"type": "output_text", "text": "done"}]
            item: Json = {"type": "message", "role": "assistant", "content": content}
        elif call.name == "apply_patch":
            # Its input is the patch itself, and no JSON.
            item = {"type": "custom_tool_call", "call_id": call_id, "name": call.name}
            item["input"] = call.input["patch"]
        else:
            item = {
                "type": "function_call",
                "call_id": call_id,
                "name": call.name,
                "arguments": json.dumps(call.input),
            }
        response = {"id": f"resp_{call_id}"}
        return event_stream(
            {"type": "response.created", "response": response},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": response},
        )


class OpenAiChat:
    endpoint = "/chat/completions"

    def results(self, request: Json) -> list[str]:
        outputs = [message for message in request["messages"] if message["role"] == "tool"]
        return [text_of(message["content"]) for message in outputs]

    def reply(self, call_id: str, call: ToolCall | None) -> str:
        if call is None:
            delta: Json = {"role": "assistant", "content": "done"}
            finish_reason = "stop"
        else:
            function = {"name": call.name, "arguments": json.dumps(call.input)}
            tool_call = {"index": 0, "id": call_id, "type": "function", "function": function}
            delta = {"role": "assistant", "tool_calls": [tool_call]}
            finish_reason = "tool_calls"
        chunk = {
            "id": f"chat_{call_id}",
            "object": "chat.completion.chunk",
            "created": 1,
            "model": "mock",
            "choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}],
        }
        return event_stream(chunk) + "data: [DONE]\n\n"


class GoogleGenerateContent:
    endpoint = ":streamGenerateContent"

    def results(self, request: Json) -> list[str]:
        results = []
        for content in request["contents"]:
            for part in content["parts"]:
                if "functionResponse" in part:
                    # The text is under "output" or under "error".
                    response = part["functionResponse"]["response"]
                    results.append("\n".join(str(value) for value in response.values()))
        return results

    def reply(self, call_id: str, call: ToolCall | None) -> str:
        if call is None:
            part: Json = {"text": "done"}
        else:
            part = {"functionCall": {"id": call_id, "name": call.name, "args": call.input}}
        content = {"role": "model", "parts": [part]}
        return event_stream({"candidates": [{"content": content, "finishReason": "STOP"}]})
