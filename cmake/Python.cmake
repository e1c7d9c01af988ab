# SPDX-License-Identifier: Apache-2.0
# Finds what the Python module needs: Python's headers, NumPy's and nanobind. It is built for pip's
# interpreter, or else for TENZR_PYTHON.

set(nanobind_FOUND FALSE)  # A project that holds this one may have found it for itself.
if(SKBUILD AND PROJECT_IS_TOP_LEVEL)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy
               ${SKBUILD_SABI_COMPONENT})
  find_package(nanobind CONFIG REQUIRED)
elseif(EXISTS "${TENZR_PYTHON}" AND NOT TENZR_SANITIZED)
  set(Python_EXECUTABLE ${TENZR_PYTHON})
  find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module NumPy)
  if(Python_FOUND AND Python_NumPy_VERSION VERSION_GREATER_EQUAL 2)
    find_package(nanobind CONFIG QUIET HINTS ${Python_SITEARCH})
  endif()
endif()
tenzr_optional(PYTHON "${nanobind_FOUND}" "there is no Python module in the build tree")
