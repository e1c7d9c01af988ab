# What the examples that run published language models share.
find_package(CURL QUIET)
find_package(ICU QUIET COMPONENTS uc i18n)
if(NOT CURL_FOUND OR NOT ICU_FOUND)
  message(STATUS "Tenzr: the chat, embeddings and gpt2 examples are skipped: they need libcurl and ICU")
  return()
endif()
add_library(example_hub STATIC files.cc tokenizer.cc)
target_include_directories(example_hub PUBLIC ..)
target_link_libraries(example_hub PUBLIC Tenzr::tenzr nlohmann_json::nlohmann_json
                                  PRIVATE CURL::libcurl ICU::i18n ICU::uc)
