# SPDX-License-Identifier: Apache-2.0
target_sources(tenzr PRIVATE
  implicit.cc krylov.cc linear.cc nonlinear.cc ode.cc ode_methods.cc problem.cc)
