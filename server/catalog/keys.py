"""The key that signs catalogs. Its file is its owner's alone, is never replaced, and never lies in an export."""

import os
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from ..errors import UserError
from ..export.folder import STATE_FOLDER

MAX_KEY_BYTES = 4096


def make_key(path: Path) -> Ed25519PrivateKey:
    _refuse_published(path)
    key = Ed25519PrivateKey.generate()
    pem = key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    try:
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(pem)
    except FileExistsError as error:
        raise UserError(f"{path} exists, and a key is never replaced. Use it, or give another name.") from error
    except OSError as error:
        raise UserError(f"{path} cannot be written: {error.strerror}. Choose another place for the key.") from error
    return key


def load_key(path: Path, out: Path) -> Ed25519PrivateKey:
    """`out` is the folder that is about to become an export."""
    _refuse_published(path, out)
    try:
        with path.open("rb") as file:
            key = serialization.load_pem_private_key(file.read(MAX_KEY_BYTES), password=None)
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}. `wayfare keygen` makes a key.") from error
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise UserError(f"{path} is not an Ed25519 private key in PEM with no password. `wayfare keygen` makes one.")
    return key


def public_half(key: Ed25519PrivateKey) -> str:
    return key.public_key().public_bytes_raw().hex()


def _refuse_published(path: Path, out: Path | None = None) -> None:
    # Both where it lies and where a link to it does.
    for folder in (*path.resolve().parents, *(path.parent.resolve() / path.name).parents):
        is_export = (folder / STATE_FOLDER).is_dir() and (folder / "index.html").exists()
        if is_export or (out and folder == out.resolve()):
            raise UserError(f"{path} is inside the export {folder}, and would be published. Keep the key elsewhere.")
