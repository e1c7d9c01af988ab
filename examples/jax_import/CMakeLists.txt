tenzr_add_program(jax_import main.cc)
target_compile_definitions(jax_import PRIVATE THROW_MLIR="${CMAKE_CURRENT_SOURCE_DIR}/throw.mlir")
