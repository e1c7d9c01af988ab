# SPDX-License-Identifier: Apache-2.0
# Finds the dependencies. A few header-only ones are required. The rest are options, on when found.

include(CheckCXXSourceCompiles)

find_package(Threads REQUIRED)
find_package(PkgConfig QUIET)

# Notes a required dependency that was not found, with its packages in Debian and in conda-forge.
# All of them are reported at once, so that one round of installing is enough.
macro(tenzr_require found what debian conda)
  if(NOT ${found})
    string(APPEND tenzr_missing "  ${what}\n")
    string(APPEND tenzr_debian_packages " ${debian}")
    string(APPEND tenzr_conda_packages " ${conda}")
  endif()
endmacro()

find_path(TENZR_FMT_INCLUDE_DIR fmt/format.h)
tenzr_require(TENZR_FMT_INCLUDE_DIR fmt libfmt-dev fmt)
find_path(TENZR_DLPACK_INCLUDE_DIR dlpack/dlpack.h)
tenzr_require(TENZR_DLPACK_INCLUDE_DIR DLPack libdlpack-dev dlpack)
find_package(nlohmann_json 3.9 QUIET)
tenzr_require(nlohmann_json_FOUND "nlohmann-json 3.9 or later" nlohmann-json3-dev nlohmann_json)

if(TENZR_BUILD_COMMAND OR TENZR_BUILD_EXAMPLES)
  find_package(CLI11 QUIET)
  tenzr_require(CLI11_FOUND "CLI11, unless TENZR_BUILD_COMMAND and TENZR_BUILD_EXAMPLES are off"
                libcli11-dev cli11)
endif()
# The library itself has no Eigen in it: only the optional headers for Eigen's users include it.
if(TENZR_BUILD_EXAMPLES OR TENZR_BUILD_TESTS)
  # Eigen's package refuses a request for any major version but its own, so none is requested.
  find_package(Eigen3 QUIET NO_MODULE)
  set(wanted "Eigen 3.4 or later")
  if(Eigen3_FOUND AND Eigen3_VERSION VERSION_LESS 3.4)
    string(APPEND wanted " (${Eigen3_DIR} has ${Eigen3_VERSION})")
    set(Eigen3_FOUND FALSE)
    unset(Eigen3_DIR CACHE)
  endif()
  tenzr_require(Eigen3_FOUND "${wanted}, unless TENZR_BUILD_EXAMPLES and TENZR_BUILD_TESTS are off"
                libeigen3-dev eigen)
endif()
if(TENZR_BUILD_EXAMPLES)
  find_package(ZLIB QUIET)
  tenzr_require(ZLIB_FOUND "zlib, unless TENZR_BUILD_EXAMPLES is off" zlib1g-dev zlib)
endif()
if(TENZR_BUILD_TESTS)
  find_package(GTest QUIET)
  if(TARGET GTest::gtest AND TARGET GTest::gmock)
    set(gmock_found TRUE)
  endif()
  tenzr_require(gmock_found "GoogleTest with GoogleMock, unless TENZR_BUILD_TESTS is off"
                "libgtest-dev libgmock-dev" "gtest gmock")
endif()

set(TENZR_REQUIRE "" CACHE STRING "Optional dependencies that must be found, such as LLVM;LAPACK")
string(TOUPPER "${TENZR_REQUIRE}" tenzr_required)

# Declares TENZR_WITH_<name>, and reports what is lost when it is off.
function(tenzr_optional name found cost)
  option(TENZR_WITH_${name} "Use ${name} if it is found; without it, ${cost}" ON)
  set(tenzr_optionals ${tenzr_optionals} ${name} PARENT_SCOPE)
  if(TENZR_WITH_${name} AND found)
    set(TENZR_HAS_${name} 1 PARENT_SCOPE)
    message(STATUS "Tenzr: ${name} on")
  else()
    set(TENZR_HAS_${name} 0 PARENT_SCOPE)
    message(STATUS "Tenzr: ${name} off: ${cost}")
    if(name IN_LIST tenzr_required)
      message(SEND_ERROR "TENZR_REQUIRE names ${name}, which was not found or is turned off.")
    endif()
  endif()
endfunction()

# Call this after the last tenzr_optional.
function(tenzr_check_required_names)
  list(JOIN tenzr_optionals ", " known)
  foreach(name IN LISTS tenzr_required)
    if(NOT name IN_LIST tenzr_optionals)
      message(SEND_ERROR "TENZR_REQUIRE names ${name}, which is not one of ${known}.")
    endif()
  endforeach()
endfunction()

