"""Exchange every file format with the real PyTorch, safetensors, NumPy and Pillow, in both directions."""

import argparse
import datetime
import itertools
import json
import subprocess
import tempfile
import zipfile
from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path

import numpy
import safetensors.torch
import torch
from PIL import Image, ImageOps

OURS = [torch.bool, torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64]
OURS += [torch.float16, torch.bfloat16, torch.float32, torch.float64, torch.complex64]


def expect(condition: bool, what: object) -> None:
    if not condition:
        raise SystemExit(f"round trip failed: {what}")


def expect_same(got: object, want: object, where: str) -> None:
    if isinstance(want, torch.Tensor) and isinstance(got, torch.Tensor):
        expect(got.dtype == want.dtype and torch.equal(got, want), (where, got, want))
        expect((type(got), got.requires_grad) == (type(want), want.requires_grad), where)
    elif isinstance(want, dict) and isinstance(got, dict):
        expect(list(got) == list(want), (where, list(got), list(want)))
        for key in want:
            expect_same(got[key], want[key], f"{where}/{key}")
    elif isinstance(want, list | tuple) and isinstance(got, list | tuple):
        expect(isinstance(got, tuple) == isinstance(want, tuple), (where, got, want))
        for position, pair in enumerate(zip(got, want, strict=True)):
            expect_same(pair[0], pair[1], f"{where}/{position}")
    else:
        expect(got == want and type(got) is type(want), (where, got, want))


