find_package(benchmark REQUIRED)
tenzr_add_program(benchmarks benchmarks.cc)
target_link_libraries(benchmarks PRIVATE benchmark::benchmark_main)
