target_sources(tenzr PRIVATE distributions.cc threefry.cc)
tenzr_source_options(threefry.cc -fopenmp-simd -Wno-pass-failed)
