# SPDX-License-Identifier: Apache-2.0
# NumPy and safetensors read what Tenzr writes, Tenzr reads what they write, and refuses the rest.

import io
import json
import os
import resource
import signal
import struct
import subprocess
import zipfile
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import safetensors
import safetensors.numpy

CONVERT = Path(os.environ["TENZR_BIN"], "convert_file")
CODES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]
DTYPES = [np.dtype(code) for code in CODES] + [np.dtype(ml_dtypes.bfloat16)]


def sample(dtype, shape=(2, 3, 4)):
    values = np.arange(np.prod(shape, dtype=int)).reshape(shape) % 7
    return np.asarray(values * (1 + 2j) if dtype.kind == "c" else values).astype(dtype)


ARRAYS = {dtype.name: sample(dtype) for dtype in DTYPES}
ARRAYS |= {"scalar": np.array(1.5), "empty": np.zeros((0, 3), "f4"), 'a/"é"\\': np.arange(3)}


def convert(source, *flags, **options):
    target = source.with_name("out" + source.suffix)
    done = subprocess.run([CONVERT, source, target, *flags], capture_output=True, **options)
    message = done.stderr.decode(errors="replace")
    if "install libzip" in message:
        pytest.skip("this build has no libzip")
    assert done.returncode in (0, 1)
    if done.returncode == 1:
        raise ValueError(message)
    return target


def assert_same(got, wanted):
    got = got.view(ml_dtypes.bfloat16) if got.dtype.kind == "V" else got
    assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
    assert got.tobytes() == wanted.tobytes()


def assert_all_same(got, wanted):
    assert sorted(got) == sorted(wanted)
    for name in wanted:
        assert_same(got[name], wanted[name])


def npy_bytes(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def npy_with_header(text):
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(text)) + text.encode()


def safetensors_bytes(header, data=b""):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def entry(dtype, shape, begin, end):
    return {"dtype": dtype, "shape": shape, "data_offsets": [begin, end]}


@pytest.mark.parametrize("name", ARRAYS)
def test_npy_in_every_version_and_order(name, tmp_path):
    array = ARRAYS[name]
    forms = [npy_bytes(array, (major, 0)) for major in (1, 2, 3)]
    forms.append(npy_bytes(array.copy(order="F")))
    if array.dtype.kind != "V":
        forms.append(npy_bytes(array.astype(array.dtype.newbyteorder(">"))))
    for form in forms:
        (tmp_path / "a.npy").write_bytes(form)
        assert_same(np.load(convert(tmp_path / "a.npy")), array)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("arrays", [{}, ARRAYS | {"fortran": sample(DTYPES[3]).T}])
def test_npz(save, arrays, tmp_path):
    save(tmp_path / "a.npz", **arrays)
    for flags, method in (((), zipfile.ZIP_STORED), (("compress",), zipfile.ZIP_DEFLATED)):
        written = convert(tmp_path / "a.npz", *flags)
        assert_all_same(np.load(written), arrays)
        assert all(member.compress_type == method for member in zipfile.ZipFile(written).infolist())


@pytest.mark.parametrize("metadata", [None, {"step": "7", 'a "b"': "\n"}])
def test_safetensors(metadata, tmp_path):
    arrays = {name: array for name, array in ARRAYS.items() if name != "complex128"}
    safetensors.numpy.save_file(arrays, tmp_path / "a.safetensors", metadata)
    with safetensors.safe_open(convert(tmp_path / "a.safetensors"), "numpy") as file:
        assert file.metadata() == metadata
        assert_all_same({name: file.get_tensor(name) for name in file.keys()}, arrays)


def test_safetensors_with_unaligned_data_and_loose_booleans(tmp_path):
    header = {"b": entry("BOOL", [3], 0, 3), "x": entry("F64", [2], 3, 19)}
    for padding in range(8):
        text = json.dumps(header).encode() + b" " * padding
        data = b"\x00\x01\x07" + np.float64([1, 2]).tobytes()
        (tmp_path / "a.safetensors").write_bytes(safetensors_bytes(text, data))
        got = safetensors.numpy.load_file(convert(tmp_path / "a.safetensors"))
        assert_all_same(got, {"b": np.array([False, True, True]), "x": np.float64([1, 2])})


