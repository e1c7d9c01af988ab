target_sources(tenzr PRIVATE registry.cc interpreter/checks.cc interpreter/interpreter.cc
                             interpreter/nan_tracker.cc profile_table.cc
                             processes/processes.cc cache_directory.cc)

set_property(SOURCE registry.cc TARGET_DIRECTORY tenzr
             APPEND PROPERTY COMPILE_DEFINITIONS TENZR_HAS_PJRT=${TENZR_HAS_PJRT}
                                                 TENZR_HAS_LLVM=${TENZR_HAS_LLVM}
                                                 TENZR_CPU_KNOWS_HOST=$<BOOL:${TENZR_CPU_KNOWS_HOST}>)
if(TENZR_HAS_LLVM)
  add_subdirectory(cpu)
endif()
if(TENZR_HAS_PJRT)
  add_subdirectory(pjrt)
endif()
