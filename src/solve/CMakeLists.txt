# SPDX-License-Identifier: Apache-2.0
target_sources(tenzr PRIVATE
  curvature.cc fit.cc implicit.cc krylov.cc linear.cc model.cc ode.cc ode_methods.cc problem.cc
  replicas.cc root.cc)
