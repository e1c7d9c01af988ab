target_sources(tenzr PRIVATE export.cc legalize.cc legalize_elementwise.cc legalize_indexing.cc
                             legalize_reduction.cc print_attributes.cc spelling.cc user_op.cc)
