target_sources(tenzr PRIVATE fft.cc)
