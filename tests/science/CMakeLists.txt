# SPDX-License-Identifier: Apache-2.0
tenzr_add_test(science science_test.cc)
tenzr_add_python_test(science_against_mpmath special_test.py)
tenzr_add_python_test(science_against_scipy distributions_test.py)
tenzr_add_python_test(science_against_numpy numpy_test.py)
