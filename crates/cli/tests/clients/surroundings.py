"""What the scripts for Cua's clients share. They find Bellows in the CUA_ variables."""

import asyncio
import json
import os
import socketserver
import sys
import threading
from collections.abc import Awaitable, Callable
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import urlsplit

import httpx

BASE_URL = os.environ["CUA_FLEET_BASE_URL"]
TOKEN_URL = os.environ["CUA_TOKEN_URL"]
KEY = (os.environ["CUA_CLIENT_ID"], os.environ["CUA_CLIENT_SECRET"])
IMAGE = "example.test/sandbox:1"


def allow_only_bellows() -> None:
    """Ends the script if Python code is about to look up or call anything else."""
    bellows = urlsplit(BASE_URL)

    def check(event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("socket.connect", "socket.sendto"):
            is_allowed = arguments[1] == (bellows.hostname, bellows.port)
        elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
            is_allowed = arguments[0] in (bellows.hostname, bellows.hostname.encode())
        else:
            return
        if not is_allowed:
            # A client could swallow an exception.
            print(f"refused: {event} {arguments}", file=sys.stderr, flush=True)
            os._exit(1)

    sys.addaudithook(check)


class Guest(BaseHTTPRequestHandler):
    """Stands in for the server in a sandbox. It runs nothing, and tells what it was asked."""

    def do_GET(self) -> None:
        self.answer({"path": self.path, "authorization": self.headers["Authorization"]})

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/cmd":
            result = {"success": True, "stdout": body["params"]["command"], "return_code": 0}
            self.answer(result, form="data: {}\n\n")
        else:
            self.answer({"path": self.path, "body": body})

    def answer(self, content: dict[str, Any], form: str = "{}") -> None:
        self.send_response(200)
        self.end_headers()
        self.wfile.write(form.format(json.dumps(content)).encode())


def start_guest() -> int:
    """Serves at the address that every pod has, and gives the port."""
    server = socketserver.ThreadingTCPServer((os.environ["POD_ADDRESS"], 0), Guest)
    server.daemon_threads = True
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server.server_address[1]


def stored(plural: str, namespace: str, name: str, patch: Any = None) -> Any:
    """Reads or patches an object without a client, which would drop what it does not know."""
    grant = httpx.post(TOKEN_URL, auth=KEY, data={"grant_type": "client_credentials"}, timeout=30)
    headers = {
        "Authorization": f"Bearer {grant.json()['access_token']}",
        "Content-Type": "application/merge-patch+json",
    }
    url = f"{BASE_URL}/api/k8s/apis/osgym.cua.ai/v1alpha1/namespaces/{namespace}/{plural}/{name}"
    method = "GET" if patch is None else "PATCH"
    reply = httpx.request(method, url, headers=headers, json=patch, timeout=30)
    assert reply.status_code in (200, 404), reply.text
    return reply.json() if reply.is_success else None


async def eventually(what: str, read: Callable[[], Awaitable[Any]], expected: Any) -> None:
    """Waits until `read` gives `expected`."""
    for _ in range(600):
        if (seen := await read()) == expected:
            return
        await asyncio.sleep(0.1)
    raise AssertionError(f"{what}: expected {expected!r}, last saw {seen!r}")
