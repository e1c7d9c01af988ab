target_sources(tenzr PRIVATE
  attributes.cc builder.cc counted_loop.cc indexing.cc op_table.cc print.cc program.cc scope.cc txpr.cc type_check.cc types_collective.cc
  collectives.cc types_control.cc
  types_elementwise.cc types_indexing.cc types_linear.cc types_reduction.cc types_shape.cc)
