target_sources(tenzr PRIVATE functions.cc)
