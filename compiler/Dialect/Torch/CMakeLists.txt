foothill_tablegen(Torch.td Dialect.h.inc -gen-dialect-decls)
foothill_tablegen(Torch.td Dialect.cpp.inc -gen-dialect-defs)
foothill_tablegen(Torch.td Types.h.inc -gen-typedef-decls)
foothill_tablegen(Torch.td Types.cpp.inc -gen-typedef-defs)
