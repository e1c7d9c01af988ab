target_sources(tenzr PRIVATE registry.cc interpreter/checks.cc interpreter/interpreter.cc)
