"""IDX, .npz, CIFAR-10 and angles.csv."""

import gzip
import io
import struct
import zipfile
import zlib

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from PIL import Image

PICTURES = np.random.default_rng(0).integers(0, 256, (2, 8, 8), np.uint8)
LABELS = np.array([3, 1], np.uint8)
IMAGES, TRUTH = "t10k-images-idx3-ubyte", "t10k-labels-idx1-ubyte"
SIZES = st.sampled_from([0, 1, 2, 3, 8, 10_000, 60_000, 2**31, 2**32 - 1])


def idx(shape, body=b"", kind=8):
    return struct.pack(f">HBB{len(shape)}I", 0, kind, len(shape), *shape) + body


def npy(shape, dtype="|u1", body=b"", fortran=False):
    file = io.BytesIO()
    header = {"descr": dtype, "fortran_order": fortran, "shape": tuple(shape)}
    np.lib.format.write_array_header_1_0(file, header)
    return file.getvalue() + body


def npz(compression=zipfile.ZIP_DEFLATED, **changes):
    members = {
        "x": npy((2, 8, 8), "<f4", (PICTURES / np.float32(255)).tobytes()),
        "y": npy((2,), body=LABELS.tobytes()),
        "angle_deg": npy((2,), body=b"\1\2"),
    }
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for key, content in (members | changes).items():
            archive.writestr(zipfile.ZipInfo(f"{key}.npy"), content, compression)
    return {"a.npz": file.getvalue()}


def png():
    file = io.BytesIO()
    Image.fromarray(PICTURES[0]).save(file, "PNG")
    return file.getvalue()


IDX = {IMAGES: idx((2, 8, 8), PICTURES.tobytes()), TRUTH: idx((2,), LABELS.tobytes())}
SOUND = {
    "idx": IDX,
    "idx labels": dict(reversed(IDX.items())),
    "idx.gz": {f"{name}.gz": gzip.compress(data, mtime=0) for name, data in IDX.items()},
    "npz": npz(),
    "stored npz": npz(zipfile.ZIP_STORED),
    "cifar": {"test_batch.bin": b"\3" + PICTURES.tobytes() * 24},
}
"""The first file of each is the one to damage."""


@pytest.fixture(scope="module")
def evaluate(capped, folder_of):
    def run(files, **expected):
        meta = {"batches.meta.txt": "\n".join("0123456789").encode()}
        folder = folder_of(meta | files)
        outcome = capped("eval", folder / "a.npz" if "a.npz" in files else folder, **expected)
        assert isinstance(outcome, dict) or str(folder) in outcome
        return outcome

    return run


@pytest.fixture(scope="module")
def sound_answers(evaluate):
    return {kind: evaluate(files, statuses=[0]) for kind, files in SOUND.items()}


@given(st.sampled_from(list(SOUND)), st.data())
def test_a_file_that_is_cut_short_is_refused(evaluate, kind, data):
    name, whole = next(iter(SOUND[kind].items()))
    evaluate(SOUND[kind] | {name: whole[: data.draw(st.integers(0, len(whole) - 1))]}, statuses=[2])


@given(st.sampled_from(list(SOUND)), st.data())
def test_damage_never_slips_past_a_checksum(evaluate, sound_answers, damaged, kind, data):
    name, whole = next(iter(SOUND[kind].items()))
    outcome = evaluate(SOUND[kind] | {name: data.draw(damaged(whole))})
    if isinstance(outcome, dict) and kind in ("idx.gz", "npz", "stored npz"):
        # A zip has no checksum of its members' names, so the angles may have gone.
        assert outcome.items() <= sound_answers[kind].items()


@given(st.sampled_from([IMAGES, TRUTH]), st.lists(SIZES, max_size=5), st.integers(8, 14))
def test_an_idx_header_is_not_trusted(evaluate, name, shape, kind):
    evaluate(IDX | {name: idx(shape, b"\xff" * 128, kind)})


