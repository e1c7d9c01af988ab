# SPDX-License-Identifier: Apache-2.0
# Finds the dependencies. Each one that is not header-only is an option, on when found.

find_package(Threads REQUIRED)
find_package(PkgConfig QUIET)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(nlohmann_json 3.9 REQUIRED)
find_path(TENZR_FMT_INCLUDE_DIR fmt/core.h REQUIRED)

# Declares TENZR_WITH_<name>, and reports what is lost when it is off.
function(tenzr_optional name found cost)
  option(TENZR_WITH_${name} "Use ${name} if it is found; without it, ${cost}" ON)
  if(TENZR_WITH_${name} AND found)
    set(TENZR_HAS_${name} 1 PARENT_SCOPE)
    message(STATUS "Tenzr: ${name} on")
  else()
    set(TENZR_HAS_${name} 0 PARENT_SCOPE)
    message(STATUS "Tenzr: ${name} off: ${cost}")
  endif()
endfunction()

find_package(OpenMP QUIET COMPONENTS CXX)
tenzr_optional(OPENMP "${OpenMP_CXX_FOUND}" "kernels run on one thread")

# Debian keeps each threading of OpenBLAS in a folder of its own. Tenzr controls its threads
# through OpenMP, and so cannot use it without.
find_library(TENZR_OPENBLAS_LIBRARY NAMES libopenblaso.so.0 libopenblas.so.0
             PATH_SUFFIXES openblas-openmp)
if(TENZR_OPENBLAS_LIBRARY AND TENZR_HAS_OPENMP)
  set(lapack_found TRUE)
endif()
tenzr_optional(LAPACK "${lapack_found}" "factorisations and solves are much slower, and there is no Eig")

if(PkgConfig_FOUND)
  pkg_check_modules(SLEEF QUIET IMPORTED_TARGET sleef)
  pkg_check_modules(LIBZIP QUIET IMPORTED_TARGET libzip)
endif()
tenzr_optional(SLEEF "${SLEEF_FOUND}" "eager sin, pow and their like are slower")
tenzr_optional(LIBZIP "${LIBZIP_FOUND}" ".npz files cannot be read or written")

find_path(TENZR_BOOST_INCLUDE_DIR boost/random/detail/sobol_table.hpp)
tenzr_optional(BOOST "${TENZR_BOOST_INCLUDE_DIR}" "random::Sobol has no direction numbers")

find_package(MPI QUIET COMPONENTS C)
tenzr_optional(MPI "${MPI_C_FOUND}" "there is no Tenzr::mpi")

set(TENZR_XLA_ROOT "" CACHE PATH "Where the xla-cpu-pjrt wheel is unpacked")
find_path(TENZR_PJRT_INCLUDE_DIR pjrt_c_api.h
          HINTS ${TENZR_XLA_ROOT}/xla_plugins/xla_cpu_pjrt/include)
tenzr_optional(PJRT "${TENZR_PJRT_INCLUDE_DIR}" "there is no xla, cuda or tpu back end")

# LLVM's own CMake package also demands the development files of everything that LLVM can use.
find_program(TENZR_LLVM_CONFIG NAMES llvm-config-19 llvm-config-20 llvm-config-21 llvm-config)
if(TENZR_LLVM_CONFIG)
  execute_process(COMMAND ${TENZR_LLVM_CONFIG} --version OUTPUT_VARIABLE llvm_version)
endif()
if(llvm_version VERSION_GREATER_EQUAL 19)
  execute_process(COMMAND ${TENZR_LLVM_CONFIG} --prefix OUTPUT_VARIABLE llvm_prefix
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  find_path(TENZR_LLVM_INCLUDE_DIR llvm-c/LLJIT.h HINTS ${llvm_prefix}/include NO_DEFAULT_PATH)
  find_library(TENZR_LLVM_LIBRARY LLVM HINTS ${llvm_prefix}/lib ${llvm_prefix}/lib64 NO_DEFAULT_PATH)
endif()
if(TENZR_LLVM_INCLUDE_DIR AND TENZR_LLVM_LIBRARY)
  set(llvm_found TRUE)
endif()
tenzr_optional(LLVM "${llvm_found}" "there is no cpu back end")
