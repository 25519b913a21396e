"""Helpers for starting the server and sending the page's HTTP requests."""

import re
import ssl
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace
from urllib.parse import urlsplit

import urllib3

SHOP_ORIGIN = "https://shop.example"


@contextmanager
def run_server(*options):
    """Run the `serve` command on a free loopback port."""
    command = [sys.executable, "-X", "utf8", "-m", "anthropometry", "serve", "--port", "0"]
    with subprocess.Popen([*command, *options], stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            output = ""
            while "Ctrl-C" not in output:
                line = server.stdout.readline()
                assert line, "the server stopped"
                output += line
            url, origin = re.search(r"Open ((\w+://[^/]+)\S*)", output).groups()
            yield SimpleNamespace(url=url, origin=origin, output=output)
        finally:
            server.terminate()


def send_request(method, url, **options):
    """Send a request. Over TLS, trust only the server's certificate, and verify its hostname."""
    tls_options = {}
    if url.startswith("https"):
        certificate = ssl.get_server_certificate(("127.0.0.1", urlsplit(url).port))
        tls_options["ssl_context"] = ssl.create_default_context(cadata=certificate)
    with urllib3.PoolManager(**tls_options) as pool:
        return pool.request(method, url, retries=False, timeout=300, **options)


def post_measure(url, subject, **overrides):
    person = subject.person
    fields = {"height": str(person.height_cm), "sex": person.sex}
    fields |= {"weight": f"{person.weight_kg} kg", "front": ("f.jpg", subject.front.read_bytes())}
    fields |= {"side": ("s.jpg", subject.side.read_bytes())} | overrides
    return send_request("POST", url + "measure", fields={k: v for k, v in fields.items() if v})
