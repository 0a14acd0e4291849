foothill_dialect_class(Attributes.td ave)
foothill_attributes(Attributes.td ave)
foothill_ops(AVE)
