if(TENZR_HAS_PJRT AND TENZR_HAS_MPI)
  tenzr_add_program(data_parallel main.cc)
  target_link_libraries(data_parallel PRIVATE Tenzr::mpi)
endif()
