"""A small stand-in for the Messages API, on loopback.

usage: mock_api.py PORT LOG READY_FILE text|tools

It appends each request to LOG as a line of JSON. In `tools` mode it asks for one Bash call and one
Grep call before it answers with text.
"""

import json
import os
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]

BASH_COMMAND = os.environ.get("RIG_BASH") or "cat notes.txt; env | sort"
TOOL_CALLS = [
    {"name": "Bash", "input": {"command": BASH_COMMAND, "description": "probe"}},
    {"name": "Grep", "input": {"pattern": "needle", "path": ".", "output_mode": "content"}},
]


def count_tool_results(request: Json) -> int:
    contents = [message.get("content") for message in request.get("messages", [])]
    blocks = [block for content in contents if isinstance(content, list) for block in content]
    return sum(block.get("type") == "tool_result" for block in blocks)


def answer(request: Json, use_tools: bool) -> Json:
    turn = count_tool_results(request)
    block: Json = {"type": "text", "text": "mock-ok"}
    if use_tools and request.get("tools") and turn < len(TOOL_CALLS):
        block = {"type": "tool_use", "id": f"toolu_{turn:024}", **TOOL_CALLS[turn]}
    return {
        "id": f"msg_mock{turn}",
        "type": "message",
        "role": "assistant",
        "model": request.get("model"),
        "content": [block],
        "stop_reason": "end_turn" if block["type"] == "text" else "tool_use",
        "stop_sequence": None,
        "usage": {"input_tokens": 1, "output_tokens": 1},
    }


def as_event_stream(message: Json) -> str:
    block = message["content"][0]
    empty: Json
    if block["type"] == "text":
        empty, delta = {**block, "text": ""}, {"type": "text_delta", "text": block["text"]}
    else:
        empty = {**block, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    stop = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    events: list[Json] = [
        {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}},
        {"type": "content_block_start", "index": 0, "content_block": empty},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 1}},
        {"type": "message_stop"},
    ]
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    log_path: Path
    use_tools: bool

    def reply(self, body: str, content_type: str = "application/json", code: int = 200) -> None:
        data = body.encode()
        self.send_response(code)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length") or 0))
        request = json.loads(body or "{}")
        entry = {"method": self.command, "path": self.path, "body": request}
        with self.log_path.open("a") as log:
            log.write(json.dumps(entry) + "\n")
        if "count_tokens" in self.path:
            self.reply('{"input_tokens":1}')
        elif not self.path.startswith("/v1/messages"):
            self.reply("{}", code=404)
        elif request.get("stream"):
            self.reply(as_event_stream(answer(request, self.use_tools)), "text/event-stream")
        else:
            self.reply(json.dumps(answer(request, self.use_tools)))

    do_GET = do_HEAD = do_POST


def main(port: str, log: str, ready: str, mode: str) -> None:
    Handler.log_path = Path(log)
    Handler.use_tools = mode == "tools"
    server = ThreadingHTTPServer(("127.0.0.1", int(port)), Handler)
    Path(ready).touch()
    server.serve_forever()


if __name__ == "__main__":
    main(*sys.argv[1:])
