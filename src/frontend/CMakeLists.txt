target_include_directories(tenzr SYSTEM PRIVATE ${TENZR_DLPACK_INCLUDE_DIR})
target_sources(tenzr PRIVATE
  argument_names.cc array.cc bind.cc capture_watch.cc constants.cc defined_op.cc dlpack.cc eval.cc named_axis.cc op_registry.cc placement.cc staging.cc tracer.cc tree.cc
  paths/explorer.cc paths/facts.cc paths/graph.cc paths/join.cc paths/pairing.cc)
