target_sources(tenzr PRIVATE
  buffer.cc control_groups.cc dtype.cc format.cc print.cc resources.cc scalar.cc shape.cc view.cc)
