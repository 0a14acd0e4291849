foothill_dialect_class(MemRefExt.td memref_ext)
foothill_ops(MemRefExt)
