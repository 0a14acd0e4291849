// Short ways to declare enumerations and the attributes that hold them.
#ifndef FOOTHILL_ENUMS
#define FOOTHILL_ENUMS

include "mlir/IR/EnumAttr.td"

// Cases count from 0. They are written as `spellings`, or else as they are named.
class CountedEnum<Dialect owner, string name, list<string> cases, list<string> spellings = cases>
    : I32EnumAttr<name, name,
                  !foreach(i, !range(cases), I32EnumAttrCase<cases[i], i, spellings[i]>)> {
  let genSpecializedAttr = 0;
  let cppNamespace = owner.cppNamespace;
}

// `#dialect.mnemonic<parameter>`.
class OneParameterAttr<Dialect owner, string name, string spelling, dag parameter,
                       list<Trait> traits = []> : AttrDef<owner, name, traits> {
  let mnemonic = spelling;
  let parameters = parameter;
  let assemblyFormat = "`<` params `>`";
}

// `#dialect.mnemonic<case>`, which the accessors of ops unwrap.
class CaseAttr<Dialect owner, EnumAttrInfo info, string spelling>
    : EnumAttr<owner, info, spelling> {
  let assemblyFormat = "`<` $value `>`";
}

#endif
