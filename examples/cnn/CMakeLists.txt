find_package(CLI11 REQUIRED)
tenzr_add_program(cnn main.cc)
target_link_libraries(cnn PRIVATE fashion_dataset CLI11::CLI11)
