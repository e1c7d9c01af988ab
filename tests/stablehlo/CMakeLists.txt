tenzr_add_test(stablehlo errors_test.cc export_test.cc import_test.cc)
if(TENZR_BUILD_COMMAND)
  tenzr_add_python_test(stablehlo_jax jax_test.py)
endif()
