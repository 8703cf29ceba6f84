"""Compare transforms, image data sets and loaders with torchvision and PyTorch, and read both sides' TensorBoard logs.

The statements are valid in both languages. Each leaves its result in `out`, as a list of tensors.
"""

import argparse
import io
import os
import pickle
import random
import shlex
import struct
import subprocess
import sys
import tarfile
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
import torch
from PIL import Image
from side_by_side import as_script
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch.utils.tensorboard import SummaryWriter

SIZES = [(37, 53), (64, 64), (90, 23), (8, 120), (1, 9), (45, 44)]
MODES = ["NEAREST", "NEAREST_EXACT", "BILINEAR", "BICUBIC"]
OWN = """
class Noisy(data.Dataset) {
    fn __len__(self) { 7 }
    fn __getitem__(self, i) { torch.cat([torch.rand(1) + i, torch.tensor([random.random()])]) }
}
class Shares(data.IterableDataset) {
    fn __iter__(self) {
        let info = data.get_worker_info();
        self.left = if info == None { 7 } else { 3 + 4 * info.id };
        self
    }
    fn __next__(self) {
        if self.left == 0 { return None; }
        self.left -= 1;
        torch.rand(2) + self.left
    }
}
class Endless(data.Sampler) {
    fn __iter__(self) { self }
    fn __next__(self) { torch.randint(0, 7, [1]).item() }
}
"""


class Noisy(torch.utils.data.Dataset):
    def __len__(self) -> int:
        return 7

    def __getitem__(self, i: int) -> torch.Tensor:
        return torch.cat([torch.rand(1) + i, torch.tensor([random.random()])])


class Shares(torch.utils.data.IterableDataset):
    def __iter__(self) -> Any:
        info = torch.utils.data.get_worker_info()
        return (torch.rand(2) + left for left in reversed(range(7 if info is None else 3 + 4 * info.id)))


class Endless(torch.utils.data.Sampler):
    def __iter__(self) -> Any:
        while True:
            yield torch.randint(0, 7, [1]).item()


class Check(NamedTuple):
    statements: str
    tolerance: float = 0.0


def import_torchvision() -> ModuleType:
    """PyPI's build loads its detection operators only beside CUDA. None is used, but the import needs their names."""
    try:
        import torchvision
    except RuntimeError:
        for name in [name for name in sys.modules if name.startswith("torchvision")]:
            del sys.modules[name]
        for name in ("nms", "qnms"):
            torch.library.define(f"torchvision::{name}", "(Tensor dets, Tensor scores, float iou_threshold) -> Tensor")
        import torchvision
    module: ModuleType = torchvision
    return module


def python_2_batch(images: Any, labels: list[int]) -> bytes:
    """A pickle as CIFAR-10's own are, in which Python 2's `str` holds both the keys and the pixels."""

    def text(content: bytes) -> bytes:
        return b"T" + struct.pack("<I", len(content)) + content

    dtype = (
        b"cnumpy\ndtype\n"
        + text(b"u1")
        + b"K\0K\1\x87R(K\3"
        + text(b"|")
        + b"NNNJ\xff\xff\xff\xffJ\xff\xff\xff\xffK\0tb"
    )
    array = b"cnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\nK\0\x85" + text(b"b") + b"\x87R(K\1"
    array += (
        struct.pack("<cHcH", b"M", len(labels), b"M", 3072) + b"\x86" + dtype + b"\x89" + text(images.tobytes()) + b"tb"
    )
    listed = b"](" + b"".join(b"K" + bytes([label]) for label in labels) + b"e"
    return b"\x80\x02}(" + text(b"data") + array + text(b"labels") + listed + b"u."


