"""The operator's token, and the moderators' keys that derive from it. A key tells nothing of the token or another."""

import hmac
import os
import re
from base64 import urlsafe_b64encode
from collections.abc import Mapping
from pathlib import Path

from ..errors import UserError
from ..keys import KEY_BYTES, keep_key

VARIABLE = "WAYFARE_TOKEN"
FILE_NAME = "operator.token"
MIN_TOKEN, MAX_TOKEN = 24, 512
_TOKEN = re.compile(rf"[!-~]{{{MIN_TOKEN},{MAX_TOKEN}}}")  # It travels in a header.


def operator_token(data: Path) -> str:
    """For a server: the environment's, or else the one in its data folder, which is made if there is none."""
    given = os.environ.get(VARIABLE, "").strip()
    token = given or keep_key(data / FILE_NAME)
    if not _TOKEN.fullmatch(token):
        raise UserError(
            f"{VARIABLE if given else data / FILE_NAME}: the operator's token must be {MIN_TOKEN} to {MAX_TOKEN} "
            "ASCII characters with no spaces. Make one with `openssl rand -hex 24`."
        )
    return token


def read_token(data: Path) -> str:
    """For a command. It makes none, since no server would know a new one."""
    if not os.environ.get(VARIABLE, "").strip() and not (data / FILE_NAME).exists():
        raise UserError(
            f"This needs the operator's token, and there is none at {data / FILE_NAME}. Set {VARIABLE} to the "
            f"server's, which is in {FILE_NAME} in its data folder, or name that folder with --data."
        )
    return operator_token(data)


def moderator_key(token: str, world: str) -> str:
    return urlsafe_b64encode(hmac.digest(token.encode(), f"moderator {world}".encode(), "sha256")[:KEY_BYTES]).decode()


def is_secret(given: str, secret: str) -> bool:
    """The time that it takes tells nothing of the secret."""
    return bool(secret) and hmac.compare_digest(given.encode(errors="replace"), secret.encode(errors="replace"))


def bears(headers: Mapping[str, str], secret: str) -> bool:
    """Whether a request has this bearer token. HTTP lets the scheme's name be in any case."""
    scheme, _, given = headers.get("Authorization", "").partition(" ")
    return scheme.lower() == "bearer" and is_secret(given.strip(), secret)
