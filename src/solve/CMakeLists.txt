# SPDX-License-Identifier: Apache-2.0
target_sources(tenzr PRIVATE
  bracket.cc crossing.cc curvature.cc fit.cc implicit.cc integrator.cc krylov.cc linear.cc model.cc
  ode.cc ode_methods.cc panels.cc probes.cc problem.cc quad.cc replicas.cc root.cc subset.cc
  switches.cc switching.cc watchlist.cc)
