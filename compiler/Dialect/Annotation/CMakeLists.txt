foothill_dialect_class(Annotation.td annotation)
foothill_attributes(Annotation.td annotation)
foothill_ops(Annotation)
