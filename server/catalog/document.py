"""A catalog is one file, so that it is replaced in one step: a signature in hexadecimal, a line feed, and JSON.

The signature is Ed25519, over exactly the bytes after the line feed. An unsigned catalog is the JSON alone.
web/catalog.js reads it for browsers.
"""

import msgspec
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from ...shared.admission import Admission
from ...shared.content.units import Digest
from ...shared.records import FormatError, Record
from ...shared.settings import Color

CATALOG = "catalog.txt"
MAX_CATALOG_BYTES = 2**20


class CatalogEntry(Record):
    admission: Admission
    places: int
    size: int  # Of the units that playing all its places needs.
    full_size: int  # With every finer mesh and mip, on an adapter that samples BC.
    inventory: Digest  # A file among the units, which lists those: `{file: {unit: size}}` as JSON, by digest.
    inventory_size: int
    colors: tuple[Color, Color, Color]  # For its picture in the list: the zenith, horizon and ground of its start.


class Catalog(Record):
    worlds: list[CatalogEntry]


def seal_catalog(catalog: Catalog, key: Ed25519PrivateKey | None) -> bytes:
    body = msgspec.json.encode(catalog)
    sealed = key.sign(body).hex().encode() + b"\n" + body if key else body
    if len(sealed) > MAX_CATALOG_BYTES:
        raise FormatError(f"it takes {len(sealed):,} bytes, and the limit is {MAX_CATALOG_BYTES:,}")
    return sealed


def open_catalog(data: bytes, key: str | None) -> Catalog:
    """`key` is the public one that a site pins. Nothing is parsed unless it signed these bytes. Raises FormatError."""
    try:
        if key is not None:
            signature, _, data = data.partition(b"\n")
            Ed25519PublicKey.from_public_bytes(bytes.fromhex(key)).verify(bytes.fromhex(signature.decode()), data)
        return msgspec.json.decode(data, type=Catalog)
    except (InvalidSignature, ValueError) as error:
        raise FormatError("its catalog is not the one that its key signed") from error
