"""Writes kernels around hand-written vector functions."""

import re

import numpy as np

TARGET = ("--target", "Ascend950PR_9589", "--threads", 1)
UNALIGNED = "{ave.unaligned_ub_access = #ave.unaligned_ub_access}"


def element(dtype):
    dtype = np.dtype(dtype)
    return f"{'f' if dtype.kind == 'f' else 'i'}{8 * dtype.itemsize}"


def kernel(body, arrays, unloaded="", scalars=""):
    """A kernel that loads arrays as %a to %e, %j and %k, calls a vector function, and stores %a.

    The types of those are !a, !b, ... The body may use an index constant %cN, a barrier kind %kN,
    masks of all lanes %all (64), %all128 and %all256, and the types !f, !i, !h and !p.
    """
    names = "abcdejk"[: len(arrays)]
    lines = ["!f = vector<64xf32>", "!i = vector<64xi32>", "!h = vector<128xf16>"]
    lines += ["!p = vector<64xi1>"]
    for name, array in zip(names, arrays, strict=True):
        shape = "".join(f"{extent}x" for extent in array.shape) + element(array.dtype)
        lines += [f"!{name} = memref<{shape}, #hivm.address_space<ub>>"]
        lines += [f"!g{name} = memref<{shape}, #hivm.address_space<gm>>"]
    more = [scalar.split(": ") for scalar in scalars.split(", ") if scalar]
    arguments = [(f"%{name}", f"!{name}") for name in names] + more
    signature = ", ".join(f"{name}: {kind}" for name, kind in arguments)
    lines += [f"func.func private @body({signature}) attributes {{hivm.vector_function}} {{"]
    for letter, number in sorted(set(re.findall(r"%([ck])(\d+)\b", body))):
        kind = "index" if letter == "c" else "i32"
        lines += [f"%{letter}{number} = arith.constant {number} : {kind}"]
    for suffix in ("", 128, 256):
        lines += [f"%all{suffix} = ave.hir.pge <ALL> : vector<{suffix or 64}xi1>"]
    lines += [body.strip(), "return", "}"]

    signature = ", ".join([f"%g{name}: !g{name}" for name in names] + [scalars] * bool(scalars))
    lines += [f"func.func @kernel({signature}) attributes {{hacc.entry}} {{"]
    for name in names:
        lines += [f"%{name} = memref.alloc() : !{name}"]
        if name not in unloaded:
            lines += [f"hivm.hir.load ins(%g{name} : !g{name}) outs(%{name} : !{name})"]
    values, types = (", ".join(column) for column in zip(*arguments, strict=True))
    lines += [*flag("MTE2", "V"), f"func.call @body({values}) : ({types}) -> ()"]
    lines += [*flag("V", "MTE3"), "hivm.hir.store ins(%a : !a) outs(%ga : !ga)", "return", "}"]
    return "\n".join(lines)


def flag(source, target):
    pipes = f"[<PIPE_{source}>, <PIPE_{target}>, <EVENT_ID0>]"
    return [f"hivm.hir.set_flag{pipes}", f"hivm.hir.wait_flag{pipes}"]


def load(result, buffer, index="%c0", kind="!f", how="NORM", more=""):
    return f"{result} = ave.hir.vload <{how}> %{buffer}[{index}] {more} : !{buffer} into {kind}\n"


def store(value, buffer, index="%c0", mask="%all", kind="!f", how="NORM_B32", lanes=64, more=""):
    types = f"!{buffer}, vector<{lanes}xi1>, {kind}"
    return f"ave.hir.masked_store <{how}> %{buffer}[{index}], {mask}, {value} {more} : {types}\n"


def loop(index, end, body, step=64, start=0):
    return f"scf.for {index} = %c{start} to %c{end} step %c{step} {{\n{body}}}\n"


def line_of(source, text):
    (number,) = [n for n, line in enumerate(source.splitlines(), 1) if text in line]
    return number


COPY = load("%x", "b", "%i") + store("%x", "a", "%i")


def check(foothill, body, *arrays, scalars="", values=(), flags=(), unloaded=""):
    source = kernel(body, arrays, unloaded, scalars)
    outcome = foothill.check(source, *TARGET, *flags, args=[*arrays, *values])
    outcome.source = source
    return outcome


def result_of(outcome):
    (array,) = outcome.assert_clean().arrays.values()
    return array
