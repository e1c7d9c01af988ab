target_sources(tenzr PRIVATE spatial.cc)
