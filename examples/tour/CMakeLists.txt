file(GLOB lessons CONFIGURE_DEPENDS *.cc)
foreach(lesson ${lessons})
  cmake_path(GET lesson STEM name)
  tenzr_add_program(${name} ${lesson})
  # Their time is spent in the library.
  target_compile_options(${name} PRIVATE -O0)
endforeach()
