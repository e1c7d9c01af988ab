target_sources(tenzr PRIVATE buffer.cc dtype.cc format.cc print.cc scalar.cc shape.cc view.cc)
