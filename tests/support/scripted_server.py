import json
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def reply(content, finish_reason="stop"):
    choice = {"finish_reason": finish_reason, "message": {"role": "assistant", "content": content}}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}


def text_in(body):
    return body["messages"][0]["content"].rsplit('"""', 2)[1]


class ScriptedServer(ThreadingHTTPServer):
    """`script(body)` returns a text, a status with a body, or None to drop the connection."""

    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.pause = {"retry-after-ms": 5}
        self.model, self.key, self.delay = f"model-{secrets.token_hex(4)}", None, 0
        self.script, self.requests = lambda body: "joy", []
        self.listing, self.headers = lambda: (200, {"data": [{"id": self.model}]}), []
        self.in_flight = self.most_in_flight = 0
        self.lock = threading.Lock()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.server_port}/v1"

    @property
    def detector(self):
        return f"llm,model={self.model},url={self.url},name=scripted"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.socket.close()

    def handle_error(self, *_):
        pass  # A client that has timed out.


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def send(self, status, body):
        given = self.headers["Authorization"]
        self.server.headers.append(dict(self.headers))
        if self.server.key and given != f"Bearer {self.server.key}":
            status, body = 401, {"error": {"message": f"Incorrect key: {given}"}}
        content = json.dumps(body).encode()
        self.send_response(status)
        headers = {
            "Content-Type": "application/json",
            "Content-Length": len(content),
        } | self.server.pause
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content * (self.command != "HEAD"))

    def do_GET(self):
        self.send(*self.server.listing())

    do_HEAD = do_GET

    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            server.requests.append(body)
            server.in_flight += 1
            server.most_in_flight = max(server.most_in_flight, server.in_flight)
        time.sleep(server.delay)
        said = server.script(body)
        with server.lock:
            server.in_flight -= 1
        if said is None:
            self.close_connection = True
        else:
            self.send(*(reply(said) if isinstance(said, str) else said))
