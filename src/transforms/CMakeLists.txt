target_sources(tenzr PRIVATE
  associative_scan.cc check_grads.cc control_flow.cc custom.cc debug_print.cc derived.cc jacobian.cc jit.cc windows.cc
  accumulation/accumulation.cc accumulation/elimination.cc accumulation/graph.cc
  accumulation/reader.cc accumulation/sweep.cc
  autodiff/backward.cc autodiff/jvp.cc autodiff/jvp_control.cc autodiff/jvp_defined.cc autodiff/jvp_elementwise.cc
  autodiff/jvp_indexing.cc autodiff/jvp_linalg.cc autodiff/jvp_reduction.cc autodiff/linearize.cc
  autodiff/checkpointed_loop.cc autodiff/checkpoints.cc autodiff/cotangent.cc autodiff/jvp_decompositions.cc
  autodiff/gaps.cc autodiff/loop_transpose.cc
  autodiff/partial.cc autodiff/partial_control.cc autodiff/scalar_tape.cc autodiff/support.cc autodiff/support_control.cc
  autodiff/support_tracer.cc autodiff/transpose_control.cc
  autodiff/transpose_indexing.cc autodiff/transpose_linalg.cc autodiff/transpose_simple.cc
  batching/batch.cc batching/batch_control.cc batching/batch_indexing.cc batching/batch_linalg.cc
  batching/batch_simple.cc batching/batch_collectives.cc batching/chunks.cc batching/divergence.cc
  batching/pmap.cc batching/rehearsal.cc batching/sizes.cc
  autodiff/collectives.cc collectives.cc compile/compile.cc compile/leaves.cc)
