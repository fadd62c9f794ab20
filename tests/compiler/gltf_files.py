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

    def animate(self, node, path, times, values, interpolation="LINEAR", name="clip"):
        """Adds a channel to the clip of this name."""
        clips = self.json.setdefault("animations", [])
        if not clips or clips[-1]["name"] != name:
            self.add("animations", name=name, channels=[], samplers=[])
        channels, samplers = clips[-1]["channels"], clips[-1]["samplers"]
        keys, values = self.accessor(np.array(times, "f4")), self.accessor(np.array(values, "f4"))
        channels.append({"sampler": len(samplers), "target": {"node": node, "path": path}})
        samplers.append({"input": keys, "output": values, "interpolation": interpolation})
        return self

    def lamp(self, node=None, **light):
        lights = self.json.setdefault("extensions", {"KHR_lights_punctual": {"lights": []}})
        lights["KHR_lights_punctual"]["lights"].append({"type": "point"} | light)
        index = len(lights["KHR_lights_punctual"]["lights"]) - 1
        self.add("nodes", extensions={"KHR_lights_punctual": {"light": index}}, **node or {})
        return self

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


def encode_ktx2(colors):
    """A UASTC image with a block of 4 x 4 texels for each of these `[rows, columns, 4]` colours."""
    colors = np.asarray(colors, "u1")
    solid_mode = 0x17
    blocks = [
        (int.from_bytes(color, "little") << 5 | solid_mode).to_bytes(16, "little") for color in colors.reshape(-1, 4)
    ]
    data, (rows, columns) = b"".join(blocks), colors.shape[:2]
    description = struct.pack(
        "<IIHH4B4B8BHBB4xII", 44, 0, 2, 40, 166, 1, 2, 0, 3, 3, 0, 0, 16, *[0] * 7, 0, 127, 3, 0, 2**32 - 1
    )
    header = b"\xabKTX 20\xbb\r\n\x1a\n" + struct.pack("<9I", 0, 1, 4 * columns, 4 * rows, 0, 0, 1, 1, 0)
    index = struct.pack("<4I2Q3Q", 104, len(description), 0, 0, 0, 0, 160, len(data), len(data))
    return (header + index + description).ljust(160, b"\0") + data


def hills(squares, width=2.0, seed=0):
    """The positions, normals, UVs and triangles of a square of rolling ground."""
    uvs = np.mgrid[: squares + 1, : squares + 1].reshape(2, -1).T / squares
    u, v = uvs.T * 7 + seed
    positions = np.stack([uvs[:, 0], 0.05 * np.sin(u) * np.cos(v), uvs[:, 1]], axis=1) * width
    normals = np.stack([-0.35 * np.cos(u) * np.cos(v), np.ones_like(u), 0.35 * np.sin(u) * np.sin(v)], axis=1)
    corners = (np.arange(squares)[:, None] * (squares + 1) + np.arange(squares)).reshape(-1, 1)
    triangles = (corners + np.array([0, 1, squares + 2, 0, squares + 2, squares + 1])).reshape(-1, 3)
    return positions.astype("f4"), normals.astype("f4"), uvs.astype("f4"), triangles.astype("u4")


def hill_file(squares, image=None, **shape):
    """Its one node is `hill`. `image` is its texture's bytes or URI."""
    file = GltfFile()
    positions, normals, uvs, triangles = hills(squares, **shape)
    material = {"material": file.textured(image)} if image else {}
    indices = file.accessor(triangles.ravel())
    file.add(
        "nodes",
        name="hill",
        mesh=file.mesh(positions, {"NORMAL": normals, "TEXCOORD_0": uvs}, indices=indices, **material),
    )
    return file


def puppet(*clips):
    """A body with a hand at x = 1 and a hat. In each clip the body makes a quarter turn about y, in a second."""
    file = GltfFile()
    file.add("nodes", name="body", mesh=file.mesh(), children=[1, 2])
    file.add("nodes", name="hand", translation=[1, 0, 0])
    file.add("nodes", name="hat", mesh=file.mesh(), translation=[0, 1, 0])
    for name in clips:
        file.animate(0, "rotation", [0, 1], [[0, 0, 0, 1], [0, 0.5**0.5, 0, 0.5**0.5]], name=name)
    return file


def doorway():
    """A frame, with a door whose hinge is at x = 1, and a handle on the door."""
    file = GltfFile()
    file.add("nodes", name="frame", mesh=file.mesh(), children=[1])
    file.add("nodes", name="door", mesh=file.mesh(TRIANGLE * 2), translation=[1, 0, 0], children=[2])
    file.add("nodes", name="handle", mesh=0, translation=[2, 0, 0])
    return file


def skinned(joints, skins=1):
    """Each skin has all the joints, `bone0` and so on, and one triangle on a node named `skin`."""
    file = GltfFile()
    mesh = file.mesh(TRIANGLE, {"JOINTS_0": np.zeros((3, 4), "u1"), "WEIGHTS_0": np.eye(4, dtype="f4")[[0, 0, 0]]})
    bones = [file.add("nodes", name=f"bone{number}") for number in range(joints)]
    for _ in range(skins):
        file.add("nodes", name="skin", mesh=mesh, skin=file.add("skins", joints=bones))
    return file
