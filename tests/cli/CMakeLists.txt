if(TENZR_BUILD_COMMAND)
  tenzr_add_python_test(command command_test.py)
endif()
