target_sources(tenzr PRIVATE attention.cc convolution.cc functions.cc initializers.cc layers.cc
                             recurrent.cc)
