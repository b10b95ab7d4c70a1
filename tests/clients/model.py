"""A scripted stand-in for the models of Anthropic, OpenAI and Google, on loopback.

`python model.py CALLS COMMAND...` runs a client, with the stand-in's address for each `{url}` in
its arguments and environment, and prints the requests that it made as JSON. The model makes the
tool calls in CALLS, one a turn, and then says "Done." Each is a JSON list of the name, the
arguments and, for OpenAI, perhaps a namespace. A subagent makes no calls.
"""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

IDS = count(1)
USAGE = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}


def anthropic(call):
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{next(IDS)}", "name": call[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    message = {"id": f"msg_{next(IDS)}", "role": "assistant", "content": [], "usage": USAGE}
    reason = "tool_use" if call else "end_turn"
    return [
        {"type": "message_start", "message": {"type": "message", "model": "stand-in", **message}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": USAGE},
        {"type": "message_stop"},
    ]


def openai(call):
    text = {"type": "output_text", "text": "Done."}
    item = {"type": "message", "role": "assistant", "content": [text]}
    if call:
        arguments = json.dumps(call[1])
        item = {"type": "function_call", "name": call[0], "arguments": arguments}
        item |= {"call_id": f"c{next(IDS)}", "namespace": call[2] if call[2:] else None}
    return [
        {"type": "response.created", "response": {"id": "r1"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "r1", "usage": USAGE}},
    ]


def google(call):
    part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": "Done."}
    content = {"role": "model", "parts": [part]}
    return [{"candidates": [{"content": content, "finishReason": "STOP"}]}]


APIS = {"/messages": anthropic, "/responses": openai, ":streamGenerateContent": google}


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        api = next((api for ending, api in APIS.items() if path.endswith(ending)), None)
        if api is None:
            self.send_error(404)
            return
        self.server.requests.append(request)
        # The main agent's requests have the user's prompt, which is the command's last word.
        is_main = request.get("tools") and sys.argv[-1] in json.dumps(request)
        call = self.server.calls.pop(0) if self.server.calls and is_main else None
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in api(call):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())


def main(calls, *command):
    with ThreadingHTTPServer(("127.0.0.1", 0), Model) as server:
        server.requests, server.calls = [], json.loads(calls)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        done = subprocess.run(
            [word.replace("{url}", url) for word in command],
            env={name: value.replace("{url}", url) for name, value in os.environ.items()},
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,
            timeout=120,
        )
    print(json.dumps(server.requests))
    return done.returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
