# SPDX-License-Identifier: Apache-2.0
# Installs the library as the CMake package Tenzr.

include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Tenzr)
install(TARGETS tenzr EXPORT Tenzr)
install(DIRECTORY include/tenzr TYPE INCLUDE)
# Every dependency is private to the shared library, so the export file is the whole config.
install(EXPORT Tenzr NAMESPACE Tenzr:: FILE TenzrConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(TenzrConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/TenzrConfigVersion.cmake DESTINATION ${package_dir})
