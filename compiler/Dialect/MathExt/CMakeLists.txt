foothill_tablegen(MathExt.td Dialect.h.inc -gen-dialect-decls -dialect=mathExt)
foothill_tablegen(MathExt.td Dialect.cpp.inc -gen-dialect-defs -dialect=mathExt)
foothill_tablegen(MathExt.td Ops.h.inc -gen-op-decls)
foothill_tablegen(MathExt.td Ops.cpp.inc -gen-op-defs)
