"""Flags between the pipes of a core, flags between cores, and barriers."""

import contextlib
import enum
from dataclasses import dataclass, field

from .errors import kind_of, misuse, unsupported
from .flow import only_if
from .indices import as_static
from .ir import Core
from .numeric import Int32, Int64, Numeric
from .params import MemType
from .trace import current, effect, in_function, on_core

FLAG_IDS = 8
CROSS_FLAG_IDS = 16


class Pipe(enum.StrEnum):
    SCALAR = "S"
    VECTOR = "V"
    CUBE = "M"
    MTE1 = "MTE1"
    MTE2 = "MTE2"
    MTE3 = "MTE3"
    FIX = "FIX"
    ALL = "ALL"


_PIPES = {
    Core.CUBE: (Pipe.SCALAR, Pipe.CUBE, Pipe.MTE1, Pipe.MTE2, Pipe.MTE3, Pipe.FIX),
    Core.VECTOR: (Pipe.SCALAR, Pipe.VECTOR, Pipe.MTE2, Pipe.MTE3),
}
_BARRIERS = {
    Core.CUBE: (Pipe.CUBE, Pipe.MTE1, Pipe.MTE2, Pipe.FIX, Pipe.ALL),
    Core.VECTOR: (Pipe.MTE2, Pipe.MTE3, Pipe.ALL),
}


def _pipe(pipe: object) -> Pipe:
    if isinstance(pipe, str) and pipe.upper() in Pipe.__members__:
        return Pipe[pipe.upper()]
    if not isinstance(pipe, Pipe):
        raise misuse(f"expected a pipe such as tla.arch.MTE2, got {pipe!r}")
    return pipe


def pipe_on_core(what: str, pipe: object, table: dict[Core, tuple[Pipe, ...]] = _PIPES) -> Pipe:
    core, chosen = on_core(what), _pipe(pipe)
    if chosen not in table[core]:
        allowed = ", ".join(each.name for each in table[core])
        raise misuse(f"in tla.{core}(), {what} takes the pipes {allowed}, not {chosen.name}")
    return chosen


def refuse_under_auto_sync(what: str) -> None:
    if current(what).auto_sync:
        raise misuse(f"{what} cannot be mixed with auto_sync")


@dataclass(frozen=True)
class Flag:
    name: str = field(compare=False)
    src_pipe: Pipe
    dst_pipe: Pipe
    id: Numeric


def flag(name: str, src_pipe: Pipe, dst_pipe: Pipe, id: int = -1) -> Flag:
    """An event from one pipe to another. With an `id` of -1 it gets one that no other flag has."""
    refuse_under_auto_sync("tla.flag")
    trace = current()
    pair, number = (_pipe(src_pipe), _pipe(dst_pipe)), as_static(id, "a flag's id")
    if not -1 <= number < FLAG_IDS:
        raise misuse(f"a flag's id must be -1 or from 0 to {FLAG_IDS - 1}, not {number}")
    if name in trace.flags:
        raise misuse(f"there is already a flag named {name!r}")
    if number >= 0:
        trace.used[pair, number] += 1
        trace.flags[name] = Flag(name, *pair, Int64(number))
        return trace.flags[name]  # type: ignore[no-any-return]

    # Flags further on may still claim ids, so this constant is filled in last.
    constant = trace.placeholder("i64")

    def choose_id() -> None:
        free = [each for each in range(FLAG_IDS) if not trace.used[pair, each]]
        if not free:
            route = f"from {pair[0].name} to {pair[1].name}"
            raise unsupported(f"the {FLAG_IDS} event ids {route} are exhausted", constant.location)
        trace.used[pair, free[0]] += 1
        constant.text = f"arith.constant {free[0]} : i64"

    trace.finishers.append(choose_id)
    trace.flags[name] = made = Flag(name, *pair, Int64(constant.results[0]))
    return made


def _signal(name: str, value: Flag) -> None:
    if not isinstance(value, Flag):
        raise misuse(f"tla.{name} needs the result of tla.flag, not {kind_of(value)}")
    source, target = (pipe_on_core(f"tla.{name}", p) for p in (value.src_pipe, value.dst_pipe))
    effect(f"hivm.hir.{name}[<PIPE_{source}>, <PIPE_{target}>, {value.id.ir()}]")


def set_flag(flag_value: Flag) -> None:
    _signal("set_flag", flag_value)


def wait_flag(flag_value: Flag) -> None:
    _signal("wait_flag", flag_value)


