target_sources(tenzr PRIVATE distributions.cc rejection.cc samplers.cc sobol.cc threefry.cc)
tenzr_source_options(threefry.cc -fopenmp-simd -Wno-pass-failed)
set_property(SOURCE sobol.cc TARGET_DIRECTORY tenzr
             APPEND PROPERTY COMPILE_DEFINITIONS TENZR_HAS_BOOST=${TENZR_HAS_BOOST})
if(TENZR_HAS_BOOST)
  target_include_directories(tenzr SYSTEM PRIVATE ${TENZR_BOOST_INCLUDE_DIR})
endif()
