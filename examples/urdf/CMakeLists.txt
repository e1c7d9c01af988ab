# SPDX-License-Identifier: Apache-2.0
# Pinocchio takes minutes to compile, so these are built only when they are asked for.

# Its own CMake package asks for collision libraries that these programs do not use.
find_path(TENZR_PINOCCHIO_INCLUDE_DIR pinocchio/multibody.hpp PATHS ${TENZR_PINOCCHIO_ROOT}/include)
find_library(TENZR_PINOCCHIO_PARSERS pinocchio_parsers PATHS ${TENZR_PINOCCHIO_ROOT}/lib)
if(NOT TENZR_PINOCCHIO_INCLUDE_DIR OR NOT TENZR_PINOCCHIO_PARSERS)
  return()
endif()
add_library(pinocchio_headers INTERFACE)
target_include_directories(pinocchio_headers SYSTEM INTERFACE ${TENZR_PINOCCHIO_INCLUDE_DIR}
                           ${TENZR_PINOCCHIO_INCLUDE_DIR}/urdfdom ${TENZR_PINOCCHIO_INCLUDE_DIR}/urdfdom_headers)
target_compile_definitions(pinocchio_headers INTERFACE BOOST_MPL_LIMIT_LIST_SIZE=30
  BOOST_MPL_LIMIT_VECTOR_SIZE=30 BOOST_MPL_CFG_NO_PREPROCESSED_HEADERS BOOST_FUSION_INVOKE_MAX_ARITY=12)
target_link_libraries(pinocchio_headers INTERFACE Eigen3::Eigen)

add_library(urdf_robot STATIC EXCLUDE_FROM_ALL robot.cc)
target_include_directories(urdf_robot PUBLIC .)
target_compile_options(urdf_robot PRIVATE -O0)
target_link_libraries(urdf_robot PUBLIC Tenzr::tenzr pinocchio_headers)

add_executable(urdf EXCLUDE_FROM_ALL main.cc)
target_compile_definitions(urdf PRIVATE PINOCCHIO_WITH_URDFDOM
                           TENZR_EXAMPLE_URDF="${CMAKE_CURRENT_SOURCE_DIR}/arm.urdf")
target_link_libraries(urdf PRIVATE urdf_robot ${TENZR_PINOCCHIO_PARSERS})
