target_sources(tenzr PRIVATE
  algebra.cc calls.cc collectives.cc common_subexpressions.cc constants.cc dead_code.cc expand.cc
  footprint.cc hoist.cc layouts.cc legalize.cc localize.cc range_checks.cc relax.cc rewriter.cc scales.cc simplify.cc)
