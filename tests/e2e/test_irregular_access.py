"""The gathers and scatters that the Ascend 950 runs as threads, against NumPy."""

import numpy as np
import pytest
from test_tile_kernels import TARGETS, load, store, triton

MEMORY, TILE, INDICES = "memref<?xf32>", "tensor<3x4xf32>", "tensor<3x4xi32>"
PARAMETERS = f"%memory: {MEMORY}, %positions: memref<?xi32>, %data: {MEMORY}"
OLD = -np.arange(1, 13, dtype=np.float32).reshape(3, 4)
TABLE = np.arange(100, 148, dtype=np.float32).reshape(6, 8)
AT = np.array([[0, 5, -1, 2], [3, 9, 1, 4], [1, 2, -7, 0]], np.int32)

pytestmark = [
    pytest.mark.parametrize("dialect", ["hfusion", "hivm.hir"]),
    pytest.mark.parametrize("target", TARGETS),
]


def words(*values):
    names = ", ".join(f"%w{value}" for value in values)
    return f"[{names} : {', '.join(['i32'] * len(values))}]"


def run(foothill, target, op, at=AT):
    """The op sees TABLE as %memory, `at` as %at and OLD as %tile. Gives the result and table."""
    gives = op.endswith(f"-> {TILE}")
    body = "".join(f"%w{n} = arith.constant {n} : i32\n" for n in range(10))
    body += "%other = arith.constant 0.5 : f32\n"
    body += load("%at", "%positions", at.shape, "i32") + load("%tile", "%data", [3, 4])
    body += f"%y = {op}\n{store('%y', '%data', [3, 4])}" if gives else op
    flags = ["--target", target, "--verify", "--schedule=random"]
    outcome = foothill.run(triton(PARAMETERS, body), *flags, args=[TABLE, at, OLD]).assert_clean()
    return outcome.arrays["arg2" if gives else "arg0"]


def chosen(index, bound):
    return index % bound if -bound <= index < bound else None


def test_gather_load_and_scatter_store(foothill, dialect, target):
    at = (np.arange(12, dtype=np.int32) * 7 % 48).reshape(3, 4)
    op = f"""{dialect}.gather_load ins(%memory : {MEMORY}, %at : {INDICES}, %w1 : i32)
        outs(%tile : {TILE}) -> {TILE}"""
    np.testing.assert_array_equal(run(foothill, target, op, at), TABLE.flat[at])
    op = f"""{dialect}.scatter_store ins(%at : {INDICES}, %tile : {TILE}, %w1 : i32)
        outs(%memory : {MEMORY})"""
    expected = TABLE.copy()
    expected.flat[at] = OLD
    np.testing.assert_array_equal(run(foothill, target, op, at), expected)


def test_strided_windows(foothill, dialect, target):
    walk = f"strides({words(8, 2)}) numels({words(2, 3)})"
    op = f"""{dialect}.stride_load ins(%memory : {MEMORY}) outs(%tile : {TILE}) offset(%w9 : i32)
        other(%other : f32) {walk} -> {TILE}"""
    expected = np.full((3, 4), 0.5)
    expected[:2, :3] = TABLE[1:3, 1:7:2]
    np.testing.assert_array_equal(run(foothill, target, op), expected)
    op = f"""{dialect}.stride_store ins(%tile : {TILE}) outs(%memory : {MEMORY})
        offset(%w9 : i32) {walk}"""
    expected = TABLE.copy()
    expected[1:3, 1:7:2] = OLD[:2, :3]
    np.testing.assert_array_equal(run(foothill, target, op), expected)


def test_along_an_axis(foothill, dialect, target):
    window = f"%w6 : i32, %w0 : i32, {words(8, 1)}, {words(3, 5)}, {words(0, 2)}"
    gathered, scattered = OLD.copy(), TABLE.copy()
    for i, j in np.ndindex(3, 3):
        if (row := chosen(AT[i, j], 6)) is not None:
            gathered[i, j], scattered[row, j + 2] = TABLE[row, j + 2], OLD[i, j]
    op = f"""{dialect}.gatherT ins(%memory : {MEMORY}, %at : {INDICES}, {window})
        outs(%tile : {TILE}) -> {TILE}"""
    np.testing.assert_array_equal(run(foothill, target, op), gathered)
    op = f"{dialect}.scatterT ins(%memory : {MEMORY}, %tile : {TILE}, %at : {INDICES}, {window})"
    np.testing.assert_array_equal(run(foothill, target, op), scattered)


def test_whole_rows(foothill, dialect, target):
    at = np.array([4, 6, -6], np.int32)
    op = f"""{dialect}.embedding_gather ins(%memory : {MEMORY}, %at : tensor<3xi32>, %w6 : i32,
        {words(0, 5)}, {words(3, 8)}) outs(%tile : {TILE}) -> {TILE}"""
    expected = OLD.copy()
    expected[[0, 2], :3] = TABLE[[4, 0], 5:]
    np.testing.assert_array_equal(run(foothill, target, op, at), expected)
    op = f"""{dialect}.index_put ins(%memory : {MEMORY}, %at : tensor<3xi32>, %tile : {TILE},
        %w0 : i32, %w6 : i32, {words(3, 8)}, {words(0, 5)}, {words(8, 1)})"""
    expected = TABLE.copy()
    expected[[4, 0], 5:] = OLD[[0, 2], :3]
    np.testing.assert_array_equal(run(foothill, target, op, at), expected)