def write_inputs() -> None:
    draw = np.random.default_rng(0)
    for number, size in enumerate(SIZES * 2):
        folder = Path("photos", "abc"[number % 3])
        folder.mkdir(parents=True, exist_ok=True)
        picture = Image.fromarray(draw.integers(0, 256, (*size, 3), dtype=np.uint8))
        picture.convert(["RGB", "RGB", "RGBA", "L", "P"][number % 5]).save(folder / f"{number}.png")
    python, binary = Path("cifar/cifar-10-batches-py"), Path("binary/cifar-10-batches-bin")
    python.mkdir(parents=True)
    binary.mkdir(parents=True)
    for name in [*(f"data_batch_{number}" for number in range(1, 6)), "test_batch"]:
        images, labels = draw.integers(0, 256, (3, 3072), dtype=np.uint8), draw.integers(0, 10, 3).tolist()
        (python / name).write_bytes(python_2_batch(images, labels))
        (binary / f"{name}.bin").write_bytes(b"".join(bytes([n]) + row.tobytes() for n, row in zip(labels, images)))
    (python / "batches.meta").write_bytes(pickle.dumps({"label_names": list("0123456789")}))
    for folder, name in [(python, "packed/cifar-10-python.tar.gz"), (binary, "binary.tar.gz")]:
        Path(name).parent.mkdir(exist_ok=True)
        with tarfile.open(name, "w:gz") as archive:
            archive.add(folder, folder.name)
    raw = Path("idx/MNIST/raw")
    raw.mkdir(parents=True)
    for part in ("train", "t10k"):
        pixels = draw.integers(0, 256, 4 * 28 * 28, dtype=np.uint8).tobytes()
        (raw / f"{part}-images-idx3-ubyte").write_bytes(struct.pack(">4I", 0x803, 4, 28, 28) + pixels)
        (raw / f"{part}-labels-idx1-ubyte").write_bytes(struct.pack(">2I", 0x801, 4) + bytes([3, 1, 4, 1]))


def step(pick: random.Random, on_pictures: bool) -> str:
    side, mode = pick.randint(1, 70), f"interpolation=T.InterpolationMode.{pick.choice(MODES)}"
    size = pick.choice([side, (side, pick.randint(1, 70))])
    mode += "" if on_pictures else f", antialias={pick.random() < 0.7}"
    border = pick.choice(["constant", "edge", "reflect", "symmetric"] if on_pictures else ["constant", "edge"])
    padding = pick.choice([None, 4, (1, 3), (0, 1, 2, 5)])
    amounts = [pick.choice([0, 0.4, 1.5, (0.5, 0.7)]) for _ in range(3)]
    return pick.choice(
        [
            f"T.Resize({size}, {mode})",
            f"T.Resize({side + 20}, max_size={side + 40})",
            f"T.CenterCrop({size})",
            f'T.RandomCrop({size}, {padding}, True, fill={pick.choice([0, 1])}, padding_mode="{border}")',
            f"T.RandomResizedCrop({size}, {mode})",
            f"T.RandomResizedCrop({size}, scale=(0.7, 1.5), ratio=(0.5, 1.1))",
            f"T.RandomHorizontalFlip({pick.choice(['', 0.9])})",
            "T.RandomVerticalFlip()",
            f"T.ColorJitter({', '.join(map(str, amounts))}, {pick.choice([0, 0.1, 0.5, (-0.3, -0.1)])})",
            f"T.Grayscale({pick.choice([1, 3])})",
        ]
    )


def on_pictures(pick: random.Random) -> Check:
    steps = ", ".join(step(pick, True) for _ in range(pick.randint(1, 3)))
    folder = f'datasets.ImageFolder("photos", T.Compose([{steps}, T.ToTensor(), T.Normalize([0.4], [0.3])]))'
    return Check(f"out = [{folder}[{pick.randrange(12)}][0]];")


