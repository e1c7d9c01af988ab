# SPDX-License-Identifier: Apache-2.0
# The benchmarks. compare.py runs them beside their peers.

find_package(CLI11 REQUIRED)

add_library(bench_workloads STATIC eager_ops.cc inputs.cc kernels.cc programs.cc)
target_include_directories(bench_workloads PUBLIC .)
target_link_libraries(bench_workloads PUBLIC Tenzr::tenzr)

add_library(bench_runner STATIC flags.cc runner.cc)
target_link_libraries(bench_runner PUBLIC bench_workloads
                      PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
# Optimising the flag parser would take longer than every run of it together.
set_source_files_properties(flags.cc PROPERTIES COMPILE_OPTIONS -O0)

add_executable(workloads main.cc)
target_link_libraries(workloads PRIVATE bench_runner)

if(TENZR_HAS_OPENMP AND NOT CMAKE_CROSSCOMPILING)
  add_executable(hand_fused hand_fused.cc)
  target_compile_options(hand_fused PRIVATE -O3 -march=native -ffast-math -ffp-contract=fast
                         $<IF:$<CXX_COMPILER_ID:GNU>,-Wno-maybe-uninitialized,-Wno-pass-failed>)
  target_link_libraries(hand_fused PRIVATE bench_runner OpenMP::OpenMP_CXX)
endif()

# The tests against SciPy use it too.
add_executable(science science/functions.cc science/main.cc)
target_compile_options(science PRIVATE -O0)
target_link_libraries(science PRIVATE Tenzr::tenzr nlohmann_json::nlohmann_json)

# Only `./run bench` builds these. Eigen gets the flags that gcc has for CasADi's code.
add_executable(scaling EXCLUDE_FROM_ALL scaling.cc)
target_link_libraries(scaling PRIVATE Tenzr::tenzr nlohmann_json::nlohmann_json)
add_library(control_models STATIC EXCLUDE_FROM_ALL control/models.cc control/templated.cc
            ../examples/mpc/arm.cc ../examples/mpc/ilqr.cc)
target_link_libraries(control_models PUBLIC Tenzr::tenzr Eigen3::Eigen nlohmann_json::nlohmann_json
                                            ${CMAKE_DL_LIBS})
set_source_files_properties(control/templated.cc PROPERTIES COMPILE_OPTIONS -O0)
add_executable(control EXCLUDE_FROM_ALL control/main.cc control/peers.cc)
target_link_libraries(control PRIVATE control_models CLI11::CLI11)
set_source_files_properties(control/peers.cc PROPERTIES COMPILE_OPTIONS
  "-march=native;-ffp-contract=fast;$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized;-Wno-uninitialized>")
add_executable(mapped EXCLUDE_FROM_ALL control/mapped.cc)
target_compile_options(mapped PRIVATE -O1)
target_link_libraries(mapped PRIVATE control_models)

add_executable(solvers EXCLUDE_FROM_ALL solvers/main.cc control/peers.cc ../examples/mpc/arm.cc
               ../examples/collocation/problem.cc)
target_link_libraries(solvers PRIVATE Tenzr::tenzr Eigen3::Eigen nlohmann_json::nlohmann_json
                      ${CMAKE_DL_LIBS})

add_executable(libraries EXCLUDE_FROM_ALL libraries.cc)
target_link_libraries(libraries PRIVATE bench_workloads control_models)

# The peer is a library of its own, so that its templates keep their flags and their alignment.
if(TARGET urdf_robot)
  add_library(humanoid_peer SHARED EXCLUDE_FROM_ALL humanoid/pinocchio.cc)
  target_compile_options(humanoid_peer PRIVATE -march=native -ffp-contract=fast -fvisibility=hidden -w)
  target_link_libraries(humanoid_peer PRIVATE pinocchio_headers -Wl,-Bsymbolic)
  add_executable(humanoid EXCLUDE_FROM_ALL humanoid/main.cc)
  target_compile_options(humanoid PRIVATE -O0)
  target_link_libraries(humanoid PRIVATE urdf_robot humanoid_peer)
endif()

if(TENZR_HAS_ONNX)
  add_executable(serving EXCLUDE_FROM_ALL serving.cc)
  target_link_libraries(serving PRIVATE Tenzr::onnx nlohmann_json::nlohmann_json)
endif()

if(TENZR_HAS_MPI)
  add_executable(transformer_ranks transformer_ranks.cc)
  target_link_libraries(transformer_ranks PRIVATE bench_workloads Tenzr::mpi)
endif()

find_package(benchmark QUIET)
if(benchmark_FOUND)
  tenzr_add_program(benchmarks benchmarks.cc)
  target_link_libraries(benchmarks PRIVATE benchmark::benchmark_main)
endif()
