target_sources(tenzr PRIVATE inverses.cc stats.cc)