find_package(OpenMP QUIET COMPONENTS CXX)
tenzr_optional(OPENMP "${OpenMP_CXX_FOUND}" "kernels run on one thread")

# Debian keeps each threading of OpenBLAS in a folder of its own. Tenzr controls its threads
# through OpenMP, and so cannot use it without.
find_library(TENZR_OPENBLAS_LIBRARY NAMES libopenblaso.so.0 libopenblas.so.0 libopenblas.0.dylib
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

# The compiler is asked, since CMAKE_SYSTEM_PROCESSOR names the kernel's processor, which may also
# run programs of 32 bits.
check_cxx_source_compiles("
  #if !defined(__linux__) || defined(__ANDROID__) || !defined(__LP64__)
  #error
  #elif !defined(__x86_64__) && !defined(__AARCH64EL__)
  #error
  #endif
  int main() {}" TENZR_CPU_KNOWS_HOST)

# LLVM's own CMake package also demands the development files of everything that LLVM can use. A
# prefix that the user names comes before the system's folders, whatever its program is called.
if(DEFINED TENZR_LLVM_CONFIG_USED AND NOT TENZR_LLVM_CONFIG STREQUAL TENZR_LLVM_CONFIG_USED)
  unset(TENZR_LLVM_INCLUDE_DIR CACHE)
  unset(TENZR_LLVM_LIBRARY CACHE)
endif()
if(TENZR_CPU_KNOWS_HOST AND NOT (TENZR_LLVM_INCLUDE_DIR AND TENZR_LLVM_LIBRARY))
  find_program(TENZR_LLVM_CONFIG NAMES_PER_DIR
               NAMES llvm-config-19 llvm-config-20 llvm-config-21 llvm-config-22 llvm-config)
  if(TENZR_LLVM_CONFIG)
    execute_process(COMMAND ${TENZR_LLVM_CONFIG} --version OUTPUT_VARIABLE llvm_version
                    OUTPUT_STRIP_TRAILING_WHITESPACE)
    if(NOT llvm_version)
      message(SEND_ERROR "TENZR_LLVM_CONFIG names ${TENZR_LLVM_CONFIG}, which does not run.")
    endif()
  endif()
  if(llvm_version VERSION_GREATER_EQUAL 19)
    execute_process(COMMAND ${TENZR_LLVM_CONFIG} --prefix OUTPUT_VARIABLE llvm_prefix
                    OUTPUT_STRIP_TRAILING_WHITESPACE)
    string(REGEX MATCH "^[0-9]+" llvm_major ${llvm_version})
    find_path(TENZR_LLVM_INCLUDE_DIR llvm-c/LLJIT.h HINTS ${llvm_prefix}/include NO_DEFAULT_PATH)
    find_library(TENZR_LLVM_LIBRARY NAMES LLVM-${llvm_major} LLVM
                 HINTS ${llvm_prefix}/lib ${llvm_prefix}/lib64 NO_DEFAULT_PATH)
    set(TENZR_LLVM_CONFIG_USED ${TENZR_LLVM_CONFIG} CACHE INTERNAL "What found that LLVM")
  elseif(llvm_version)
    message(STATUS "Tenzr: ${TENZR_LLVM_CONFIG} is of LLVM ${llvm_version}, and cpu needs 19 or later")
    unset(TENZR_LLVM_CONFIG CACHE)
  endif()
endif()
if(TENZR_CPU_KNOWS_HOST AND TENZR_LLVM_INCLUDE_DIR AND TENZR_LLVM_LIBRARY)
  set(llvm_found TRUE)
endif()
tenzr_optional(LLVM "${llvm_found}" "there is no cpu back end, and Jit uses the interpreter")
if(TENZR_HAS_LLVM)
  message(STATUS "Tenzr: LLVM is ${TENZR_LLVM_LIBRARY}")
elseif(TENZR_WITH_LLVM AND NOT TENZR_CPU_KNOWS_HOST)
  message(WARNING "The cpu back end generates code for Linux on x86-64 and 64-bit Arm, and this "
                  "build is for ${CMAKE_SYSTEM_NAME} on ${CMAKE_SYSTEM_PROCESSOR}. Jit will use the "
                  "interpreter, which is slower, and Compile, Profile and exported libraries will "
                  "report errors.")
endif()

if(tenzr_missing)
  message(FATAL_ERROR "Tenzr needs these, and did not find them:\n${tenzr_missing}"
                      "Install them in one of these ways, or add their prefix to CMAKE_PREFIX_PATH:\n"
                      "  apt install${tenzr_debian_packages}\n"
                      "  conda install -c conda-forge${tenzr_conda_packages}\n")
endif()
