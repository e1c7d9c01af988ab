target_sources(tenzr PRIVATE
  arg_reductions.cc copies.cc cpu.cc emit_math.cc emit_memory.cc emit_nest.cc emit_ops.cc
  emit_program.cc emit_totals.cc expr.cc formula.cc fusion.cc interior.cc ir.cc jit.cc lower.cc
  lower_calls.cc lower_nests.cc memory.cc merge.cc nest.cc print.cc repack.cc rows.cc runtime.cc
  streams.cc tile.cc totals.cc vectorize.cc)

set_property(SOURCE cpu.cc emit_math.cc emit_memory.cc emit_nest.cc emit_ops.cc emit_program.cc
                    emit_totals.cc ir.cc jit.cc
             TARGET_DIRECTORY tenzr
             APPEND PROPERTY COMPILE_OPTIONS -isystem${TENZR_LLVM_INCLUDE_DIR})
# The shared library's symbols carry its version, so no other LLVM in the process binds to them.
target_link_libraries(tenzr PRIVATE ${TENZR_LLVM_LIBRARY})

# These call generated code, which has no type tag before its entry for UBSan to read.
set_property(SOURCE cpu.cc ../../kernels/parallel.cc TARGET_DIRECTORY tenzr
             APPEND PROPERTY COMPILE_OPTIONS $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)
