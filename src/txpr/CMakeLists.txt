target_sources(tenzr PRIVATE
  attributes.cc builder.cc collectives.cc counted_loop.cc expansion.cc indexing.cc op_table.cc print.cc
  program.cc scope.cc txpr.cc type_check.cc types_collective.cc types_control.cc
  types_elementwise.cc types_indexing.cc types_linear.cc types_reduction.cc types_shape.cc
  expansions/arithmetic.cc expansions/basic.cc expansions/complex.cc expansions/convolutions.cc
  expansions/each_element.cc expansions/elementary.cc expansions/factorizations.cc expansions/fft.cc
  expansions/jacobi.cc expansions/matrices.cc expansions/random_bits.cc expansions/regions.cc
  expansions/special.cc expansions/tridiagonal.cc expansions/value.cc expansions/windows.cc
  expansions/winograd.cc)
