# SPDX-License-Identifier: Apache-2.0
# Settings shared by every target of the project.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# Options structs are filled by designated initialisers that leave fields at their defaults.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Wno-sign-compare)
# Contraction would make eager and compiled arithmetic differ in the last bit.
add_compile_options(-ffp-contract=off -fno-math-errno)

# Adds an executable that links the library.
function(tenzr_add_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE Tenzr::tenzr)
endfunction()
