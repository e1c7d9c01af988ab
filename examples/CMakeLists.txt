# SPDX-License-Identifier: Apache-2.0
# One program a folder, apart from hub, which is a library.

add_subdirectory(hub)
file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
list(FILTER folders EXCLUDE REGEX /hub/CMakeLists.txt$)
foreach(folder ${folders})
  cmake_path(GET folder PARENT_PATH folder)
  add_subdirectory(${folder})
  # Its time is spent in the library, and optimising its flag parser would double its build.
  set_source_files_properties(${folder}/main.cc DIRECTORY ${folder} PROPERTIES COMPILE_OPTIONS -O0)
endforeach()