def pipe_barrier(pipe: Pipe) -> None:
    effect(f"hivm.hir.pipe_barrier[<PIPE_{pipe_on_core('tla.pipe_barrier', pipe, _BARRIERS)}>]")


class CrossMode(enum.IntEnum):
    ALL_BLOCKS = 0
    VECTOR_CORES = 1
    BLOCK = 2
    ONE_VECTOR_CORE = 4


@dataclass(frozen=True)
class CrossFlag:
    name: str = field(compare=False)
    mode: CrossMode
    id: Numeric


def cross_flag(name: str, *, mode: int = 2) -> CrossFlag:
    trace = current("tla.cross_flag")
    if mode not in list(CrossMode):
        raise misuse(f"a cross flag's mode must be 0, 1, 2 or 4, not {mode!r}")
    if name in trace.flags:
        raise misuse(f"there is already a flag named {name!r}")
    if trace.used[CrossFlag] == CROSS_FLAG_IDS:
        raise unsupported(f"cross flag id exhausted: a kernel has {CROSS_FLAG_IDS}")
    trace.flags[name] = made = CrossFlag(name, CrossMode(mode), Int64(trace.used[CrossFlag]))
    trace.used[CrossFlag] += 1
    return made


def sub_block_idx() -> Numeric:
    """Which of the block's vector cores this is."""
    trace = current("tla.arch.sub_block_idx")
    return Int32(Int64(trace.shared("hivm.hir.get_sub_block_idx -> i64", "i64")))


def _cross_signal(verb: str, value: CrossFlag, pipe: Pipe, aiv_id: int | None) -> None:
    what = f"tla.cross_core_{verb}_flag"
    if not isinstance(value, CrossFlag):
        raise misuse(f"{what} needs the result of tla.cross_flag, not {kind_of(value)}")
    chosen, core = pipe_on_core(what, pipe), on_core(what)
    is_paired = value.mode is CrossMode.ONE_VECTOR_CORE
    if aiv_id not in ((0, 1) if is_paired else (None,)):
        raise misuse("aiv_id must be 0 or 1 for a cross flag of mode 4, and None for the others")
    if value.mode is CrossMode.VECTOR_CORES and core is Core.CUBE:
        raise misuse("a cross flag of mode 1 joins vector cores, so it cannot be in tla.cube()")
    number = value.id + (CROSS_FLAG_IDS if aiv_id and core is Core.CUBE else 0)
    scope = {CrossMode.ALL_BLOCKS: "INTER_BLOCK", CrossMode.VECTOR_CORES: "INTER_SUBBLOCK"}
    # A vector core passes over what is addressed to the other.
    is_shared = is_paired and core is Core.VECTOR
    with only_if(sub_block_idx() == aiv_id) if is_shared else contextlib.nullcontext():
        effect(
            f"hivm.hir.sync_block_{verb} {'{foothill.paired}' if is_paired else ''}"
            f"[<{core.name}>, <PIPE_{chosen}>, <PIPE_{chosen}>] flag = {number.ir()} "
            f"sync_instr_mode = <{scope.get(value.mode, 'INTRA_BLOCK')}_SYNCHRONIZATION>"
        )


def cross_core_set_flag(cross_flag_value: CrossFlag, pipe: Pipe, aiv_id: int | None = None) -> None:
    _cross_signal("set", cross_flag_value, pipe, aiv_id)


def cross_core_wait_flag(
    cross_flag_value: CrossFlag, pipe: Pipe, aiv_id: int | None = None
) -> None:
    _cross_signal("wait", cross_flag_value, pipe, aiv_id)


_ORDERS = [("ALL", "ALL"), ("STORE", "LOAD"), ("LOAD", "STORE"), ("STORE", "STORE")]
_UNITS = [("VEC", "VEC"), ("VEC", "SCALAR"), ("SCALAR", "VEC"), ("SCALAR", "SCALAR")]
#: In the order of their numbers in `ave.hir.membar`.
MEMORY_BARRIERS = [
    (MemType[f"{first}_{earlier}"], MemType[f"{second}_{later}"])
    for first, second in _UNITS
    for earlier, later in _ORDERS
]


def local_mem_bar(src: MemType, dst: MemType) -> None:
    """Orders the loads and stores of one vector function."""
    in_function("tla.local_mem_bar")
    if (src, dst) not in MEMORY_BARRIERS:
        pairs = ", ".join(f"({a.name}, {b.name})" for a, b in MEMORY_BARRIERS)
        raise misuse(f"tla.local_mem_bar takes the pairs {pairs}")
    effect(f"ave.hir.membar {Int32(MEMORY_BARRIERS.index((src, dst))).ir()}")
