foothill_dialect_class(Scope.td scope)
foothill_ops(Scope)
