# SPDX-License-Identifier: Apache-2.0
# The Conan 2 package of this checkout.

import re
from typing import Any

from conan import ConanFile
from conan.errors import ConanException
from conan.tools.build import check_min_cppstd
from conan.tools.cmake import CMake, CMakeDeps, CMakeToolchain, cmake_layout
from conan.tools.files import copy, load
from conan.tools.gnu import PkgConfigDeps

# The optional dependencies that Conan provides, and those that the system must. Tenzr needs LLVM
# and OpenBLAS as shared libraries, the latter threaded by OpenMP.
FROM_CONAN = {"sleef": "sleef/[^3.5]", "libzip": "libzip/[^1.7]", "boost": "boost/[^1.74]"}
FROM_SYSTEM = ("llvm", "openmp", "lapack", "mpi", "onnx")
FEATURES = (*FROM_CONAN, *FROM_SYSTEM)
OFF_BY_DEFAULT = ("mpi", "onnx")


class Tenzr(ConanFile):
    name = "tenzr"
    description = "JAX for C++: NumPy-style arrays with Grad, Vmap and Jit"
    license = "Apache-2.0"
    package_type = "shared-library"
    # Conan replaces these two with objects of its own.
    settings: Any = "os", "arch", "compiler", "build_type"
    options: Any = {f"with_{name}": [True, False] for name in FEATURES}
    default_options = {
        **{f"with_{name}": name not in OFF_BY_DEFAULT for name in FEATURES},
        "boost/*:header_only": True,
        "fmt/*:header_only": True,
    }
    exports_sources = "CMakeLists.txt", "LICENSE", "cli/*", "cmake/*", "include/*", "src/*"

    def set_version(self) -> None:
        lists = load(self, f"{self.recipe_folder}/CMakeLists.txt")
        match = re.search(r"project\(Tenzr VERSION (\S+)", lists)
        if match is None:
            raise ConanException("CMakeLists.txt does not give Tenzr's version")
        self.version = match[1]

    def has(self, feature: str) -> bool:
        return bool(self.options.get_safe(f"with_{feature}"))

    def config_options(self) -> None:
        target = str(self.settings.os), str(self.settings.arch)
        if target not in (("Linux", "x86_64"), ("Linux", "armv8")):
            self.options.rm_safe("with_llvm")

    def validate(self) -> None:
        check_min_cppstd(self, 20)

    def layout(self) -> None:
        cmake_layout(self, build_folder="build/conan")

    def requirements(self) -> None:
        # No header of Tenzr's includes one of these, so a user may have other versions of them.
        required = ["fmt/[>=9]", "nlohmann_json/[^3.9]", "dlpack/[>=0.6]", "cli11/[^2.1]"]
        for reference in required + [FROM_CONAN[name] for name in FROM_CONAN if self.has(name)]:
            self.requires(reference, visible=False)

    def generate(self) -> None:
        toolchain = CMakeToolchain(self)
        toolchain.user_presets_path = False
        variables = toolchain.cache_variables
        for name in ("BUILD_EXAMPLES", "BUILD_TESTS", "WITH_PJRT"):
            variables[f"TENZR_{name}"] = False
        for name in FEATURES:
            variables[f"TENZR_WITH_{name.upper()}"] = self.has(name)
        # A package must not silently lack what its options say that it has.
        variables["TENZR_REQUIRE"] = ";".join(name.upper() for name in FEATURES if self.has(name))
        toolchain.generate()
        CMakeDeps(self).generate()
        PkgConfigDeps(self).generate()

    def build(self) -> None:
        cmake = CMake(self)
        cmake.configure()
        cmake.build()

    def package(self) -> None:
        CMake(self).install()
        copy(self, "LICENSE", self.source_folder, f"{self.package_folder}/licenses")

    def package_info(self) -> None:
        self.cpp_info.libs = [f"tenzr_{name}" for name in ("mpi", "onnx") if self.has(name)]
        self.cpp_info.libs.append("tenzr")
        # CMake reads Tenzr's own package, which also has tenzr_add_library.
        self.cpp_info.set_property("cmake_find_mode", "none")
        self.cpp_info.builddirs = ["lib/cmake/Tenzr"]
