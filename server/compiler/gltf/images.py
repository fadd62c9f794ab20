"""A glTF file's images as pictures. Sizes are read from headers and counted before any pixel is decoded."""

import io
import struct
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from PIL import Image

from ....shared.content.units import digest_of
from ....shared.records import Array
from ..mistakes import Mistake
from ..textures.pictures import Picture, Role
from .container import Container
from .document import Damaged, pick

MAX_IMAGE_PIXELS = 8192 * 8192
MAX_FILE_PIXELS = 16 * MAX_IMAGE_PIXELS
KTX2_MAGIC = b"\xabKTX 20\xbb\r\n\x1a\n"
_KTX2_HEADER = struct.Struct("<20xIIIII56xQ")  # Width, height, depth, layers, faces; the first level's expanded size.
PNG_MAGIC = b"\x89PNG\r\n\x1a\n"
PNG_NOTES = (b"tEXt", b"zTXt", b"iTXt", b"iCCP")
_opening = threading.Lock()  # Warning filters belong to the whole process.


class Images:
    def __init__(self, container: Container) -> None:
        self.pictures: dict[str, Picture] = {}
        self._container = container
        self._files: dict[int, tuple[str, bytes, str]] = {}
        self._pixels = 0

    def picture(self, index: int, role: Role, cutoff: float, is_blocky: bool) -> Picture:
        if index not in self._files:
            self._files[index] = self._read(index)
        name, data, digest = self._files[index]

        def load() -> Array:
            with self._container.blamed():
                return decode_image(name, data)

        picture = Picture(digest, load, role, cutoff, is_blocky)
        if picture.id not in self.pictures:
            self._pixels += count_pixels(name, data)
            if self._pixels > MAX_FILE_PIXELS:
                raise Mistake(
                    f"its images have more than {MAX_FILE_PIXELS:,} pixels", "Shrink them, or split the model"
                )
            self.pictures[picture.id] = picture
        return picture

    def _read(self, index: int) -> tuple[str, bytes, str]:
        source = pick(self._container.document.images, index, "image")
        if source.uri is not None:
            data = self._container.read_uri(source.uri)
        elif source.buffer_view is not None:
            data = bytes(self._container.view(source.buffer_view))
        else:
            raise Damaged(f"image {index} has no data")
        self._container.reserve(len(data))
        name = repr(source.uri) if source.uri and not source.uri.startswith("data:") else f"image {index}"
        return name, data, digest_of(data)


def count_pixels(name: str, data: bytes) -> int:
    """From its header. Refuses an image that is too large to decode."""
    with _readable(name):
        width, height = _size(data)
        if width * height > MAX_IMAGE_PIXELS:
            raise Image.DecompressionBombError
    return width * height


def decode_image(name: str, data: bytes) -> Array:
    with _readable(name):
        return _decode(data)


@contextmanager
def _readable(name: str) -> Iterator[None]:
    try:
        yield
    except Image.DecompressionBombError as error:
        raise Mistake(
            f"{name} has more than {MAX_IMAGE_PIXELS:,} pixels", "Shrink it to 8192 x 8192 or less"
        ) from error
    except (OSError, ValueError, SyntaxError, struct.error) as error:
        raise Mistake(
            f"{name} is not a whole PNG, JPEG, WebP or KTX2 image", "Save it again as one of those"
        ) from error


def _without_notes(png: bytes) -> bytes:
    """Editors leave megabytes of history in chunks that no pixel needs, and that Pillow refuses to expand."""
    start = len(PNG_MAGIC)
    kept = bytearray(png[:start])
    while start < len(png):
        end = start + 12 + int.from_bytes(png[start : start + 4])
        if png[start + 4 : start + 8] not in PNG_NOTES:
            kept += png[start:end]
        start = end
    return bytes(kept)


def _open(data: bytes) -> Image.Image:
    if data.startswith(PNG_MAGIC):
        data = _without_notes(data)
    with _opening, warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
        return Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "WEBP"))


def _size(data: bytes) -> tuple[int, int]:
    if not data.startswith(KTX2_MAGIC):
        return _open(data).size
    width, height, depth, layers, faces, expanded = _KTX2_HEADER.unpack_from(data)
    # UASTC takes a byte for each texel of its whole blocks.
    if not width or not height or depth or layers > 1 or faces != 1 or expanded > (width + 3) * (height + 3):
        raise ValueError("it is not one flat image of the size that it says")
    return width, height


def _decode(data: bytes) -> Array:
    if data.startswith(KTX2_MAGIC):
        from ..codecs.basis import decode_ktx2

        return decode_ktx2(data, *_size(data))
    image = _open(data)
    # Pillow clips 16-bit grey where it should scale it.
    eight_bit = image.point(lambda value: value / 257) if image.mode == "I;16" else image
    return np.asarray(eight_bit.convert("RGBA"))
