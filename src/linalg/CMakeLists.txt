target_sources(tenzr PRIVATE decompositions.cc norms.cc operands.cc solve.cc exponential.cc tridiagonal.cc)
