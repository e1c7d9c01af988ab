target_sources(tenzr PRIVATE optimizers.cc schedules.cc)
