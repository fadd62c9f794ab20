"""nginx with TLS, run from deploy/nginx.conf. Only its ports and paths are changed."""

import hashlib
import ssl
from base64 import b64encode
from contextlib import contextmanager
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from wayfare.server.dev.https import keep_certificate

from .file_hosts import free_ports, running_nginx

DEPLOYED = Path(__file__).parents[2] / "deploy/nginx.conf"
LETS_ENCRYPT = "/etc/letsencrypt/live/play.example.com"


class Front:
    def __init__(self, home):
        self.home, self.certificate = home, home / "site.pem"
        keep_certificate(self.certificate, ["127.0.0.1"])
        self.trust = ssl.create_default_context(cafile=self.certificate)

    @property
    def chromium_flag(self):
        """Makes Chromium trust this certificate, so that the page gets its service worker."""
        key = x509.load_pem_x509_certificate(self.certificate.read_bytes()).public_key()
        digest = hashlib.sha256(key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)).digest()
        return f"--ignore-certificate-errors-spki-list={b64encode(digest).decode()}"

    @property
    def log(self):
        return (self.home / "wayfare.log").read_text()

    @contextmanager
    def before(self, port_a, port_b):
        plain, secure = free_ports(2)
        text = DEPLOYED.read_text()
        for old, new in {
            ":8041": f":{port_a}",
            ":8042": f":{port_b}",
            "listen 80": f"listen 127.0.0.1:{plain}",
            "listen 443": f"listen 127.0.0.1:{secure}",
            f"{LETS_ENCRYPT}/fullchain.pem": self.certificate,
            f"{LETS_ENCRYPT}/privkey.pem": self.certificate,
            "/var/lib/nginx": self.home,
            "/var/log/nginx": self.home,
        }.items():
            assert old in text
            text = text.replace(old, str(new))
        self.url = f"https://127.0.0.1:{secure}/"
        with running_nginx(self.home, text):
            yield self
