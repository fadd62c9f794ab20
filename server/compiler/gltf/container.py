"""A glTF file's JSON and bytes: GLB chunks, buffers, URIs and compressed views. Nothing is ever fetched."""

import base64
import codecs
import posixpath
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import unquote

import msgspec
import numpy as np

from ....shared.records import FormatError
from ..folder import Folder
from ..mistakes import Mistake, blame
from .document import Damaged, Document, Header, Meshopt, Span, pick

MAX_JSON_BYTES = 256 * 2**20
MAX_DECODED_BYTES = 2 * 2**30  # All that one file's buffers, accessors and meshes expand to.
EXTENSIONS = frozenset(
    {
        "EXT_mesh_gpu_instancing",
        "EXT_meshopt_compression",
        "EXT_texture_webp",
        "KHR_draco_mesh_compression",
        "KHR_lights_punctual",
        "KHR_materials_emissive_strength",
        "KHR_materials_transmission",
        "KHR_materials_unlit",
        "KHR_mesh_quantization",
        "KHR_meshopt_compression",
        "KHR_texture_basisu",
        "KHR_texture_transform",
    }
)
METADATA = frozenset({"KHR_xmp", "KHR_xmp_json_ld"})  # Nothing looks different without these.
MAX_NAMED_EXTENSIONS = 12
_GLB_HEADER = struct.Struct("<4sII")
_CHUNK_HEADER = struct.Struct("<I4s")


class Container:
    """Reads each buffer and view once, and only if it is used."""

    def __init__(self, folder: Folder, name: str, data: bytes) -> None:
        text, self._binary = _split_glb(data) if data.startswith(b"glTF") else (data, None)
        self.document = _parse(text)
        self._folder = folder
        self._directory = posixpath.dirname(name.replace("\\", "/"))
        self._buffers: dict[int, memoryview] = {}
        self._views: dict[int, memoryview] = {}
        self._decoded_bytes = 0
        self._path = folder.root / name
        self.warnings: dict[str, None] = {}
        if lacking := sorted(set(self.document.extensions_used) - EXTENSIONS - METADATA)[:MAX_NAMED_EXTENSIONS]:
            self.warn(f"Wayfare lacks {', '.join(lacking)}, and draws the closest look without")

    def warn(self, warning: str) -> None:
        self.warnings[warning] = None

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Turns what goes wrong with this file into the user's error."""
        # Overflow gives numbers that are not finite, and the records refuse those.
        with blame(self._path), np.errstate(all="ignore"):
            try:
                yield
            except FormatError as error:
                raise Damaged(str(error)) from error

    def reserve(self, size: int) -> None:
        """Call before expanding anything to `size` bytes."""
        self._decoded_bytes += size
        if self._decoded_bytes > MAX_DECODED_BYTES:
            raise Mistake(
                f"its data expands to more than the limit of {MAX_DECODED_BYTES:,} bytes",
                "Split the model, or reduce its meshes and textures",
            )

    def read_uri(self, uri: str) -> bytes:
        if uri.startswith("data:"):
            try:
                return base64.b64decode(uri.partition(";base64,")[2], validate=True)
            except ValueError as error:
                raise Damaged("a data URI is not valid base64") from error
        if re.match(r"[A-Za-z][A-Za-z0-9+.-]*:|//", uri):
            raise Mistake(
                f"it refers to {uri[:200]!r}, and the compiler reads only the world's folder",
                "Put that file beside the model and use a relative path, or export as .glb",
            )
        return self._folder.read(posixpath.join(self._directory, unquote(uri)))

    def view(self, index: int) -> memoryview:
        if index not in self._views:
            view = pick(self.document.buffer_views, index, "buffer view")
            compressed = view.extensions.meshopt or view.extensions.ratified_meshopt
            self._views[index] = self._expand(compressed) if compressed else self._slice(view)
        return self._views[index]

    def _expand(self, view: Meshopt) -> memoryview:
        import meshopt  # type: ignore[import-untyped]

        self.reserve(view.count * max(view.byte_stride, 1))
        try:
            rows = meshopt.decode_gltf_buffer(
                bytes(self._slice(view)), view.count, view.byte_stride, view.mode, view.filter
            )
        except (ValueError, RuntimeError) as error:
            raise Damaged(f"its meshopt data cannot be decoded ({error})") from error
        return memoryview(rows).cast("B")

    def _slice(self, span: Span) -> memoryview:
        if span.buffer not in self._buffers:
            self._buffers[span.buffer] = self._load_buffer(span.buffer)
        data = self._buffers[span.buffer][span.byte_offset : span.byte_offset + span.byte_length]
        if len(data) < span.byte_length:
            raise Damaged(f"a view runs past the end of buffer {span.buffer}")
        return data

    def _load_buffer(self, index: int) -> memoryview:
        buffer = pick(self.document.buffers, index, "buffer")
        if buffer.uri is not None:
            data = memoryview(self.read_uri(buffer.uri))
            self.reserve(len(data))
        elif index == 0 and self._binary is not None:
            data = self._binary
        else:
            raise Damaged(f"buffer {index} has no data")
        if len(data) < buffer.byte_length:
            raise Damaged(f"buffer {index} is cut short: it has {len(data):,} of {buffer.byte_length:,} bytes")
        return data


def _split_glb(data: bytes) -> tuple[bytes, memoryview | None]:
    if len(data) < _GLB_HEADER.size:
        raise Damaged("it is cut short inside its header")
    _, version, length = _GLB_HEADER.unpack_from(data)
    if version != 2:
        raise Damaged(f"it is GLB version {version}")
    if length > len(data):
        raise Damaged(f"it is cut short: it has {len(data):,} of {length:,} bytes")
    chunks: dict[bytes, memoryview] = {}
    offset = _GLB_HEADER.size
    for _ in range(2):  # JSON comes first and the buffer second; later chunks belong to extensions.
        if offset + _CHUNK_HEADER.size <= length:
            size, kind = _CHUNK_HEADER.unpack_from(data, offset)
            offset += _CHUNK_HEADER.size + size
            if offset > length:
                raise Damaged("a chunk runs past the end of the file")
            chunks[kind] = memoryview(data)[offset - size : offset]
    if b"JSON" not in chunks:
        raise Damaged("it has no JSON chunk")
    return bytes(chunks[b"JSON"]).rstrip(b"\0"), chunks.get(b"BIN\0")


def _parse(text: bytes) -> Document:
    if text.startswith(b"version https://git-lfs"):
        raise Mistake("it is a Git LFS pointer, not the model itself", "Run `git lfs pull`")
    if len(text) > MAX_JSON_BYTES:
        raise Mistake(f"its JSON is over the limit of {MAX_JSON_BYTES:,} bytes", "Export it as .glb")
    text = text.removeprefix(codecs.BOM_UTF8)
    try:
        # Not strict, because the specification lets an integer be written as 1.0.
        _require_support(msgspec.json.decode(text, type=Header, strict=False))
        return msgspec.json.decode(text, type=Document, strict=False)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise Damaged(f"it is not valid glTF ({error})") from error


def _require_support(header: Header) -> None:
    if not header.asset.version.startswith("2."):
        raise Damaged(f"it is glTF version {header.asset.version!r}")
    if (needed := header.asset.min_version) != "2.0":
        raise Mistake(f"it needs a reader of glTF {needed:.20}, and Wayfare reads 2.0", "Export it as glTF 2.0")
    if lacking := sorted(set(header.extensions_required) - EXTENSIONS):
        raise Mistake(
            f"it requires {', '.join(lacking)}, which Wayfare cannot read",
            "Export it again without that extension, with metallic-roughness materials",
        )
