foothill_dialect_class(Symbol.td symbol)
foothill_ops(Symbol)
