target_sources(tenzr PRIVATE distributions.cc threefry.cc)
