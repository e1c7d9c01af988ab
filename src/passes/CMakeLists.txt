target_sources(tenzr PRIVATE
  algebra.cc collectives.cc common_subexpressions.cc convolutions.cc dead_code.cc expand.cc fold.cc
  hoist.cc rewriter.cc simplify.cc)