def on_tensors(pick: random.Random) -> Check:
    shape = [*pick.choice([[3], [3], [1], [2, 3]]), *pick.choice(SIZES)]
    image, tolerance = pick.choice(
        [
            (f"torch.rand({shape})", 2e-5),
            (f"torch.rand({shape}, dtype=torch.float64)", 2e-6),
            (f"torch.randint(0, 256, {shape}, dtype=torch.uint8)", 1),
        ]
    )
    transform = step(pick, False)
    # One level of rounding in the first change grows with the factors of the others.
    return Check(f"x = {image}; out = [{transform}(x)];", 8 if tolerance == 1 and "Jitter" in transform else tolerance)


def grids(pick: random.Random) -> Check:
    shape = pick.choice([[5, 3, 4, 6], [9, 1, 3, 3], [1, 3, 2, 2], [1, 4, 5], [3, 4, 5], [4, 5]])
    choices: dict[str, list[Any]] = {"nrow": [1, 2, 20], "padding": [0, 3], "normalize": [True], "pad_value": [0.5]}
    choices |= {"value_range": [(-1, 1)], "scale_each": [True]}
    options = "".join(f", {name}={pick.choice(values)}" for name, values in choices.items() if pick.random() < 0.5)
    saved = f'torchvision.utils.save_image(x, "grid.png"{options});'
    grid = f"torchvision.utils.make_grid(x{options})"
    return Check(f'x = torch.rand({shape}) * 3 - 1; {saved} out = [{grid}, read_image("grid.png")];')


def stored(pick: random.Random) -> Check:
    name, root = pick.choice([("MNIST", '"idx"'), *(("CIFAR10", f"cifar[{form}]") for form in range(5))])
    steps = f"T.Compose([T.RandomCrop(28, padding=4), {step(pick, True)}, T.ToTensor()])"
    dataset = f"datasets.{name}({root}, {pick.random() < 0.5}, {steps}, lambda y: y + 1, download=True)"
    parts = "s[0], torch.tensor(s[1]), torch.as_tensor(d.data), torch.as_tensor(d.targets)"
    return Check(f"d = {dataset}; s = d[len(d) - 2]; out = [{parts}];")


def loading(pick: random.Random) -> Check:
    own = pick.choice(["", "", "lambda x: x + torch.rand(1), ", "T.Lambda(lambda x: x * 2), T.RandomVerticalFlip(), "])
    steps = f"T.Compose([T.Resize(12), T.RandomResizedCrop(8), T.ColorJitter(0.3), T.ToTensor(), {own}])"
    folder = f'datasets.ImageFolder("photos", {steps})'
    joined = f"data.Subset(data.ConcatDataset([{folder}, {folder}]), [20, 3, 7, 13, 1, 2, 12])"
    dataset, part = pick.choice([(folder, "b[0]"), (joined, "b[0]"), ("Noisy()", "b"), ("Shares()", "b")])
    size = f"batch_size={pick.randint(1, 4)}, drop_last={pick.random() < 0.3}"
    orders = [size, "batch_size=None"]
    if dataset != "Shares()":
        orders += [
            f"{size}, shuffle=True",
            f"{size}, shuffle=True, generator=torch.Generator().manual_seed(3)",
            f"{size}, sampler=data.RandomSampler(d, True, 9)",
            f"{size}, sampler=Endless()",
            f"{size}, collate_fn=lambda s: data.default_collate(s[torch.randint(0, len(s), [1]).item():])",
            "batch_sampler=data.BatchSampler(data.RandomSampler(d), 3, False)",
        ]
    options, workers = pick.choice(orders), pick.choice([0, 1, 2, 3])
    if workers:
        options += f", num_workers={workers}, prefetch_factor={pick.randint(1, 3)}"
        options += pick.choice(["", "", ", persistent_workers=True", ", worker_init_fn=lambda i: torch.rand(i + 1)"])
    limits = [pick.choice([2, 9 if "Endless" in options else 99]) for _ in range(3)]
    epochs = " + ".join(f"[{part} + torch.rand(1) for i, b in zip(range({limit}), l)]" for limit in limits)
    end = "[torch.tensor(random.random())]"
    return Check(f"random.seed(1); d = {dataset}; l = data.DataLoader(d, {options}); out = {epochs} + {end};")


