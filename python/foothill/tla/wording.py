"""Puts findings, which speak of the IR's ops, in the words that the kernel's author writes."""

import re
from collections.abc import Callable
from dataclasses import replace

from foothill import Finding, Report

from .ir import Value
from .numeric import Numeric
from .sync import MEMORY_BARRIERS, CrossFlag, Flag, Pipe
from .trace import Trace

_PHRASES = {
    "`hivm.hir.dcci(<all_cache_lines>, <all>)`": "`tla.arch.dcci_cachelines()`",
    "`hivm.hir.pipe_barrier[<PIPE_ALL>]`": "`tla.pipe_barrier(tla.pipes.ALL)`",
    "`hivm.hir.sync_block[<ALL_SUB_VECTOR>]`": "a `tla.cross_flag` of mode 1",
    "`atomic = <add>`": "`atomic_mode=AtomicMode.ADD`",
    "mark the op with {ave.unaligned_ub_access = #ave.unaligned_ub_access}": (
        "pass UnalignLoadParams or UnalignStoreParams"
    ),
    ", as hivm.hir.vbrc of a constant does": "",
    "a true init condition on": "init_c=True in",
}
#: By a pattern for the IR's name.
_OPS = {
    r"hivm\.hir\.(load|store|copy|nd2nz|fixpipe)": "tla.copy",
    r"hivm\.hir\.mmadL1": "tla.mmad",
    r"hivm\.hir\.(set_flag|wait_flag|pipe_barrier)": r"tla.\1",
    r"hivm\.hir\.sync_block_(set|wait)": r"tla.cross_core_\1_flag",
    r"hivm\.hir\.get_sub_block_idx": "tla.arch.sub_block_idx()",
    r"hivm\.hir\.debug": "tla.print",
    r"foothill\.get_buf": "tla.mutex_lock",
    r"foothill\.rls_buf": "tla.mutex_unlock",
    r"func\.call": "tla.vec.func",
    r"ave\.hir\.(vload|load_with_stride)": "a register's load",
    r"ave\.hir\.(masked_store|store_with_stride)": "a register's store",
    r"ave\.hir\.vgather": "tla.gather",
    r"ave\.hir\.plt": "tla.update_mask",
    r"memref\.(load|store)": r"an element's \1",
}
_FLAG = r"\[<PIPE_(\w+)>, <PIPE_(\w+)>, <EVENT_ID(\d+)>\]`"


def _number(id: Numeric) -> int:
    """An id that was chosen after the trace is only in its constant's text."""
    if isinstance(id.value, Value) and id.value.maker:
        return int(id.value.maker.text.split()[1])
    return int(id)


class Wording:
    def __init__(self, trace: Trace) -> None:
        self._flags = {
            (flag.src_pipe.value, flag.dst_pipe.value, _number(flag.id)): name
            for name, flag in trace.flags.items()
            if isinstance(flag, Flag)
        }
        self._cross_flags = [name for name, f in trace.flags.items() if isinstance(f, CrossFlag)]
        self._auto_sync = trace.auto_sync

    def _flag(self, source: str, target: str, id: str) -> str:
        if name := self._flags.get((source, target, int(id))):
            return f"the flag {name!r}"
        return f"a flag from {Pipe(source).name} to {Pipe(target).name}"

    def _cross_signal(self, verb: str, source: str, target: str, id: str) -> str:
        is_named = int(id) < len(self._cross_flags)
        flag = f"the flag {self._cross_flags[int(id)]!r}" if is_named else "a new cross flag"
        pipe = Pipe(source if verb == "set" else target).name
        return f"`tla.cross_core_{verb}_flag` of {flag} on {pipe}"

    def _rules(self) -> dict[str, Callable[..., str]]:
        """Each takes the groups of its pattern."""
        rules: dict[str, Callable[..., str]] = {
            rf"`hivm.hir.set_flag{_FLAG} and then `hivm.hir.wait_flag\S* \S* \S*`": lambda *flag: (
                f"`tla.set_flag` and then `tla.wait_flag` of {self._flag(*flag)}"
            ),
            rf"`hivm.hir.(\w+_flag){_FLAG}": lambda op, *flag: f"`tla.{op}` of {self._flag(*flag)}",
            r"`hivm.hir.sync_block_(\w+)\[<\w+>, <PIPE_(\w+)>, <PIPE_(\w+)>\] flag = (\d+)`": (
                self._cross_signal
            ),
            r"`hivm.hir.sync_block\[<\w+>\]`": lambda: "a `tla.cross_flag` of mode 0",
            r"`hivm.hir.pipe_barrier\[<PIPE_(\w+)>\]`": lambda pipe: (
                f"`tla.pipe_barrier(tla.arch.{Pipe(pipe).name})`"
            ),
            r"`ave.hir.membar` of kind (\d+) \(\w+\)": lambda kind: (
                f"`tla.local_mem_bar({', '.join(end.name for end in MEMORY_BARRIERS[int(kind)])})`"
            ),
            r"`(foothill.\w+_buf) (\w+)`": lambda op, pipe: f"`{op}` on {Pipe(pipe).name}",
        }
        # Such a kernel can take no mutex of its own.
        by_barrier = {
            r"put line \d+ between .*, and (line \d+) between .* mutex": lambda line: (
                f"insert `tla.pipe_barrier(tla.pipes.ALL)` before {line}"
            )
        }
        return by_barrier | rules if self._auto_sync else rules

    def _reworded(self, text: str) -> str:
        for phrase, words in _PHRASES.items():
            text = text.replace(phrase, words)
        for pattern, rule in self._rules().items():
            text = re.sub(pattern, lambda match, rule=rule: rule(*match.groups()), text)  # type: ignore[misc]
        for pattern, words in _OPS.items():
            text = re.sub(rf"\b{pattern}\b", words, text)
        return text

    def __call__(self, report: Report) -> Report:
        return replace(report, findings=tuple(map(self._finding, report.findings)))

    def _finding(self, finding: Finding) -> Finding:
        places = (replace(each, message=self._reworded(each.message)) for each in finding.locations)
        return replace(
            finding,
            message=self._reworded(finding.message),
            locations=tuple(places),
            fix=self._reworded(finding.fix),
            text=self._reworded(finding.text),
        )
