"""Writes small glTF files, for tests to read."""

import base64
import io
import json
import struct

import numpy as np
from PIL import Image

from wayfare.server.compiler.folder import Folder
from wayfare.server.compiler.gltf import import_gltf

COMPONENTS = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123, "uint32": 5125, "float32": 5126}
TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
TRIANGLE = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0]], "f4")
UVS = np.array([[0, 0], [1, 0], [0, 1]], "f4")


class GltfFile:
    def __init__(self):
        self.json = {"asset": {"version": "2.0"}}
        self.binary = bytearray()

    def add(self, kind, **fields):
        self.json.setdefault(kind, []).append(fields)
        return len(self.json[kind]) - 1

    def view(self, data, **fields):
        self.binary += bytes(-len(self.binary) % 4) + bytes(data)
        return self.add(
            "bufferViews", buffer=0, byteOffset=len(self.binary) - len(data), byteLength=len(data), **fields
        )

    def accessor(self, values, **fields):
        rows = values.reshape(len(values), -1)
        described = {"componentType": COMPONENTS[rows.dtype.name], "count": len(rows), "type": TYPES[rows.shape[1]]}
        if "bufferView" not in fields:
            fields["bufferView"] = self.view(rows.tobytes())
        return self.add("accessors", **described | {name: value for name, value in fields.items() if value is not None})

    def mesh(self, positions=TRIANGLE, attributes=None, **primitive):
        """Attributes are arrays, or the indices of accessors."""
        given = {"POSITION": positions} | (attributes or {})
        indices = {name: value if isinstance(value, int) else self.accessor(value) for name, value in given.items()}
        return self.add("meshes", primitives=[{"attributes": indices, **primitive}])

    def show(self, *arguments, **primitive):
        self.add("nodes", mesh=self.mesh(*arguments, **primitive))
        return self

    def textured(self, image, info=None, texture=None, **material):
        """Returns a material. `image` is its bytes or its URI."""
        source = self.add("images", **{"uri": image} if isinstance(image, str) else {"bufferView": self.view(image)})
        index = self.add("textures", **texture or {"source": source})
        pbr = {"baseColorTexture": {"index": index, **(info or {})}}
        return self.add("materials", pbrMetallicRoughness=pbr, **material)

    def glb(self):
        text = json.dumps({"buffers": [{"byteLength": len(self.binary)}]} | self.json).encode()
        chunks = ((b"JSON", text + b" " * (-len(text) % 4)), (b"BIN\0", self.binary + bytes(-len(self.binary) % 4)))
        body = b"".join(struct.pack("<I", len(data)) + kind + data for kind, data in chunks)
        return b"glTF" + struct.pack("<II", 2, 12 + len(body)) + body

    def text(self, uri=None):
        uri = uri or "data:application/octet-stream;base64," + base64.b64encode(self.binary).decode()
        return json.dumps(self.json | {"buffers": [{"byteLength": len(self.binary), "uri": uri}]}).encode()

    def load(self, folder):
        return load(folder, self.glb())


def load(folder, data, name="model.glb"):
    (folder / name).write_bytes(data)
    return import_gltf(Folder(folder), name)


def encode_image(pixels, kind="PNG", **options):
    file = io.BytesIO()
    Image.fromarray(np.asarray(pixels, "u1")).save(file, kind, **options)
    return file.getvalue()


def doorway():
    """A frame, with a door whose hinge is at x = 1, and a handle on the door."""
    file = GltfFile()
    file.add("nodes", name="frame", mesh=file.mesh(), children=[1])
    file.add("nodes", name="door", mesh=file.mesh(TRIANGLE * 2), translation=[1, 0, 0], children=[2])
    file.add("nodes", name="handle", mesh=0, translation=[2, 0, 0])
    return file