@example(key="x", shape=(2, 8, 8), dtype="<f16", filling=b"\1", fortran=False)
@given(
    key=st.sampled_from(["x", "y", "angle_deg", "class_names"]),
    shape=st.sampled_from([(2,), (4,), (2, 8, 8)]) | st.lists(SIZES | st.sampled_from([-1, 2**70])),
    dtype=st.sampled_from(["|u1", "<f2", "<f8", "<f16", "|b1", "<i8", "<u8", "<U0", "<U1", "|S1"])
    | st.sampled_from(["|V4", "<c8", "|S200000000", "<M8[s]", "|O", [("a", "<u2")], "(2,)u1", 7]),
    filling=st.sampled_from([b"\0", b"\1", b"\x7f", b"\xff"]),
    fortran=st.booleans(),
)
def test_an_npy_header_is_not_trusted(evaluate, key, shape, dtype, filling, fortran):
    size = np.prod(shape, dtype=object) * (np.dtype(dtype).itemsize if dtype != 7 else 1)
    body = filling * (size if 0 <= size < 10_000 else 64)
    evaluate(npz(**{key: npy(shape, dtype, body, fortran)}))


def bomb(start, mebibytes):
    """A gzip file is the sum of its members."""
    return gzip.compress(start) + gzip.compress(bytes(1 << 20)) * mebibytes


def png_announcing(width, height):
    header = b"IHDR" + struct.pack(">II", width, height) + png()[24:29]
    return png()[:12] + header + struct.pack(">I", zlib.crc32(header)) + png()[33:]


def table(text):
    return {"3/a.png": png(), "angles.csv": b"file,angle_deg\n" + text}


EXCESSIVE = {
    "limit of 16 GiB": lambda: {f"{IMAGES}.gz": bomb(idx((20_000, 1024, 1024), kind=13), 4000)},
    "more than the 2 entries": lambda: {f"{IMAGES}.gz": bomb(IDX[IMAGES], 4000), TRUTH: IDX[TRUTH]},
    "its labels have shape": lambda: {IMAGES: IDX[IMAGES], f"{TRUTH}.gz": bomb(idx([2**31]), 2048)},
    "save it with numpy.savez": lambda: npz(zipfile.ZIP_BZIP2),
    "limit of 256 characters": lambda: npz(y=npy((2,), "<U20000000")),
    "x in": lambda: npz(x=b"\x93NUMPY\1\0\x28\x23" + b"(" * 9000),
    "at most 65,536 a side": lambda: {"3/a.png": png_announcing(1, 100_000_000)},
    "not a number": lambda: table(b"a.png," + b"1" * 65_000 + b"x"),
    "row on line 2 is over the limit": lambda: table(b"," * 20_000_000),
    "close any open quote": lambda: table(b'"\n",,,,,,,,,,,,,,,,,,,,,,,,' * 500_000),
    "4,000,000 lines": lambda: table(b"\n" * 20_000_000),
}


@pytest.mark.parametrize("cause", EXCESSIVE)
def test_what_would_take_gigabytes_or_hours_is_refused(evaluate, cause):
    assert cause in evaluate(EXCESSIVE[cause](), statuses=[2])


PIECES = ["a.png", "3/", "1", "-", ".", ",", ";", '"', "\n", "\r", "/", "\0", "e999", "..", "nan"]


@given(st.lists(st.sampled_from([*map(str.encode, PIECES), b"\xe9", "٣".encode()])))
def test_no_later_text_changes_an_angle(evaluate, pieces):
    outcome = evaluate(table(b"a.png,1\n" + b"".join(pieces)))
    if isinstance(outcome, dict):
        assert outcome == evaluate(table(b"a.png,1"))


def test_a_long_drawing_is_padded_in_little_memory(capped, tmp_path):
    drawing = Image.new("1", (24_000, 3000))
    drawing.paste(1, (0, 1000, 24_000, 1500))
    drawing.convert("L").save(tmp_path / "a.png", compress_level=1)
    capped("predict", tmp_path, statuses=[0])
