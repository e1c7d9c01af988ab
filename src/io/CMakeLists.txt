target_sources(tenzr PRIVATE file.cc float8.cc foreign_models.cc io.cc matching.cc json.cc npy.cc npz.cc safetensors.cc settings.cc shards.cc)
target_link_libraries(tenzr PRIVATE nlohmann_json::nlohmann_json)

set_property(SOURCE npz.cc TARGET_DIRECTORY tenzr
             APPEND PROPERTY COMPILE_DEFINITIONS TENZR_HAS_LIBZIP=${TENZR_HAS_LIBZIP})
if(TENZR_HAS_LIBZIP)
  target_link_libraries(tenzr PRIVATE PkgConfig::LIBZIP)
endif()
