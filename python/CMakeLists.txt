# SPDX-License-Identifier: Apache-2.0
# The Python package. In the build tree it is python/tenzr, so PYTHONPATH=BUILD/python imports it.

set(package ${CMAKE_CURRENT_BINARY_DIR}/tenzr)
file(GLOB scripts CONFIGURE_DEPENDS tenzr/*.py tenzr/*.pyi)
file(MAKE_DIRECTORY ${package})
foreach(script ${scripts})
  cmake_path(GET script FILENAME name)
  file(CREATE_LINK ${script} ${package}/${name} SYMBOLIC)
endforeach()

# The domain keeps its types apart from those of other nanobind modules, such as JAX's.
function(tenzr_set_up_module target)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
  target_compile_definitions(${target} PRIVATE NB_DOMAIN=tenzr TENZR_HAS_ONNX=${TENZR_HAS_ONNX}
                                               TENZR_VERSION="${PROJECT_VERSION}")
  target_include_directories(${target} SYSTEM PRIVATE ${Python_NumPy_INCLUDE_DIRS})
  target_link_libraries(${target} PRIVATE Tenzr::tenzr $<TARGET_NAME_IF_EXISTS:tenzr_onnx>)
  if(TENZR_WHEEL_WORK)
    target_link_options(${target} PRIVATE LINKER:--exclude-libs=ALL)
  endif()
  if(SKBUILD)
    set_target_properties(${target} PROPERTIES INSTALL_RPATH $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>/lib)
    install(TARGETS ${target} DESTINATION .)
  endif()
endfunction()

nanobind_add_module(tenzr_python STABLE_ABI NB_SUPPRESS_WARNINGS NOMINSIZE module.cc)
get_target_property(nanobind_library tenzr_python LINK_LIBRARIES)
set_target_properties(${nanobind_library} PROPERTIES UNITY_BUILD ${TENZR_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0
                                                     COMPILE_WARNING_AS_ERROR OFF)
tenzr_set_up_module(tenzr_python)

# nanobind reaches the stable ABI only from Python 3.12, so the self-contained wheel has a module
# for each older one too. Python prefers the file that names its own version.
foreach(version IN LISTS TENZR_OLDER_PYTHONS)
  string(REPLACE . "" digits ${version})
  set(target tenzr_python${digits})
  add_library(${target} MODULE module.cc ${NB_DIR}/src/nb_combined.cpp)
  tenzr_set_up_module(${target})
  set_target_properties(${target} PROPERTIES PREFIX "" SUFFIX .cpython-${digits}-x86_64-linux-gnu.so
                                             CXX_VISIBILITY_PRESET hidden)
  target_compile_options(${target} PRIVATE -fno-strict-aliasing)
  target_include_directories(${target} SYSTEM PRIVATE ${NB_DIR}/include ${NB_DIR}/ext/robin_map/include
                             ${TENZR_WHEEL_WORK}/python${version}/include/python${version})
endforeach()
