# SPDX-License-Identifier: Apache-2.0
# The compiler and the libraries of the self-contained wheel, which `build` puts in build/wheel.

file(REAL_PATH ${CMAKE_CURRENT_LIST_DIR}/../../build/wheel TENZR_WHEEL_WORK)
set(tools ${TENZR_WHEEL_WORK}/tools)
set(parts ${TENZR_WHEEL_WORK}/parts)

set(CMAKE_C_COMPILER ${tools}/bin/x86_64-conda-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER ${tools}/bin/x86_64-conda-linux-gnu-g++)
set(CMAKE_CXX_FLAGS_INIT "-ffile-prefix-map=${CMAKE_SOURCE_DIR}/=")
find_program(TENZR_CCACHE ccache)
if(TENZR_CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros ${TENZR_CCACHE})
endif()

# Nothing may come from the system that builds the wheel.
set(CMAKE_FIND_ROOT_PATH ${TENZR_WHEEL_WORK} ${tools} ${tools}/x86_64-conda-linux-gnu/sysroot)
foreach(kind INCLUDE LIBRARY PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(ENV{PKG_CONFIG_LIBDIR} ${tools}/lib/pkgconfig)
set(TENZR_LLVM_CONFIG ${tools}/bin/llvm-config CACHE FILEPATH "")
file(GLOB schema ${parts}/lib/python3*/site-packages/onnx/onnx.proto)
set(TENZR_ONNX_SCHEMA ${schema} CACHE FILEPATH "")
set(TENZR_OPENBLAS_LIBRARY $ORIGIN/libtenzr_openblas.so CACHE STRING "")
set(TENZR_PJRT_INCLUDE_DIR ${TENZR_WHEEL_WORK}/../xla/xla_plugins/xla_cpu_pjrt/include CACHE PATH "")
set(TENZR_WITH_MPI OFF CACHE BOOL "")

# Streams and exceptions cross Tenzr's API, so it must use the system's libstdc++, which may be as
# old as that of g++ 7. Linking takes what it can from that one, and copies the few newer functions
# from a static library, as Red Hat's toolsets do. None is exported.
file(GLOB newer ${parts}/lib/gcc/*/*/libstdc++.a)
set(runtime ${TENZR_WHEEL_WORK}/runtime)
file(CONFIGURE OUTPUT ${runtime}/libstdc++.so CONTENT "INPUT(\"${parts}/lib/libstdc++.so.6\" \"${newer}\")\n")
# With -z now, all of OpenMP's symbols are bound at once, and so to one runtime, even if another
# package loads a second one later.
foreach(kind EXE MODULE SHARED)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT "-L${runtime} -Wl,--gc-sections,--as-needed,-z,now")
endforeach()
