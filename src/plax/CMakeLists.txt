target_sources(tenzr PRIVATE control.cc elementwise.cc structured.cc)
