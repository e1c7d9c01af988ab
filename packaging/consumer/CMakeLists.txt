# SPDX-License-Identifier: Apache-2.0
# A user's project, with which a package of Tenzr is tested.

cmake_minimum_required(VERSION 3.21)
project(Consumer CXX)
find_package(Tenzr REQUIRED)
add_executable(consumer main.cc)
target_link_libraries(consumer PRIVATE Tenzr::tenzr)
