set(loops arithmetic_loops.cc convert_loops.cc math_loops.cc gemm_block.cc lanewise.cc
          linalg/small_lu.cc reduce.cc rows.cc sort.cc strided.cc)
target_sources(tenzr PRIVATE
  ${loops} complex_loops.cc convolution.cc dot.cc element_code.cc elementwise.cc fft.cc
  fft_passes.cc indexing.cc gemm.cc kernels.cc parallel.cc rearrange.cc window.cc)

# Nothing reads the floating-point status flags, and honouring them keeps selects from vectorising.
tenzr_source_options("${loops}" -fopenmp-simd -fno-trapping-math -Wno-pass-failed -Wno-psabi)
tenzr_source_options("gemm_block.cc;lanewise.cc;rows.cc" -ffp-contract=fast)

set(features "")
if(TENZR_HAS_OPENMP)
  # Only one file holds a parallel region.
  tenzr_source_options(parallel.cc ${OpenMP_CXX_FLAGS})
  target_link_libraries(tenzr PRIVATE ${OpenMP_CXX_LIBRARIES})
endif()
set(full_vectors "")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(full_vectors -mavx2 -mfma)
endif()
target_sources(tenzr PRIVATE polynomial_loops.cc)
tenzr_source_options(polynomial_loops.cc ${full_vectors})
if(TENZR_HAS_SLEEF)
  target_sources(tenzr PRIVATE sleef_loops.cc)
  tenzr_source_options(sleef_loops.cc ${full_vectors} -Wno-psabi)
  target_link_libraries(tenzr PRIVATE PkgConfig::SLEEF)
  list(APPEND features TENZR_HAS_SLEEF)
endif()
set_property(SOURCE math_loops.cc TARGET_DIRECTORY tenzr
             APPEND PROPERTY COMPILE_DEFINITIONS ${features})

target_sources(tenzr PRIVATE
  linalg/factorize.cc linalg/general.cc linalg/lapack.cc linalg/qr.cc
  linalg/spectral.cc linalg/triangular.cc)
# OpenBLAS is not linked, but loaded when it is first needed. An empty path means never.
set(openblas "")
if(TENZR_HAS_LAPACK)
  set(openblas ${TENZR_OPENBLAS_LIBRARY})
endif()
set_property(SOURCE linalg/lapack.cc TARGET_DIRECTORY tenzr
             APPEND PROPERTY COMPILE_DEFINITIONS TENZR_OPENBLAS_PATH="${openblas}")
target_link_libraries(tenzr PRIVATE ${CMAKE_DL_LIBS})
