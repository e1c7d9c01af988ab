target_sources(tenzr PRIVATE
  adjugate.cc decompositions.cc determinant.cc exponential.cc norms.cc operands.cc scaling.cc
  solve.cc tridiagonal.cc)
