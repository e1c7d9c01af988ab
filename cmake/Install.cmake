# SPDX-License-Identifier: Apache-2.0
# Installs the CMake package Tenzr and the pkg-config files, and describes the Debian package.

include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Tenzr)
install(DIRECTORY include/tenzr TYPE INCLUDE)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/tenzr RENAME copyright)
install(EXPORT Tenzr NAMESPACE Tenzr:: FILE TenzrTargets.cmake DESTINATION ${package_dir})
file(RELATIVE_PATH command_from_package ${CMAKE_INSTALL_FULL_LIBDIR}/cmake/Tenzr
     ${CMAKE_INSTALL_FULL_BINDIR}/tenzr)
configure_file(cmake/TenzrConfig.cmake.in package/TenzrConfig.cmake @ONLY)
write_basic_package_version_file(package/TenzrConfigVersion.cmake COMPATIBILITY AnyNewerVersion
                                 ARCH_INDEPENDENT)
install(FILES cmake/TenzrLibrary.cmake ${PROJECT_BINARY_DIR}/package/TenzrConfig.cmake
              ${PROJECT_BINARY_DIR}/package/TenzrConfigVersion.cmake DESTINATION ${package_dir})

add_custom_target(tenzr_installed COMMENT "What cmake --install copies")
foreach(target tenzr tenzr_mpi tenzr_onnx tenzr_cli)
  if(TARGET ${target})
    add_dependencies(tenzr_installed ${target})
  endif()
endforeach()

# Paths are relative to the file itself, so that the prefix can be moved.
function(tenzr_install_pkg_config name libraries)
  file(RELATIVE_PATH include_dir ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(cmake/tenzr.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
tenzr_install_pkg_config(tenzr -ltenzr)
if(TENZR_HAS_MPI)
  tenzr_install_pkg_config(tenzr-mpi "-ltenzr_mpi -ltenzr")
endif()
if(TENZR_HAS_ONNX)
  tenzr_install_pkg_config(tenzr-onnx "-ltenzr_onnx -ltenzr")
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_NAME tenzr)
  set(CPACK_PACKAGE_CONTACT "The Tenzr authors")
  set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "NumPy-style arrays with Grad, Vmap and Jit.")
  set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  if(TENZR_HAS_LAPACK)
    # It is loaded at run time, so the search for linked libraries does not find it.
    set(CPACK_DEBIAN_PACKAGE_DEPENDS libopenblas0-openmp)
  endif()
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_STRIP_FILES ON)
  include(CPack)
endif()