class Exchange:
    def __init__(self, repl: Path, folder: Path) -> None:
        self.repl = repl
        self.folder = folder
        values = torch.arange(-6, 6).view(3, 4)
        self.flat = {str(dtype): values.to(dtype) for dtype in OURS}
        self.flat |= {"turned": values * (1 - 2j), "scalar": torch.tensor(1.5), "empty": torch.zeros(0, 3)}

    def run(self, code: str, succeeds: bool = True) -> str:
        done = subprocess.run([self.repl, "-e", code], cwd=self.folder, capture_output=True, text=True, check=False)
        expect((done.returncode == 0) == succeeds, f"{code}\n{done.stderr}")
        return done.stdout + done.stderr

    def convert(self, source: str, target: str) -> Path:
        self.run(f'torch.save(torch.load("{source}"), "{target}")')
        return self.folder / target

    def checkpoints(self) -> None:
        base = torch.randn(4, 5)
        nested = OrderedDict(z=self.flat, views=[base, base.T, base[1:, ::2], base[0].expand(2, 5)])
        plain = {3: (1, -(2**40), 2.5, None, True), "text": "梯度", "weight": torch.nn.Parameter(torch.ones(2))}
        plain["others"] = [b"\0\xff", b"", bytearray(b"a"), 2**64 - 1, -(2**200), 1.5 - 2j]
        for is_zip, protocol in itertools.product((True, False), range(6)):
            path = self.folder / "in.pth"
            torch.save([nested, plain], path, pickle_protocol=protocol, _use_new_zipfile_serialization=is_zip)
            back = torch.load(self.convert("in.pth", "out.pt"), weights_only=True)
            expect_same(back, [nested, plain], "checkpoint")
            expect(len({view.untyped_storage().data_ptr() for view in back[0]["views"]}) == 1, "shared storage")
        torch.save(torch.nn.Linear(1, 1), self.folder / "module.pt")
        refusal = self.run('torch.load("module.pt")', succeeds=False)
        expect("torch.nn.modules.linear.Linear" in refusal and "state_dict" in refusal, refusal)

    def placeholders(self) -> None:
        """What we have no type for comes back to PyTorch as it was."""
        kinds = [torch.randn(3, dtype=torch.complex128).conj(), torch.eye(3, dtype=torch.int8).to_sparse()]
        kinds += [torch.eye(3).to_sparse_csr(), torch.nn.Parameter(torch.ones(2).to(torch.float8_e5m2))]
        others = [torch.complex64, torch.strided, torch.per_tensor_affine, torch.FloatTensor]
        model = torch.nn.Sequential(torch.nn.Linear(2, 3), torch.nn.BatchNorm1d(3))
        objects = [datetime.date(2020, 1, 2), range(3), numpy.array(["2020-01-02"], "M8[D]"), argparse.Action.__call__]
        for is_zip, protocol in itertools.product((True, False), (2, 5)):
            path = self.folder / "in.pt"
            torch.save([kinds, others], path, pickle_protocol=protocol, _use_new_zipfile_serialization=is_zip)
            back = torch.load(self.convert("in.pt", "out.pt"), weights_only=True)
            expect(repr(back) == repr([kinds, others]), back)
            saved = [model, model.state_dict(), objects]
            torch.save(saved, path, pickle_protocol=protocol, _use_new_zipfile_serialization=is_zip)
            self.run('torch.save(torch.load("in.pt", weights_only=False), "out.pt")')
            same, state, rest = torch.load(self.folder / "out.pt", weights_only=False)
            expect(repr([same, rest]) == repr([model, objects]), (same, rest))
            expect_same(same.state_dict(), model.state_dict(), "a whole model")
            expect(same[0].weight.data_ptr() == state["0.weight"].data_ptr(), "it shares its weights")

    def other_devices(self) -> None:
        torch.save(self.flat, self.folder / "cpu.pt")
        for location in (b"cuda:1", b"npu:0"):
            with zipfile.ZipFile(self.folder / "cpu.pt") as old, zipfile.ZipFile(self.folder / "far.pt", "w") as new:
                tag = b"X" + len(location).to_bytes(4, "little") + location
                expect(b"X\3\0\0\0cpu" in old.read("cpu/data.pkl"), "the pickle names its device")
                for name in old.namelist():
                    new.writestr(name, old.read(name).replace(b"X\3\0\0\0cpu", tag))
            expect_same(torch.load(self.convert("far.pt", "near.pt")), self.flat, location.decode())

    def training_state(self) -> None:
        """Each side takes a step from the other's state, and all must go as PyTorch alone does."""

        def fresh() -> tuple[torch.nn.Module, torch.optim.Optimizer]:
            torch.manual_seed(0)
            model = torch.nn.Linear(3, 2)
            return model, torch.optim.AdamW(model.parameters(), lr=0.1)

        def step(model: torch.nn.Module, optimizer: torch.optim.Optimizer) -> None:
            optimizer.zero_grad()
            model(torch.ones(3)).square().sum().backward()
            optimizer.step()

        model, optimizer = fresh()
        step(model, optimizer)
        torch.save([model.state_dict(), optimizer.state_dict()], self.folder / "state.pt")
        self.run("""let model = nn.Linear(3, 2); let optimizer = torch.optim.AdamW(model.parameters());
            let saved = torch.load("state.pt"); model.load_state_dict(saved[0]); optimizer.load_state_dict(saved[1]);
            model(torch.ones(3)).square().sum().backward(); optimizer.step();
            torch.save([model.state_dict(), optimizer.state_dict()], "state.pt");""")
        resumed, resumed_optimizer = fresh()
        for part, state in zip((resumed, resumed_optimizer), torch.load(self.folder / "state.pt"), strict=True):
            part.load_state_dict(state)
        for pair in [(resumed, resumed_optimizer), (model, optimizer), (model, optimizer)]:
            step(*pair)
        torch.testing.assert_close(resumed.state_dict(), model.state_dict())

    def safe_tensors(self) -> None:
        safetensors.torch.save_file(self.flat, self.folder / "in.safetensors", metadata={"format": "pt"})
        back = safetensors.torch.load_file(self.convert("in.safetensors", "out.safetensors"))
        expect_same({name: back[name] for name in self.flat}, self.flat, "safetensors")
        self.run('torch.save(torch.load("in.safetensors"), "parts.safetensors.index.json", max_shard_size=100)')
        shards = json.loads((self.folder / "parts.safetensors.index.json").read_text())["weight_map"]
        back = {name: safetensors.torch.load_file(self.folder / shards[name])[name] for name in self.flat}
        expect(len(set(shards.values())) > 2, shards)
        expect_same(back, self.flat, "our shards")
        shards = {name: f"theirs-{number}.safetensors" for number, name in enumerate(self.flat)}
        for name, shard in shards.items():
            safetensors.torch.save_file({name: self.flat[name]}, self.folder / shard)
        (self.folder / "theirs.json").write_text(json.dumps({"metadata": {}, "weight_map": shards}))
        expect_same(torch.load(self.convert("theirs.json", "joined.pt")), self.flat, "their shards")

    def arrays(self) -> None:
        values = numpy.arange(24).reshape(2, 3, 4) - 3
        kinds = ["?", "u1", "i1", ">i2", "<i4", ">i8", "<f2", ">f4", "<f8"]
        arrays = {f"{n}{order}": values.astype(kind, order=order) for n, kind in enumerate(kinds) for order in "CF"}
        words = numpy.array([["a", "梯度"], ["", "ccc"]], order="F")
        arrays |= {"words": words, "bytes": numpy.array([b"a", b"\xff\xfe"]), "word": numpy.array("one")}
        arrays |= {"complex": values * (1 - 2j), "swapped": (values * (1 - 2j)).astype(">c8", order="F")}
        unfit = {"dates": values.astype("M8[D]"), "records": values.astype("i4,f8")}
        numpy.savez(self.folder / "in.npz", allow_pickle=False, **unfit)
        with numpy.load(self.convert("in.npz", "out.npz")) as back:
            expect(all(numpy.array_equal(back[name], unfit[name]) for name in unfit), "placeholders in npz")
        writers: list[Callable[..., None]] = [numpy.savez, numpy.savez_compressed]
        for write in writers:
            write(self.folder / "in.npz", **arrays)
            with numpy.load(self.convert("in.npz", "out.npz")) as back:
                expect(list(back) == list(arrays), list(back))
                expect(all(numpy.array_equal(back[name], arrays[name]) for name in arrays), "npz")
        for name, array in arrays.items():
            numpy.save(self.folder / "in.npy", array)
            expect(numpy.array_equal(numpy.load(self.convert("in.npy", "out.npy")), array), name)

    def images(self) -> None:
        ramp = numpy.indices((40, 50)).sum(axis=0)
        picture = Image.fromarray(numpy.stack([ramp * 2, 200 - ramp, ramp], axis=2).astype("u1"))
        forms = [("png", mode) for mode in ("RGB", "RGBA", "L", "LA", "P", "1")] + [("jpg", "RGB"), ("jpg", "L")]
        forms += [("bmp", mode) for mode in ("RGB", "L", "P", "1")] + [("webp", "RGB"), ("webp", "RGBA"), ("gif", "P")]
        forms += [("tif", mode) for mode in ("RGB", "RGBA", "L", "1", "CMYK")] + [("ppm", "RGB"), ("pgm", "L")]
        for ending, mode in forms:
            picture.convert(mode).save(self.folder / f"in.{ending}", progressive=mode == "L", lossless=True)
            names = ("out.jpg" if ending == "jpg" else "out.png", f"in.{ending}")
            self.run(f'write_image(read_image("in.{ending}", mode="rgb"), "{names[0]}")')
            got, want = (Image.open(self.folder / name).convert("RGB") for name in names)
            error = numpy.abs(numpy.asarray(got, int) - numpy.asarray(want, int)).max()
            expect(error <= (6 if ending == "jpg" else 0), (ending, mode, error))
        for ending, orientation in itertools.product(("jpg", "png", "webp"), range(1, 9)):
            exif = Image.Exif()
            exif[0x0112] = orientation
            picture.save(self.folder / f"in.{ending}", exif=exif, lossless=True)
            self.run(f'write_image(read_image("in.{ending}", apply_exif_orientation=True), "out.png")')
            got, want = (
                Image.open(self.folder / "out.png"),
                ImageOps.exif_transpose(Image.open(self.folder / f"in.{ending}")),
            )
            error = numpy.abs(numpy.asarray(got, int) - numpy.asarray(want, int)).max()
            expect(error <= (6 if ending == "jpg" else 0), (ending, orientation, error))

    def large_file(self) -> None:
        """Beyond 4 GiB a zip archive needs 64-bit sizes and offsets."""
        count = 2**32 + 5
        torch.save([torch.ones(1, dtype=torch.uint8).repeat(count), torch.arange(3)], self.folder / "large.pt")
        report = subprocess.run(
            [self.repl, "--profile", "-e", 'torch.save(torch.load("large.pt"), "large.pt")'],
            cwd=self.folder,
            capture_output=True,
            text=True,
            check=True,
        ).stderr
        expect("peak host memory 4.0 GiB" in report, report)
        large, after = torch.load(self.folder / "large.pt", mmap=True)
        expect(len(large) == count and large[-9:].sum() == 9 and after.tolist() == [0, 1, 2], "the large file")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repl", type=Path, default=Path("target/release/mindtorch-repl"))
    parser.add_argument("--large", action="store_true", help="also a file of 4 GiB, which takes 9 GiB of disk")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        it = Exchange(options.repl.resolve(), Path(folder))
        checks = [it.checkpoints, it.placeholders, it.other_devices, it.training_state]
        checks += [it.safe_tensors, it.arrays, it.images]
        for check in checks + [it.large_file] * options.large:
            check()
            print(check.__name__, "ok")


if __name__ == "__main__":
    main()
