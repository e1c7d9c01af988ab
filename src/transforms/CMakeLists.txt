target_sources(tenzr PRIVATE jit.cc)
