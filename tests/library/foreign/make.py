"""Write this folder's files with the real PyTorch, NumPy and Pillow. The library's tests read them."""

import argparse
import collections
import datetime
import pathlib
import textwrap

import numpy
import torch
from PIL import Image

HERE = pathlib.Path(__file__).parent


def checkpoints() -> None:
    weights = collections.OrderedDict(w=torch.arange(6.0).view(2, 3).T)
    plain = {
        "bytes": [b"\x00\xff'\n", bytearray(b"ab")],
        "integers": [2**64 - 1, -(2**70), 2**63 - 1],
        "complex": [1.5 - 2j, 3j],
        "text": "梯度 é\\\n",
        "others": [{7}, collections.Counter("aab"), (True, None, -0.5)],
    }
    for protocol in range(6):
        path = HERE / f"old-{protocol}.pt"
        torch.save([weights, plain], path, pickle_protocol=protocol, _use_new_zipfile_serialization=False)
    kinds = {
        "complex": torch.tensor([1 + 2j]),
        "sparse": torch.eye(2, dtype=torch.int8).to_sparse(),
        "float8": torch.nn.Parameter(torch.ones(2).to(torch.float8_e4m3fn)),
        "negated": torch.tensor([1 + 2j]).conj().imag,
    }
    torch.save([weights, kinds], HERE / "kinds.pt")
    looped = textwrap.TextWrapper()
    vars(looped)["itself"] = looped
    objects = {
        "scalars": [numpy.float32(0.5), numpy.int16(-3), numpy.bool_(True), numpy.uint64(2**63), numpy.str_("é")],
        "array": numpy.arange(6).reshape(2, 3).astype(">i2", order="F"),
        "names": numpy.array([["a", "猫"], ["ccc", ""]], order="F"),
        "mixed": numpy.array([1, "a"], dtype=object),
        "args": argparse.Namespace(lr=0.1, out=pathlib.PurePosixPath("/runs/a")),
        "seen": collections.defaultdict(list, a=[1]),
        "foreign": [datetime.date(2020, 1, 2), torch.nn.GELU, looped],
    }
    for protocol in (0, 2, 5):
        torch.save([weights, objects], HERE / f"objects-{protocol}.pt", pickle_protocol=protocol)


def arrays() -> None:
    names = numpy.array(["cat", "狗"])
    dates = numpy.array(["2020-01-02"], "M8[D]")
    numpy.savez(HERE / "arrays.npz", x=numpy.arange(2), names=names, objects=names.astype(object), dates=dates)


def images() -> None:
    picture = Image.fromarray((numpy.arange(18).reshape(2, 3, 3) * 10).astype("u1"))
    for ending in ("bmp", "webp", "tif", "ppm", "gif"):
        picture.save(HERE / f"ramp.{ending}", lossless=True, compression="tiff_lzw")


if __name__ == "__main__":
    checkpoints()
    arrays()
    images()
