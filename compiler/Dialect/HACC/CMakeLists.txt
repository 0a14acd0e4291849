foothill_dialect_class(HACC.td hacc)
foothill_attributes(HACC.td hacc)
