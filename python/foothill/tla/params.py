"""The modes of copies, products, register loads and stores, and conversions."""

import enum
from dataclasses import dataclass
from typing import Any


class QuantMode(enum.IntEnum):
    NO_QUANT = 0
    PER_TENSOR = 1
    PER_CHANNEL = 2


class L0C2UBMode(enum.IntEnum):
    NO_SPLIT_VEC_0 = 0
    NO_SPLIT_VEC_1 = 1
    SPLIT_M = 2
    SPLIT_N = 3


class AtomicMode(enum.Enum):
    NONE = "none"
    ADD = "add"


class CopyParams:
    pass


@dataclass
class CopyUbToGmParams(CopyParams):
    atomic_mode: AtomicMode = AtomicMode.NONE


@dataclass
class CopyL0C2DstParams(CopyParams):
    unit_flag: int = 0
    relu_enable: bool = False
    quant_mode: QuantMode = QuantMode.NO_QUANT
    quant_scale: Any = None
    quant_tensor: Any = None
    l0c2ub_mode: L0C2UBMode = L0C2UBMode.NO_SPLIT_VEC_0
    atomic_mode: AtomicMode = AtomicMode.NONE


ComputeOrder = enum.Enum("ComputeOrder", ["M_FIRST", "N_FIRST"])
HF32Mode = enum.Enum("HF32Mode", ["HF32_DISABLE", "HF32_NEAREST_ZERO", "HF32_NEAREST_EVEN"])


class PostMode(enum.StrEnum):
    POST_MODE_NORMAL = "norm"
    POST_MODE_UPDATE = "update"


class LoadDist(enum.StrEnum):
    DIST_NORM = "norm"
    DIST_BRC_B16 = "brc_b16"
    DIST_BRC_B32 = "brc_b32"
    DIST_DINTLV_B32 = "dintlv_b32"
    DIST_US_B8 = "us_b8"
    DIST_US_B16 = "us_b16"
    DIST_UNPACK_B16 = "unpack_b16"
    DIST_UNPACK4_B8 = "unpack4_b8"
    DIST_E2B_B16 = "e2b_b16"
    DIST_E2B_B32 = "e2b_b32"
    DIST_BLK = "blk"


class StoreDist(enum.StrEnum):
    DIST_NORM = "norm"
    DIST_PACK_B16 = "pack_b16"
    DIST_PACK_B32 = "pack_b32"
    DIST_PACK4_B32 = "pack4_b32"
    DIST_FIRST_ELEMENT_B8 = "first_element_b8"
    DIST_FIRST_ELEMENT_B16 = "first_element_b16"
    DIST_FIRST_ELEMENT_B32 = "first_element_b32"


class MaskLoadDist(enum.StrEnum):
    DIST_NORM = "norm"


class MaskStoreDist(enum.StrEnum):
    DIST_NORM = "norm"


class LoadParams:
    pass


@dataclass
class NormalLoadParams(LoadParams):
    load_dist: str = LoadDist.DIST_NORM
    post_mode: str = PostMode.POST_MODE_NORMAL
    post_update_stride: Any = 0


@dataclass
class UnalignLoadParams(LoadParams):
    is_pre: bool = False
    post_mode: str = PostMode.POST_MODE_NORMAL
    post_update_stride: Any = 0


@dataclass
class BlockLoadParams(LoadParams):
    block_stride: int = 0
    post_mode: str = PostMode.POST_MODE_NORMAL
    repeat_stride: Any = 0


@dataclass
class MaskLoadParams(LoadParams):
    load_dist: str = MaskLoadDist.DIST_NORM


class StoreParams:
    pass


@dataclass
class NormalStoreParams(StoreParams):
    store_dist: str = StoreDist.DIST_NORM
    post_mode: str = PostMode.POST_MODE_NORMAL
    post_update_stride: Any = 0


@dataclass
class UnalignStoreParams(StoreParams):
    post_mode: str = PostMode.POST_MODE_NORMAL
    post_update_stride: Any = 0


@dataclass
class BlockStoreParams(StoreParams):
    block_stride: int = 0
    post_mode: str = PostMode.POST_MODE_NORMAL
    repeat_stride: Any = 0


@dataclass
class MaskStoreParams(StoreParams):
    store_dist: str = MaskStoreDist.DIST_NORM


class RegSlot(enum.Enum):
    """Which of each two or four narrow lanes a conversion reads or writes."""

    ZERO = "zero"
    ONE = "one"
    TWO = "two"
    THREE = "three"


class SatMode(enum.Enum):
    UNKNOWN = "unknown"
    SAT = "sat"
    NOSAT = "nosat"


class RoundMode(enum.Enum):
    """`CAST_ROUND` takes a tie away from zero, and `CAST_RINT` to the even neighbour."""

    CAST_ROUND = "cast_round"
    CAST_FLOOR = "cast_floor"
    CAST_CEIL = "cast_ceil"
    CAST_TRUNC = "cast_trunc"
    CAST_RINT = "cast_rint"
    CAST_ODD = "cast_odd"


ScalarRoundMode = enum.Enum(
    "ScalarRoundMode", ["NEAREST_EVEN", "NEAREST_AWAY", "FLOOR", "CEIL", "TRUNC"]
)


@dataclass(frozen=True)
class CastParams:
    reg_slot: RegSlot = RegSlot.ZERO
    sat_mode: SatMode = SatMode.NOSAT
    round_mode: RoundMode = RoundMode.CAST_ROUND


class MemType(enum.IntEnum):
    VEC_STORE = 0
    VEC_LOAD = 1
    SCALAR_STORE = 2
    SCALAR_LOAD = 3
    VEC_ALL = 4
    SCALAR_ALL = 5


DcciTarget = enum.Enum("DcciTarget", ["ALL", "GM_L2", "ST_ATOMIC"])
