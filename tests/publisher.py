"""A stand-in for MovieLens's publisher, on loopback."""

import io
import ssl
import threading
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

from mfdash.data import movielens
from mfdash.data.sample import generate


@contextmanager
def publisher(monkeypatch, certificate=None):
    """ml-latest-small arrives whole, ml-100k breaks off, and ml-1m is not found. Afterwards, nothing answers."""
    sink = io.BytesIO()
    with zipfile.ZipFile(sink, "w") as archive:
        for name, frame in zip(("ratings", "movies"), generate(users=100, ratings=5000).frames(), strict=False):
            archive.writestr(f"ml-latest-small/{name}.csv", frame.to_csv(index=False))
    content = sink.getvalue()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(404 if self.path == "/ml-1m.zip" else 200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content if self.path == "/ml-latest-small.zip" else content[:1000])

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        if certificate:
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.load_cert_chain(*certificate)
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        scheme = "https" if certificate else "http"
        monkeypatch.setattr(movielens, "PUBLISHER", f"{scheme}://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
