"""Triton's front end writes its IR, and all the rest is left to Foothill's compiler."""

import dataclasses
import functools
import hashlib
import json
from pathlib import Path
from types import ModuleType
from typing import Any

from triton.backends import compiler as base

import foothill
from foothill.errors import KernelWarning, warn

# Triton-Ascend's options that steer passes which Foothill does not have, or decides by itself.
_WITHOUT_EFFECT = """
    add_auto_scheduling auto_blockify_size auto_tile_and_bind_subblock bisheng_options compile_mode
    disable_fma disable_size_align_for_cast disable_tightly_coupled_buffer_reuse
    enable_auto_bind_sub_block enable_bishengir_simt_optimization enable_cce_vf_auto_sync
    enable_cce_vf_remove_membar enable_drop_unit_dims enable_flatten enable_hivm_auto_cv_balance
    enable_mask_fallback_conversion enable_mixed_cv enable_persistent enable_select_analysis
    enable_simt_reorder_instruction enable_sync_block_lock enable_ubuf_saving enable_vf_fusion
    force_simt_only force_simt_template hfusion_enable_multiple_consumer_fusion inject_barrier_all
    inject_block_all disable_auto_inject_block_sync limit_auto_multi_buffer_of_local_buffer
    limit_auto_multi_buffer_only_for_local_buffer mix_mode optimize_dynamic_offset optimize_epilogue
    parallel_mode prevec_max_fused_ops_num shared_mem_dynamic_size simt_stack_limit sync_solver
    tile_mix_cube_loop tile_mix_vector_loop unit_flag use_bytecode vf_merge_level
""".split()  # noqa: SIM905


@dataclasses.dataclass(frozen=True)
class Options:
    debug: bool = False
    """Whether `tl.device_assert` is compiled."""
    multibuffer: bool = True
    set_workspace_multibuffer: int | None = None
    """1 turns the pipelining of cube and vector work off."""

    # Triton's front end reads these, or they mean something only on a GPU.
    arch: str = ""
    num_warps: int = 1
    num_ctas: int = 1
    num_stages: int = 1
    maxnreg: int | None = None
    enable_fp_fusion: bool = False
    extern_libs: None = None
    instrumentation_mode: str = ""
    ir_override: str | None = None
    launch_cooperative_grid: bool = False
    sanitize_overflow: bool = False
    default_dot_input_precision: str = "ieee"
    allowed_dot_input_precisions: tuple[str, ...] = ("ieee", "hf32")
    """With "tf32" here, Triton would make that the default."""
    max_num_imprecise_acc_default: int = 0
    supported_fp8_dtypes: tuple[str, ...] = ("fp8e4nv", "fp8e5")
    deprecated_fp8_dot_operand_dtypes: tuple[str, ...] = ()

    def hash(self) -> str:
        return hashlib.sha256(repr(self).encode()).hexdigest()


def _generic_text(module: Any) -> str:
    """Triton's MLIR is newer than ours, and only the generic form is the same in both."""
    from triton._C.libtriton import ir

    # Nothing in Python asks for that form, but a module that does not verify is printed in it.
    module.set_attr("unverified", ir.builder(module.context).get_unit_attr())
    return str(module).replace(" {unverified}", "")


@functools.cache
def _own_hash() -> str:
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources))
    return f"{foothill.__version__}-{digest.hexdigest()}"


class Compiler(base.BaseBackend):
    binary_ext = "foothill"

    @staticmethod
    def supports_target(target: base.GPUTarget) -> bool:
        return bool(target.backend == "npu")

    def hash(self) -> str:
        return _own_hash()

    def parse_options(self, given: dict[str, Any]) -> Options:
        known = {field.name for field in dataclasses.fields(Options)}
        chosen = {
            name: value for name, value in given.items() if name in known and value is not None
        }
        options = Options(**chosen | {"arch": self.target.arch})
        for name in given.keys() & _WITHOUT_EFFECT:
            warn(f"the launch option {name} has no effect in Foothill", KernelWarning)
            # Triton refuses an option that it does not find here.
            vars(options)[name] = None
        return options

    def add_stages(self, stages: dict[str, Any], options: Options, language: object) -> None:
        def pack(module: Any, metadata: dict[str, Any]) -> bytes:
            metadata.update(name=module.get_entry_func_name(), shared=0)
            flags = [] if options.multibuffer else ["--multi-buffer=off"]
            flags += ["--cv-pipelining=off"] if options.set_workspace_multibuffer == 1 else []
            return json.dumps({"source": _generic_text(module), "flags": flags}).encode()

        stages.update({"ttir": lambda module, metadata: module, self.binary_ext: pack})

    def load_dialects(self, context: object) -> None:
        """Ascend's extensions are written as `tt.extern_elementwise`, and need none."""

    def get_module_map(self) -> dict[str, ModuleType]:
        from foothill.triton.cann import libdevice

        return {"triton.language.extra.libdevice": libdevice}

    def get_codegen_implementation(self, options: Options) -> dict[str, Any]:
        return {"min_dot_size": lambda left, right: (1, 1, 1)}

    def pack_metadata(self, metadata: object) -> tuple[()]:
        return ()
