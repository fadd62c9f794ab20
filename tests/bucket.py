"""An S3-compatible server on loopback, which is moto's, and the environment that leads to it and nowhere else."""

import logging
import secrets
import threading
from contextlib import contextmanager

from moto.moto_server.werkzeug_app import create_backend_app
from werkzeug.serving import make_server


class Bucket:
    def __init__(self):
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self._app, self._name, self._server, self.port = create_backend_app("s3"), secrets.token_hex(8), None, 0
        self.url = f"s3://{self._name}/worlds"
        self.request("PUT", "")

    @property
    def env(self):
        endpoint = f"http://127.0.0.1:{self.port}"
        keys = {"AWS_ACCESS_KEY_ID": "dummy-id", "AWS_SECRET_ACCESS_KEY": "dummy-secret", "AWS_REGION": "us-east-1"}
        places = ("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_METADATA_ENDPOINT")
        return keys | dict.fromkeys(places, endpoint) | {"NO_PROXY": "127.0.0.1"}

    def request(self, method, key, data=b""):
        """As another user of the bucket, whose keys are from its top."""
        path, headers = f"/{self._name}/{key}", {"Authorization": "dummy"}
        return self._app.test_client().open(path, method=method, data=data, headers=headers)

    def start(self):
        """It takes one request at a time, because moto's conditional writes are not atomic between threads."""
        self._server = make_server("127.0.0.1", self.port, self._app)
        self.port, self._thread = self._server.port, threading.Thread(target=self._server.serve_forever, args=[0.02])
        self._thread.start()

    def stop(self):
        """What it holds is there again after `start`."""
        self._server.shutdown()
        self._thread.join()


@contextmanager
def running_bucket():
    bucket = Bucket()
    bucket.start()
    try:
        yield bucket
    finally:
        bucket.stop()
