# SPDX-License-Identifier: Apache-2.0
if(TARGET example_hub AND TENZR_HAS_ONNX)
  find_package(CLI11 REQUIRED)
  find_package(ICU REQUIRED COMPONENTS uc)
  tenzr_add_program(embeddings main.cc word_pieces.cc)
  target_link_libraries(embeddings PRIVATE example_hub Tenzr::onnx CLI11::CLI11 ICU::uc)
endif()
