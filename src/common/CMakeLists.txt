target_sources(tenzr PRIVATE buffer.cc dtype.cc format.cc scalar.cc shape.cc)
