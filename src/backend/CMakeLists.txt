target_sources(tenzr PRIVATE registry.cc interpreter/checks.cc interpreter/interpreter.cc)

set_property(SOURCE registry.cc TARGET_DIRECTORY tenzr
             APPEND PROPERTY COMPILE_DEFINITIONS TENZR_HAS_PJRT=${TENZR_HAS_PJRT})
if(TENZR_HAS_PJRT)
  add_subdirectory(pjrt)
endif()
