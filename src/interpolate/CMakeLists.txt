target_sources(tenzr PRIVATE interpolate.cc)