def test_a_large_unaligned_tensor(tmp_path):
    x = np.arange(2_500_001, dtype=np.int32)
    text = json.dumps({"x": entry("I32", [x.size], 0, x.nbytes)}).encode().ljust(99)
    (tmp_path / "a.safetensors").write_bytes(safetensors_bytes(text, x.tobytes()))
    assert_all_same(safetensors.numpy.load_file(convert(tmp_path / "a.safetensors")), {"x": x})


def test_the_arrays_of_a_mixed_archive_can_be_reached(tmp_path):
    path = tmp_path / "a.npz"
    np.savez(path, w=ARRAYS["int8"], label="text", b=ARRAYS["scalar"])
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("config.json", "{}")
        archive.mkdir("folder")
    with pytest.raises(ValueError, match=r"(?s)config.json: .*label.npy: .*LoadNpzEntries"):
        convert(path)
    listing = dict(line.split(": ", 1) for line in convert(path, "list").read_text().splitlines())
    assert (listing["w"], listing["b"]) == ("i8[2,3,4]", "f64[]") and "<U4" in listing["label"]
    assert_all_same(np.load(convert(path, "only", "w")), {"w": ARRAYS["int8"]})
    with pytest.raises(ValueError, match="no member 'x'"):
        convert(path, "only", "x")


@pytest.mark.parametrize("name", ["e5m2", "e4m3fn", "e5m2fnuz", "e4m3fnuz", "e8m0fnu"])
def test_eight_bit_floats_load_exactly(name, tmp_path):
    code = "F8_" + name.removesuffix("fnu").removesuffix("fn").upper()
    data = bytes(range(256))
    (tmp_path / "a.safetensors").write_bytes(
        safetensors_bytes({"w": entry(code, [256], 0, 256)}, data)
    )
    got = safetensors.numpy.load_file(convert(tmp_path / "a.safetensors"))["w"]
    assert got.dtype == ml_dtypes.bfloat16
    wanted = np.frombuffer(data, getattr(ml_dtypes, f"float8_{name}"))
    np.testing.assert_array_equal(got.astype(np.float32), wanted.astype(np.float32))


@pytest.mark.parametrize("start", ["", "\ufeff\r\n"])
def test_shards_load_as_one(start, tmp_path):
    homes = {"int8": "1.safetensors", "float32": "2.safetensors", "bool": "1.safetensors"}
    for home in homes.values():
        safetensors.numpy.save_file(
            {n: ARRAYS[n] for n in homes if homes[n] == home}, tmp_path / home
        )
    index = tmp_path / "model.safetensors.index.json"
    index.write_text(start + json.dumps({"metadata": {"total_size": 9}, "weight_map": homes}))
    assert_all_same(safetensors.numpy.load_file(convert(index)), {n: ARRAYS[n] for n in homes})
    for home, message in {"1.safetensors": "lacks it", "3": "shard 3", "../2": "outside"}.items():
        index.write_text(json.dumps({"weight_map": homes | {"float32": home}}))
        with pytest.raises(ValueError, match=message):
            convert(index)


def npy_of_shape(shape):
    return npy_with_header(f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}")


def npz_of(member, names=("w.npy",)):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name in names:
            archive.writestr(name, member)
    return file.getvalue()


