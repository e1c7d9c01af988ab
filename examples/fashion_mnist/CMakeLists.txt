find_package(ZLIB REQUIRED)
find_package(CLI11 REQUIRED)

add_library(fashion_dataset STATIC dataset.cc epochs.cc)
target_include_directories(fashion_dataset PUBLIC .)
target_link_libraries(fashion_dataset PRIVATE Tenzr::tenzr ZLIB::ZLIB)

tenzr_add_program(fashion_mnist main.cc)
target_link_libraries(fashion_mnist PRIVATE fashion_dataset CLI11::CLI11)
