include "compiler/Dialect/Enums.td"

def AVE_Dialect : Dialect {
  let name = "ave";
  let summary = "Instructions on the vector and predicate registers of the Ascend 950";
  let cppNamespace = "::mlir::hivmave";
  let useDefaultAttributePrinterParser = 1;
  let dependentDialects = ["::mlir::hivm::HIVMDialect"];
}

class Choice<string spelling, list<string> cases, bit lowerCase = 0>
    : CaseAttr<AVE_Dialect,
               CountedEnum<AVE_Dialect, !substr(NAME, 0, !sub(!size(NAME), !size("Attr"))), cases,
                           !foreach(case, cases, !if(lowerCase, !tolower(case), case))>,
               spelling>;

def LoadDistAttr : Choice<"load_dist",
    ["NORM", "BRC_B8", "BRC_B16", "BRC_B32", "BRC_B64", "US", "US_B8", "US_B16", "DS", "DS_B8",
     "DS_B16", "BDINTLV", "DINTLV_B8", "DINTLV_B16", "DINTLV_B32", "UNPK_B8", "UNPK_B16",
     "UNPK_B32", "UNPK4_B8", "BLK", "E2B_B16", "E2B_B32", "SPLT4CHN_B8", "SPLT2CHN_B8",
     "SPLT2CHN_B16", "PK"]>;
def StoreDistAttr : Choice<"store_dist",
    ["NORM_B8", "NORM_B16", "NORM_B32", "NORM_B64", "ONEPT_B8", "ONEPT_B16", "ONEPT_B32",
     "ONEPT_B64", "PK_B16", "PK_B32", "PK_B64", "PK4_B32", "INTLV_B8", "INTLV_B16", "INTLV_B32",
     "MRG4CHN_B8", "MRG2CHN_B8", "MRG2CHN_B16"]>;
def MaskWidthAttr : Choice<"mask_type", ["UNDEF", "B8", "B16", "B32"], 1>;
def PgePatternAttr : Choice<"pge_pattern",
    ["ALL", "VL1", "VL2", "VL3", "VL4", "VL8", "VL16", "VL32", "VL64", "VL128", "M3", "M4", "H",
     "Q", "ALLF"]>;
def VCVT_PPTypeAttr : Choice<"vcvt_pp_type", ["PP0", "PP1", "PP2", "PP3"], 1>;
def VCVT_PartTypeAttr : Choice<"vcvt_part_type", ["PART_EVEN", "PART_ODD"], 1>;
def VCITypeAttr : Choice<"vci_type", ["INCREASE", "DECREASE"]>;
def CmpTypeAttr : Choice<"cmp_type",
    ["EQ", "NE", "GT", "GE", "LT", "LE", "ULE", "UGE", "ULT", "UGT"]>;
def CombiningKindAttr : Choice<"kind", ["ADD", "MIN", "MAX", "XORI", "UMIN", "UMAX"], 1>;
def TypeConvertKindAttr : Choice<"type_convert_kind", ["F322F16", "F162F32"]>;
def PregCastModeAttr : Choice<"preg_cast_mode",
    ["UNPK_B8", "UNPK_B16", "UNPK4_B8", "PK_B16", "PK_B32", "PK4_B32"]>;
def VecMemTypeAttr : Choice<"vec_mem_type",
    ["TOP", "ANY", "B8", "B16", "B32", "B8_2VL", "B16_2VL", "B8_4VL", "BOTTOM"], 1>;
def FunctionDistTypeAttr : Choice<"func_dist_type",
    ["TOP", "NONE", "NORM", "PK", "PK4", "PB8", "PB16", "PB32", "EVEN", "C2C", "UNPK", "UNPK4",
     "PINTLV2", "PINTLV4", "INTLV2", "INTLV4", "DINTLV2", "DINTLV4", "INVALID", "BOTTOM"], 1>;

def LayoutChangeEnum : CountedEnum<AVE_Dialect, "LayoutChange", ["UNCHANGED", "SPARSE", "DENSE"]>;
def LayoutChangeAttr : EnumAttr<AVE_Dialect, LayoutChangeEnum, "layout_change">;
def UnalignedAttr : AttrDef<AVE_Dialect, "Unaligned"> { let mnemonic = "unaligned_ub_access"; }
def LayoutEnum : CountedEnum<AVE_Dialect, "Layout", ["UNKNOWN", "intlv", "planar"]>;
def LayoutAttr : EnumAttr<AVE_Dialect, LayoutEnum, "layout">;
def VectorLayoutAttr : OneParameterAttr<AVE_Dialect, "VectorLayout", "vector_layout",
                                        (ins "Attribute":$mem)> {
  let assemblyFormat = "`<` `{` struct(params) `}` `>`";
}
