# SPDX-License-Identifier: Apache-2.0
# What differs when pip builds Tenzr. The Python package's folder is then the prefix, with bin,
# include and lib inside it.

if(CMAKE_SYSTEM_NAME STREQUAL Linux AND TENZR_WITH_LLVM AND NOT TENZR_HAS_LLVM)
  # pip hides the output of a build that succeeds, so nobody would learn why the result is slow.
  message(FATAL_ERROR "Tenzr's compiler needs LLVM 19 or later (Debian's llvm-19-dev, or conda-forge's "
                      "llvmdev). For the interpreter alone, give pip -C cmake.define.TENZR_WITH_LLVM=OFF.")
endif()

# A wheel cannot hold symbolic links, and would get a copy of the library for each. So a library
# has only its soname, and a linker script stands in for the name that -ltenzr looks for.
foreach(target tenzr tenzr_mpi tenzr_onnx)
  if(TARGET ${target} AND NOT APPLE)
    get_target_property(version ${target} SOVERSION)
    set_target_properties(${target} PROPERTIES VERSION ${version})
    set(link \${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_LIBDIR}/lib${target}.so)
    install(CODE "file(REMOVE \"${link}\")
                  file(WRITE \"${link}\" \"INPUT(lib${target}.so.${version})\\n\")")
  endif()
endforeach()

# The rest is for the self-contained wheel, which python/wheel/toolchain.cmake asks for.
if(NOT TENZR_WHEEL_WORK)
  return()
endif()
foreach(feature BOOST LAPACK LIBZIP LLVM ONNX OPENMP PJRT SLEEF)
  if(NOT TENZR_HAS_${feature})
    message(FATAL_ERROR "The self-contained wheel has every feature, but ${feature} was not found")
  endif()
endforeach()
set(glue ${PROJECT_SOURCE_DIR}/python/wheel)

# LLVM is linked statically, and exports.map hides it. Tenzr starts the back ends that LLVM's two
# lists name, so shorter lists leave the others out of the library.
set(backends X86 AArch64 ARM)
foreach(list "Targets;LLVM_TARGET" "AsmPrinters;LLVM_ASM_PRINTER")
  list(POP_FRONT list name macro)
  list(TRANSFORM backends REPLACE ".+" "${macro}(\\0)" OUTPUT_VARIABLE lines)
  list(JOIN lines "\n" lines)
  file(CONFIGURE OUTPUT wheel/llvm/Config/${name}.def CONTENT "${lines}\n#undef ${macro}\n")
endforeach()
target_include_directories(tenzr SYSTEM BEFORE PRIVATE ${PROJECT_BINARY_DIR}/wheel)
execute_process(COMMAND ${TENZR_LLVM_CONFIG} --link-static --libfiles orcjit passes ${backends}
                OUTPUT_VARIABLE archives COMMAND_ERROR_IS_FATAL ANY)
separate_arguments(archives UNIX_COMMAND "${archives}")
get_target_property(libraries tenzr LINK_LIBRARIES)
list(REMOVE_ITEM libraries ${TENZR_LLVM_LIBRARY})
set_target_properties(tenzr PROPERTIES LINK_LIBRARIES "${libraries}" INSTALL_RPATH $ORIGIN)
target_link_libraries(tenzr PRIVATE ${archives} ${TENZR_WHEEL_WORK}/tools/lib/libz.a
                                    ${TENZR_WHEEL_WORK}/tools/lib/libzstd.a rt)
target_link_options(tenzr PRIVATE LINKER:--no-undefined,-Map=${PROJECT_BINARY_DIR}/wheel/tenzr.map)

# The command uses the library's internals, and a second copy of them would bring a second LLVM.
# So its code moves into the library, with ONNX's, and the program only calls it.
get_target_property(sources tenzr_cli SOURCES)
list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/cli/)
foreach(source ${sources})
  foreach(property COMPILE_OPTIONS COMPILE_DEFINITIONS)
    get_property(value SOURCE ${source} TARGET_DIRECTORY tenzr_cli PROPERTY ${property})
    set_property(SOURCE ${source} PROPERTY ${property} ${value})
  endforeach()
endforeach()
add_library(tenzr_command OBJECT ${sources} ${glue}/exports.cc)
set_property(SOURCE ${PROJECT_SOURCE_DIR}/cli/main.cc APPEND PROPERTY COMPILE_DEFINITIONS main=CommandMain)
set_target_properties(tenzr_command PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_link_libraries(tenzr_command PRIVATE tenzr_onnx_objects CLI11::CLI11 nlohmann_json::nlohmann_json)
target_link_libraries(tenzr PRIVATE $<BUILD_INTERFACE:tenzr_command> $<BUILD_INTERFACE:tenzr_onnx_objects>)
set_target_properties(tenzr_cli PROPERTIES SOURCES ${glue}/launcher.cc LINK_LIBRARIES tenzr
                                           INSTALL_RPATH $ORIGIN/../lib)
target_link_options(tenzr_cli PRIVATE LINKER:-rpath-link=${TENZR_WHEEL_WORK}/tools/lib)
# libtenzr_onnx is left empty, so that a project links the same targets as with any other Tenzr.
file(CONFIGURE OUTPUT wheel/empty.cc CONTENT "")
set_target_properties(tenzr_onnx PROPERTIES SOURCES ${PROJECT_BINARY_DIR}/wheel/empty.cc
                                            LINK_LIBRARIES tenzr)

# A private OpenBLAS, which holds and exports only the routines that lapack.cc names.
set(lapack ${PROJECT_SOURCE_DIR}/src/kernels/linalg/lapack.cc)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${lapack})
file(READ ${lapack} text)
string(REGEX MATCHALL "\"([a-z0-9]+_|openblas_[a-z_]+)\"" routines "${text}")
list(TRANSFORM routines REPLACE "\"" "")
file(CONFIGURE OUTPUT wheel/openblas.map CONTENT "{ global: @routines@; local: *; };\n" @ONLY)
list(TRANSFORM routines PREPEND LINKER:--require-defined=)
add_library(tenzr_openblas MODULE ${glue}/openblas.cc)
set_target_properties(tenzr_openblas PROPERTIES INSTALL_RPATH $ORIGIN)
target_link_libraries(tenzr_openblas PRIVATE ${TENZR_WHEEL_WORK}/parts/lib/libopenblas.a tenzr Threads::Threads)
target_link_options(tenzr_openblas PRIVATE ${routines} LINKER:--no-undefined,-z,noexecstack
                                           LINKER:--version-script=${PROJECT_BINARY_DIR}/wheel/openblas.map)
install(TARGETS tenzr_openblas DESTINATION ${CMAKE_INSTALL_LIBDIR})
