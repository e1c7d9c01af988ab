target_sources(tenzr PRIVATE bessel.cc gamma.cc incomplete.cc logarithms.cc normal.cc)
