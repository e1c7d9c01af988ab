target_sources(tenzr PRIVATE
  locations.cc spelling.cc user_op.cc
  export/export.cc export/legalize.cc export/legalize_indexing.cc
  export/print_attributes.cc
  parse/dictionary.cc parse/lexer.cc parse/literal.cc parse/locations.cc parse/parser.cc parse/types.cc
  import/call_graph.cc import/definitions.cc import/import.cc import/lapack.cc import/loops.cc
  import/probe.cc import/recognize.cc import/rules.cc import/rules_control.cc import/rules_custom.cc
  import/rules_dynamic.cc
  import/rules_elementwise.cc import/rules_linear.cc import/rules_reduction.cc
  import/rules_collective.cc import/rules_shape.cc import/rules_sort.cc import/site.cc
  import/total_order.cc)
