# A library of its own, so that only its users need MPI.
add_library(tenzr_mpi SHARED mpi.cc)
add_library(Tenzr::mpi ALIAS tenzr_mpi)
tenzr_publish_library(tenzr_mpi)
set_target_properties(tenzr_mpi PROPERTIES EXPORT_NAME mpi INSTALL_RPATH ${TENZR_OWN_FOLDER})
target_compile_definitions(tenzr_mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_link_libraries(tenzr_mpi PUBLIC tenzr PRIVATE MPI::MPI_C)
