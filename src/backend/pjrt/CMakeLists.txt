target_sources(tenzr PRIVATE client.cc constants.cc device_array.cc executable.cc xla.cc)
set_property(SOURCE client.cc device_array.cc executable.cc xla.cc TARGET_DIRECTORY tenzr
             APPEND PROPERTY COMPILE_OPTIONS -isystem${TENZR_PJRT_INCLUDE_DIR})
target_link_libraries(tenzr PRIVATE ${CMAKE_DL_LIBS})

# In the wheel, the plugin lies beside the folder of its header.
cmake_path(GET TENZR_PJRT_INCLUDE_DIR PARENT_PATH wheel_dir)
set_source_files_properties(xla.cc TARGET_DIRECTORY tenzr
                            PROPERTIES COMPILE_DEFINITIONS TENZR_PJRT_WHEEL_DIR="${wheel_dir}")