def run_script(script: str, repl: list[str]) -> None:
    Path("check.rhai").write_text(script)
    run = subprocess.run([*repl, "check.rhai"], capture_output=True, text=True, check=False)
    if run.returncode:
        sys.exit(f"exit status {run.returncode}: {run.stderr.strip()[-900:]}")


def difference(got: Any, want: Any, tolerance: float) -> str | None:
    if isinstance(got, str) or isinstance(want, str):
        return f"{str(got)[:200]}, not {str(want)[:200]}"
    kinds = [[(tensor.dtype, list(tensor.shape)) for tensor in side] for side in (got, want)]
    if kinds[0] != kinds[1]:
        return f"{kinds[0]}, not {kinds[1]}"
    error = max((ours.double() - theirs.double()).abs().max().item() for ours, theirs in zip(got, want))
    return None if error <= tolerance else f"off by {error}"


def count_failures(
    generate: Callable[[random.Random], Check], count: int, repl: list[str], names: dict[str, Any]
) -> int:
    pick = random.Random(generate.__name__)
    checks = [generate(pick) for _ in range(count)]
    seeded = [f"torch.manual_seed({pick.getrandbits(30)}); {check.statements}" for check in checks]
    forms = '["cifar", "cifar/cifar-10-batches-py", "binary", "packed", "binary.tar.gz"]'
    head = f"const T = transforms; const data = torch.utils.data; const cifar = {forms}; let results = []; {OWN}"
    # The last number shows that the statements left the generator where PyTorch leaves it.
    kept = "results.append(out + [torch.randint(0, 1000, [1]) * 100]); } catch (e) { results.append(str(e)); }"
    body = "\n".join(f"try {{ {as_script(statements)} {kept}" for statements in seeded)
    run_script(f'{head}\n{body}\ntorch.save(results, "results.pt");', repl)
    failures = 0
    for check, statements, got in zip(checks, seeded, torch.load("results.pt"), strict=True):
        scope = dict(names)
        try:
            exec(statements, scope)
            want: list[Any] | str = [*scope["out"], torch.randint(0, 1000, [1]) * 100]
        except (RuntimeError, ValueError) as problem:
            want = str(problem)
        # Its loader's processes end now, and not in those of the next.
        scope.clear()
        if problem_found := difference(got, want, check.tolerance):
            failures += 1
            print(f"FAIL {statements}\n-- {problem_found}")
    return failures


LOGGING = """torch.manual_seed(0); w = SummaryWriter(folder); x = torch.rand(300, requires_grad=True) * 8 - 3;
w.add_scalar("a/loss", x.max(), 1); w.add_scalar("a/loss", 3, 2); w.add_scalar("a/loss", 0.1, 2**40);
w.add_scalar("未", float("inf")); w.add_scalars("b/c", dict(train=0.5, test=x.min()), 7); w.add_text("t", "*é*", 3);
w.add_histogram("h", x, 1); w.add_histogram("h", x, 2, bins=7); w.add_histogram("h", x.long(), 3, max_bins=30);
w.add_histogram("h", x, 4, bins=[-1, 0, 0.5, 9]); w.add_histogram("h", torch.zeros(2, 2), 5, bins=3);
w.add_histogram("h", x.half(), 6, bins=50, max_bins=7); w.add_histogram("h", torch.zeros(1), 7);
w.add_image("i", torch.rand(3, 4, 5) * 2 - 0.5, 1); w.add_image("i", torch.rand(4, 5), 2, dataformats="WH");
w.add_image("i", (torch.rand(4, 5, 4) * 255).byte(), 3, dataformats="HWC");
w.add_images("i", torch.rand(11, 1, 2, 3), 4);
w.add_images("i", torch.rand(2, 5, 4, 3), 5, dataformats="NHWC"); w.add_image("i", torch.rand(1, 2, 2) > 0.5, 6);
w.close(); w.add_scalar("late", 1, 1, walltime=5.5); w.close();
v = SummaryWriter(folder + "/resumed"); v.add_scalar("s", 1, 1); v.add_scalar("s", 2, 5); v.close(); time.sleep(1.1);
u = SummaryWriter(folder + "/resumed", purge_step=3); u.add_scalar("s", 4, 3); u.close();"""


