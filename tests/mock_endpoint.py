"""A loopback server that speaks OpenAI's chat protocol, well or badly."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Say:
    """A completion. `then` is "drop" or "stall" to break a stream after its text."""

    content: str | None = ""
    finish: str = "stop"
    usage: dict | None = field(default_factory=dict)
    extra: dict = field(default_factory=dict)
    then: str = ""


@dataclass
class Raw:
    """Any other response. Status 0 drops the connection, and -1 stalls."""

    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)


@dataclass
class Events:
    """A stream of just these chunks, which may never end. `pause` is the seconds between two."""

    chunks: object
    pause: float = 0


def delta(finish=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish}]}


def refuse(status, message, **headers):
    return Raw(status, {"error": {"message": message}}, headers)


def _characters(content):
    """A picture costs 256 tokens, as it does on Gemma 3."""
    if not isinstance(content, list):
        return len(str(content or ""))
    return sum(4 * 256 if "image_url" in part else len(part.get("text", "")) for part in content)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def do_GET(self):
        self._answer({"path": self.path})

    def do_POST(self):
        self._answer(json.loads(self.rfile.read(int(self.headers["content-length"]))))

    def _answer(self, request):
        server = self.server
        server.requests.append(request)
        server.headers.append(self.headers)
        server.paths.append(self.path)
        reply = server.script(request)
        reply = Say(reply) if isinstance(reply, str) else reply
        with suppress(ConnectionError):
            if isinstance(reply, Raw):
                self._raw(reply)
            elif isinstance(reply, Events):
                self._events(reply)
            else:
                self._say(reply, request)

    def _events(self, reply):
        self._begin_stream()
        for chunk in reply.chunks:
            if self.server.closing.wait(reply.pause):
                return
            self._send(chunk)
        self._send("[DONE]")
        self.wfile.write(b"0\r\n\r\n")

    def _begin_stream(self):
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()

    def _raw(self, reply):
        if reply.status <= 0:
            self.server.closing.wait(10 * -reply.status)
            self.close_connection = True
            return
        body = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
        self.send_response(reply.status)
        headers = {"content-type": "application/json", "content-length": len(body)} | reply.headers
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def _say(self, say, request):
        prompt = sum(_characters(message.get("content")) for message in request["messages"])
        counted = {
            "prompt_tokens": prompt // 4,
            "completion_tokens": len(say.content or "") // 4 + 1,
        }
        usage = None if say.usage is None else counted | say.usage
        if not request.get("stream"):
            message = {"role": "assistant", "content": say.content} | say.extra
            choice = {"index": 0, "message": message, "finish_reason": say.finish}
            body = {"id": "1", "object": "chat.completion", "created": 0, "model": request["model"]}
            return self._raw(Raw(200, body | {"choices": [choice], "usage": usage}))
        self._begin_stream()
        text, size = say.content or "", self.server.chunk
        deltas = [
            say.extra,
            *({"content": text[at : at + size]} for at in range(0, len(text), size)),
        ]
        self._send(*({"choices": [{"delta": delta}]} for delta in deltas))
        if say.then:
            return self._raw(Raw(-(say.then == "stall")))
        last = {"choices": [{"delta": {}, "finish_reason": say.finish}]}
        self._send(last, {"choices": [], "usage": usage}, "[DONE]")
        self.wfile.write(b"0\r\n\r\n")
        return None

    def _send(self, *events):
        lines = (e if isinstance(e, str) else json.dumps(e, ensure_ascii=False) for e in events)
        data = "".join(f"data: {line}\n\n" for line in lines).encode(errors="backslashreplace")
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))


class _Server(ThreadingHTTPServer):
    request_queue_size = 512

    def handle_error(self, request, client_address):
        """Clients hang up on purpose."""


@contextmanager
def serve(script, chunk=5):
    """`script` is a function of the request, or a list whose last item repeats."""
    server = _Server(("127.0.0.1", 0), _Handler)
    server.requests, server.headers, server.paths = [], [], []
    server.closing, server.chunk = threading.Event(), chunk
    server.script = script
    if not callable(script):
        server.script = lambda _: script[min(len(server.requests), len(script)) - 1]
    server.url = f"http://127.0.0.1:{server.server_port}/v1"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server
    finally:
        server.closing.set()
        server.shutdown()
        server.server_close()
