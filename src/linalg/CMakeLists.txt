target_sources(tenzr PRIVATE
  adjugate.cc decompositions.cc determinant.cc eig.cc exponential.cc norms.cc operands.cc scaling.cc
  series.cc solve.cc tridiagonal.cc)