def read_logs(root: Path) -> dict[str, Any]:
    """What TensorBoard sees in each run."""
    seen: dict[str, Any] = {}
    for run in [root, *(path for path in root.iterdir() if path.is_dir())]:
        events = EventAccumulator(str(run), {"images": 0, "histograms": 0}).Reload()
        tags, name = events.Tags(), run.relative_to(root)
        for tag in tags["scalars"]:
            seen[f"{name} {tag}"] = [(e.step, e.value, e.wall_time < 10 and e.wall_time) for e in events.Scalars(tag)]
        for tag in tags["tensors"]:
            seen[f"{name} {tag}"] = [
                events.SummaryMetadata(tag),
                *((e.step, e.tensor_proto) for e in events.Tensors(tag)),
            ]
        for tag in tags["images"]:
            for e in events.Images(tag):
                pixels = np.array(Image.open(io.BytesIO(e.encoded_image_string))).tolist()
                seen[f"{name} {tag} {e.step}"] = (e.height, e.width, pixels)
        for tag in tags["histograms"]:
            for e in events.Histograms(tag):
                h = e.histogram_value
                sums = [round(h.sum, 8), round(h.sum_squares, 8)]
                seen[f"{name} {tag} {e.step}"] = (h.min, h.max, h.num, sums, h.bucket_limit, h.bucket)
    return seen


def count_wrong_logs(repl: list[str]) -> tuple[int, int]:
    statements = LOGGING.replace("\n", " ")
    run_script(f'const folder = "ours"; {as_script(statements)}', repl)
    exec(f"import time; {statements}", {"torch": torch, "SummaryWriter": SummaryWriter, "folder": "theirs"})
    got, want = read_logs(Path("ours")), read_logs(Path("theirs"))
    wrong = [key for key in got | want if got.get(key) != want.get(key)]
    for key in wrong:
        print(f"FAIL the log of {key}\n-- {str(got.get(key))[:600]}\n-- PyTorch's has\n{str(want.get(key))[:600]}")
    return len(want), len(wrong)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repl", default="target/release/mindtorch-repl", help="the binary")
    parser.add_argument("--count", type=int, default=500, help="checks of each kind of transform")
    options = parser.parse_args()
    repl = [os.path.abspath(word) if os.path.exists(word) else word for word in shlex.split(options.repl)]
    warnings.simplefilter("ignore")
    torchvision = import_torchvision()
    # The files are made up, so they have other checksums.
    torchvision.datasets.cifar.check_integrity = lambda *_: True
    names = {"torch": torch, "torchvision": torchvision, "T": torchvision.transforms, "datasets": torchvision.datasets}
    names |= {"data": torch.utils.data, "random": random, "cifar": ["cifar"] * 5}
    names |= {"Noisy": Noisy, "Shares": Shares, "Endless": Endless}
    names["read_image"] = lambda path: torchvision.transforms.ToTensor()(Image.open(path))
    few = options.count // 4
    kinds = {on_pictures: options.count, on_tensors: options.count, grids: few, stored: few, loading: few}
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        write_inputs()
        failures = sum(count_failures(generate, count, repl, names) for generate, count in kinds.items())
        logs, wrong = count_wrong_logs(repl)
    print(f"vision: {sum(kinds.values()) + logs - failures - wrong} passed, {failures + wrong} failed")
    sys.exit(1 if failures + wrong else 0)


if __name__ == "__main__":
    main()
