target_sources(tenzr PRIVATE lbfgs.cc optimizers.cc schedules.cc)
