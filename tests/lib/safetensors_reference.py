"""The safetensors format in plain Python, to check ours against."""

import json
from typing import Any

import numpy as np
import numpy.typing as npt

TYPES = dict(zip("BOOL U8 I8 U16 I16 U32 I32 U64 I64 F16 F32 F64".split(),
                 "? u1 i1 u2 i2 u4 i4 u8 i8 f2 f4 f8".split()))
Tensors = dict[str, npt.NDArray[Any]]


def load(data: bytes) -> tuple[Tensors, dict[str, str]]:
    """The tensors and the metadata."""
    start = 8 + int.from_bytes(data[:8], "little")
    header = json.loads(data[8:start])
    metadata = header.pop("__metadata__", {})
    tensors = {name: np.frombuffer(data[start:][slice(*entry["data_offsets"])],
                                   TYPES[entry["dtype"]]).reshape(entry["shape"])
               for name, entry in header.items()}
    assert sum(each.nbytes for each in tensors.values()) == len(data) - start
    return tensors, metadata


def dump(tensors: Tensors, metadata: dict[str, str]) -> bytes:
    """The header lists the tensors by name, which is not the order of their data."""
    header: dict[str, object] = {"__metadata__": metadata}
    data = b""
    for name, values in tensors.items():
        dtype = next(key for key, code in TYPES.items() if np.dtype(code) == values.dtype)
        header[name] = {"dtype": dtype, "shape": values.shape,
                        "data_offsets": [len(data), len(data) + values.nbytes]}
        data += values.tobytes()
    text = json.dumps(header, sort_keys=True).encode()
    return len(text).to_bytes(8, "little") + text + data
