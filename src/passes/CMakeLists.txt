target_sources(tenzr PRIVATE
  algebra.cc axis_classes.cc calls.cc collectives.cc common_subexpressions.cc constants.cc dead_code.cc expand.cc
  footprint.cc hoist.cc independence.cc layouts.cc legalize.cc localize.cc range_checks.cc relax.cc rewriter.cc rows.cc
  scales.cc simplify.cc)
