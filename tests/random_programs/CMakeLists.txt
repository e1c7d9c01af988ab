tenzr_add_test_program(random_programs tenzr_internal generator.cc main.cc properties.cc)
add_test(NAME random_programs COMMAND random_programs --count 300)
add_test(NAME random_programs_large COMMAND random_programs --count 30 --large)
foreach(seed 6186 13801) # These update an array from itself, which needs a barrier on xla.
  add_test(NAME random_program_${seed} COMMAND random_programs --first ${seed} --count 1)
endforeach()
tenzr_add_python_test(random_programs_jax random_jax_test.py)