def npz_claiming(size, member):
    """An archive whose directory gives another size than its member has."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("w.npy", member)
        archive.getinfo("w.npy").file_size = size
    return file.getvalue()


GOOD = npy_bytes(np.float32([1, 2]))
BAD_FILES = [
    ("npy", b"", "not a .npy file"),
    ("npy", GOOD[:40], "cut short in its header"),
    ("npy", GOOD[:-1], r"cut short: f32\[2\] takes 8 bytes, and it has 7"),
    ("npy", GOOD + b"x", "too long"),
    ("npy", GOOD.replace(b"\x01\x00", b"\x04\x00", 1), "version 4"),
    ("npy", b"\x93NUMPY\x02\x00\xff\xff\xff\xff", "header is longer than"),
    ("npy", npy_bytes(np.array([{}])), "object array"),
    ("npy", npy_bytes(np.zeros(2, "i4,f4")), "structured array"),
    ("npy", npy_bytes(np.array(["text"])), "'<U4' is not supported"),
    ("npy", npy_with_header("{'descr': '<f4'}"), "needs 'descr', 'fortran_order' and 'shape'"),
    ("npy", npy_with_header("{'units': 'm'}"), "the unknown key 'units'"),
    ("npy", npy_of_shape("(2 3)"), "malformed"),
    ("npy", npy_of_shape("(n,)"), "expected a size"),
    ("npy", npy_of_shape((-1,)), "must not be negative"),
    ("npy", npy_of_shape((2**70,)), "overflows"),
    ("npy", npy_of_shape((2**32, 2**32)), "overflows"),
    ("npy", npy_of_shape((2**50,)), "cut short"),
    ("npz", b"", "it is empty"),
    ("npz", npz_of(GOOD, ["w.npy", "w"]), "it has two arrays named w"),
    ("npz", npz_claiming(len(GOOD), GOOD[:-1]), "w.npy: it is cut short"),
    ("npz", npz_claiming(len(GOOD), GOOD + b"x"), "w.npy: it is longer than the archive says"),
    ("npz", npz_of(GOOD)[:-9], "zip archive"),
    ("npz", npz_of(GOOD).replace(GOOD, GOOD[:-1] + b"\x41"), "w.npy: CRC error"),
    ("npz", npz_of(b"some notes"), "w.npy: it is not a .npy file"),
    ("safetensors", b"1234", "too short"),
    ("safetensors", b"\xff" * 16, "not a safetensors file"),
    ("safetensors", safetensors_bytes({})[:-1], "cut short in its header"),
    ("safetensors", safetensors_bytes(b"{x"), "header is malformed"),
    ("safetensors", safetensors_bytes([]), "not a JSON object"),
    ("safetensors", safetensors_bytes(b"[" * 100000), "nests more than 8"),
    ("safetensors", safetensors_bytes({"__metadata__": {"a": 1}}), "header is malformed"),
    ("safetensors", safetensors_bytes({"w": {}}), "tensor 'w'.*dtype"),
    ("safetensors", safetensors_bytes({"w": entry("F4", [2], 0, 1)}, b"1"), "F4 is not"),
    ("safetensors", safetensors_bytes({"w": entry("U8", [1.5], 0, 1)}), "list of integers"),
    ("safetensors", safetensors_bytes({"w": entry("U8", [2**40] * 2, 0, 0)}), "overflows"),
    ("safetensors", safetensors_bytes({"w": entry("F32", [2], 0, 4)}), "takes 8 bytes"),
    ("safetensors", safetensors_bytes({"w": entry("U8", [2], 0, 2)}, b"1"), "cut short in tensor"),
    ("safetensors", safetensors_bytes({"w": entry("U8", [1], 1, 2)}, b"12"), "starts at 1"),
    ("safetensors", safetensors_bytes({}, b"1"), "1 bytes after its last tensor"),
]


@pytest.mark.parametrize("suffix, content, message", BAD_FILES, ids=[c[2] for c in BAD_FILES])
def test_a_bad_file_is_named_with_the_cause(suffix, content, message, tmp_path):
    (tmp_path / f"bad.{suffix}").write_bytes(content)
    with pytest.raises(ValueError, match=f"bad.{suffix}: .*{message}"):
        convert(tmp_path / f"bad.{suffix}")


def limit_file_size():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    # LLVM's OpenMP keeps 1,024 bytes in /dev/shm under the process's ID. Given less room, it leaves
    # an empty file there, which crashes the next process that gets the same ID.
    resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))


@pytest.mark.parametrize("suffix", ["npy", "npz", "safetensors"])
def test_a_save_that_runs_out_of_room_leaves_the_old_file(suffix, tmp_path):
    array = np.arange(10000)
    contents = {"npy": npy_bytes(array), "npz": npz_of(npy_bytes(array))}
    source, old = tmp_path / f"a.{suffix}", tmp_path / f"out.{suffix}"
    source.write_bytes(contents.get(suffix, safetensors.numpy.save({"w": array})))
    old.write_text("old")
    with pytest.raises(ValueError, match="cannot write it: .*too large"):
        convert(source, preexec_fn=limit_file_size)
    assert old.read_text() == "old"
    assert sorted(tmp_path.iterdir()) == [source, old]
