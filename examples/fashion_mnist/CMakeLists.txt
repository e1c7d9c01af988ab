find_package(ZLIB REQUIRED)
find_package(CLI11 REQUIRED)
tenzr_add_program(fashion_mnist dataset.cc main.cc)
target_link_libraries(fashion_mnist PRIVATE ZLIB::ZLIB CLI11::CLI11)
