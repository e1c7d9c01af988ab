target_sources(tenzr PRIVATE lbfgs.cc optimizers.cc rounding.cc schedules.cc)
