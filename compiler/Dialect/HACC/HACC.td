include "compiler/Dialect/Enums.td"
include "mlir/Interfaces/DataLayoutInterfaces.td"

def HACC_Dialect : Dialect {
  let name = "hacc";
  let summary = "Attributes that say where functions run, and what their arguments are for";
  let cppNamespace = "::mlir::hacc";
  let useDefaultAttributePrinterParser = 1;
  let dependentDialects = ["::mlir::DLTIDialect"];
  let extraClassDeclaration = "std::shared_ptr<TargetCache> targets;";
}

class HACC_Attr<string name, string spelling, dag parameter, list<Trait> traits = []>
    : OneParameterAttr<HACC_Dialect, name, spelling, parameter, traits>;

def FuncTypeEnum : CountedEnum<HACC_Dialect, "HACCFuncType", ["HOST", "DEVICE"]>;
def FuncTypeAttr : HACC_Attr<"HACCFuncType", "function_kind",
                             (ins EnumParameter<FuncTypeEnum>:$function_kind)>;

def KernelArgTypeEnum : CountedEnum<HACC_Dialect, "KernelArgType",
    ["kFFTSBaseAddr", "kInput", "kOutput", "kInputAndOutput", "kWorkspace", "kSyncBlockLock",
     "kTilingKey", "kTilingData", "kTilingStruct", "kMeshArg", "kSanitizerAddr", "kGMAddr",
     "kSubWorkspace"],
    ["ffts_base_address", "input", "output", "input_and_output", "workspace", "sync_block_lock",
     "tiling_key", "tiling_data", "tiling_struct", "mesh_arg", "sanitizer_addr", "gm_addr",
     "sub_workspace"]>;
def KernelArgTypeAttr : HACC_Attr<"KernelArgType", "arg_type",
                                  (ins EnumParameter<KernelArgTypeEnum>:$arg_type)>;

// A kernel points at each of its host callbacks with an attribute of the callback's kind.
defvar callbacks = ["Tiling", "InferOutputShape", "InferWorkspaceShape", "InferSyncBlockLockNum",
                    "InferSyncBlockLockInit", "GetTilingStructSize", "InferTaskType",
                    "InferVFMode"];
defvar spellings = ["tiling", "infer_output_shape", "infer_workspace_shape",
                    "infer_sync_block_lock_num", "infer_sync_block_lock_init",
                    "get_tiling_struct_size", "infer_task_type", "infer_vf_mode"];
def HostFuncTypeEnum : CountedEnum<HACC_Dialect, "HostFuncType",
    !listconcat(["kEntry"], !foreach(name, callbacks, "k" # name # "Function")),
    !listconcat(["host_entry"], !foreach(name, spellings, name # "_function"))>;
def HostFuncTypeAttr : HACC_Attr<"HostFuncType", "host_func_type",
                                 (ins EnumParameter<HostFuncTypeEnum>:$host_func_type)>;
foreach i = !range(callbacks) in
  def CallbackAttr # i : HACC_Attr<callbacks[i] # "Function", spellings[i] # "_function",
                                   (ins "FlatSymbolRefAttr":$funcName)>;

def TargetAttr : HACC_Attr<"Target", "target", (ins "StringAttr":$target)>;
def TargetDeviceSpecAttr : HACC_Attr<"TargetDeviceSpec", "target_device_spec",
    (ins ArrayRefParameter<"DataLayoutEntryInterface">:$entries), [TargetDeviceSpecInterface]> {
  let assemblyFormat = "`<` $entries `>`";
}
def VersionAttr : HACC_Attr<"HIVMCVersion", "hivmc_version", (ins "StringAttr":$version)>;
def RenameFuncAttr : HACC_Attr<"RenameFunc", "rename_func", (ins "FlatSymbolRefAttr":$targetName)>;
def InputIdxAttr : HACC_Attr<"InputIdx", "input_idx", (ins "unsigned":$argIdx)>;
def OutputIdxAttr : HACC_Attr<"OutputIdx", "output_idx", (ins "unsigned":$argIdx)>;
