if(TENZR_HAS_PJRT)
  tenzr_add_internal_test(pjrt xla_test.cc)
endif()
