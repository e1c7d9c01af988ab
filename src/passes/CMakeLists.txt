target_sources(tenzr PRIVATE
  algebra.cc calls.cc collectives.cc common_subexpressions.cc constants.cc convolutions.cc dead_code.cc expand.cc fold.cc
  hoist.cc layouts.cc localize.cc propagate.cc range_checks.cc relax.cc rewriter.cc scales.cc simplify.cc
  expansions/basic.cc expansions/convolutions.cc
  expansions/elementwise.cc expansions/factorizations.cc expansions/fft.cc
  expansions/jacobi.cc expansions/matrices.cc expansions/random_bits.cc expansions/regions.cc expansions/tridiagonal.cc
  expansions/value.cc expansions/windows.cc expansions/winograd.cc)
