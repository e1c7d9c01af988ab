# SPDX-License-Identifier: Apache-2.0
# The conda package of this checkout, for rattler-build.

package:
  name: tenzr
  version: 0.3.0

source:
  path: ../..

build:
  number: 0
  skip: not linux
  script:
    - grep -q "project(Tenzr VERSION $PKG_VERSION " CMakeLists.txt ||
      { echo "The recipe's version is not that of CMakeLists.txt" >&2; exit 1; }
    - cmake $CMAKE_ARGS -G Ninja -B conda-build -DCMAKE_BUILD_TYPE=Release
      -DCMAKE_CXX_FLAGS_RELEASE="-O2 -DNDEBUG" -DCMAKE_PREFIX_PATH="$PREFIX"
      -DTENZR_BUILD_EXAMPLES=OFF -DTENZR_BUILD_TESTS=OFF -DTENZR_WITH_MPI=OFF -DTENZR_WITH_PJRT=OFF
      -DTENZR_REQUIRE="LLVM;LAPACK;OPENMP;SLEEF;LIBZIP;BOOST;ONNX"
    - cmake --build conda-build --parallel "$CPU_COUNT"
    - cmake --install conda-build --strip

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - ${{ stdlib('c') }}
    - cmake >=3.21
    - libprotobuf
    - ninja
    - pkg-config
  host:
    - cli11
    - dlpack
    - fmt
    - libabseil
    - libboost-headers
    - libopenblas * *openmp*
    - libprotobuf
    - libzip
    - libllvm${{ llvm }}
    - llvm-openmp
    - llvmdev ${{ llvm }}.*
    - nlohmann_json
    - onnx
    - sleef
  run:
    - ${{ pin_compatible('libllvm' ~ llvm, upper_bound='x.x') }}
    # It is loaded when it is first needed, and Tenzr controls its threads through OpenMP.
    - libopenblas * *openmp*
  run_exports:
    - ${{ pin_subpackage('tenzr', upper_bound='x.x') }}
  # Of these, only headers and a schema are used.
  ignore_run_exports:
    from_package: [fmt, onnx]

tests:
  - files:
      source: [packaging/consumer/]
    requirements:
      run:
        - ${{ compiler('cxx') }}
        - cmake
        - ninja
    script:
      - tenzr --version
      - tenzr devices | grep '^cpu'
      - cmake -G Ninja -S packaging/consumer -B consumer -DCMAKE_PREFIX_PATH="$PREFIX"
      - cmake --build consumer
      - consumer/consumer | grep 'on cpu'

about:
  summary: JAX for C++
  description: NumPy-style arrays with Grad, Vmap and Jit, as a C++20 library and a command.
  license: Apache-2.0
  license_file: LICENSE
