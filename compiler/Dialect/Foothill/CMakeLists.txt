foothill_tablegen(Foothill.td Dialect.h.inc -gen-dialect-decls)
foothill_tablegen(Foothill.td Dialect.cpp.inc -gen-dialect-defs)
foothill_tablegen(Foothill.td Ops.h.inc -gen-op-decls)
foothill_tablegen(Foothill.td Ops.cpp.inc -gen-op-defs)
