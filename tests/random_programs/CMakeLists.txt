tenzr_add_test_program(random_programs tenzr_internal generator.cc main.cc properties.cc sizes.cc
                       tiled_generator.cc)
target_compile_definitions(random_programs PRIVATE TENZR_HAS_LLVM=${TENZR_HAS_LLVM})
add_test(NAME random_programs COMMAND random_programs --count 120)
add_test(NAME random_programs_more COMMAND random_programs --first 120 --count 180)
add_test(NAME random_programs_large COMMAND random_programs --count 10 --large)
add_test(NAME random_programs_large_more COMMAND random_programs --first 10 --count 20 --large)
add_test(NAME random_programs_tiled COMMAND random_programs --count 140 --tiled --plans-only)
add_test(NAME random_programs_tiled_more COMMAND random_programs --first 140 --count 160 --tiled)
add_test(NAME random_programs_sizes COMMAND random_programs --count 20 --sizes)
foreach(name random_programs random_programs_more random_programs_sizes
             random_programs_large random_programs_large_more
             random_programs_tiled random_programs_tiled_more)
  tenzr_schedule_test(${name})
endforeach()
# Under sanitizers, these further seeds would take 20 minutes each.
set_property(TEST random_programs_large_more random_programs_tiled_more APPEND PROPERTY LABELS unsanitized)
foreach(seed 6186 13801) # These update an array from itself, which needs a barrier on xla.
  add_test(NAME random_program_${seed} COMMAND random_programs --first ${seed} --count 1)
endforeach()
# This interleaves four splats at two widths, on which LLVM 19 crashes with AVX-512. It also stores
# halves of a vector out of order, on which LLVM 22 does.
add_test(NAME random_program_13688 COMMAND random_programs --first 13688 --count 1 --plans-only)
tenzr_add_python_test(random_programs_jax random_jax_test.py)
