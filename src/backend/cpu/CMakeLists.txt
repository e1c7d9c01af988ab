target_sources(tenzr PRIVATE
  cpu.cc pipeline.cc profile.cc
  ir/block.cc ir/expr.cc ir/interior.cc ir/liveness.cc ir/loops.cc ir/nest.cc ir/plan.cc ir/print.cc
  ir/product.cc ir/routines.cc ir/structure.cc ir/verify.cc ir/verify_block.cc
  ir/element_set.cc ir/verify_elements.cc ir/verify_independence.cc
  blocks/batch.cc blocks/chunks.cc blocks/clusters.cc blocks/code_passes.cc blocks/costly_ops.cc blocks/evaluate.cc blocks/evaluate_indexing.cc
  blocks/evaluate_reductions.cc blocks/fits.cc blocks/graph.cc blocks/guard.cc blocks/order.cc blocks/outline.cc
  blocks/packer.cc blocks/pieces.cc blocks/scalarize.cc blocks/sums.cc
  constants/derived.cc narrow/groups.cc narrow/narrow.cc narrow/quantized.cc narrow/words.cc
  cost/block_costs.cc cost/cost_model.cc cost/product_costs.cc
  lower/formula.cc lower/fusion.cc lower/legalize.cc lower/lower.cc lower/lower_calls.cc
  lower/lower_control.cc lower/lower_nests.cc lower/lower_products.cc lower/lower_sort.cc
  lower/factor.cc lower/lower_panels.cc lower/origins.cc lower/treatment.cc
  schedule/blocks.cc schedule/hoist_packing.cc
  schedule/register_tiles.cc
  schedule/accumulators.cc schedule/buffer_assignment.cc
  schedule/dead_stores.cc schedule/divide.cc schedule/general_regions.cc
  schedule/group.cc schedule/in_place.cc
  schedule/match_loops.cc schedule/merge.cc schedule/non_temporal.cc schedule/order_loops.cc
  schedule/repack.cc schedule/rewrite.cc schedule/separate_results.cc schedule/tile.cc
  schedule/transpositions.cc schedule/unroll.cc schedule/vectorize.cc
  codegen/builder.cc codegen/emit_accumulators.cc codegen/emit_kernel.cc codegen/emit_math.cc
  codegen/emit_memory.cc codegen/emit_nest.cc codegen/emit_ops.cc codegen/emit_program.cc
  codegen/emit_product.cc codegen/emit_tile.cc codegen/emit_transposition.cc
  codegen/emit_block.cc codegen/emit_sort.cc codegen/link.cc codegen/module.cc
  codegen/perf_map.cc codegen/emit_expansion.cc codegen/emit_float_bits.cc codegen/identity.cc
  codegen/archive.cc codegen/emit_casadi.cc codegen/emit_entry.cc codegen/stack.cc codegen/targets.cc
  codegen/c_flow.cc codegen/c_source.cc codegen/c_terms.cc codegen/c_text.cc
  codegen/compile.cc codegen/fingerprint.cc codegen/records.cc codegen/emit_word_dot.cc
  cache/cache.cc cache/folder.cc cache/key.cc
  runtime/code.cc runtime/image.cc runtime/executable.cc runtime/program.cc runtime/routines.cc)

target_include_directories(tenzr SYSTEM PRIVATE ${TENZR_LLVM_INCLUDE_DIR})
# The shared library's symbols carry its version, so no other LLVM in the process binds to them.
target_link_libraries(tenzr PRIVATE ${TENZR_LLVM_LIBRARY})
# The cache of compiled code tells builds apart by this.
target_link_libraries(tenzr PRIVATE -Wl,--build-id)

# These call generated code, which has no type tag before its entry for UBSan to read.
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  tenzr_source_options("runtime/program.cc;runtime/routines.cc;../../kernels/parallel.cc" -fno-sanitize=function)
endif()
