// SPDX-License-Identifier: Apache-2.0
// Calling OpenBLAS's LAPACK, without disturbing the process around it.
#pragma once

#include <complex>
#include <cstdint>
#include <type_traits>

#include "kernels/parallel.h"

namespace tenzr::kernels::lapack {

// Named as for real numbers. The complex forms of kOrgqr and kSyevd are zungqr and zheevd.
// clang-format off
enum Routine {
  kPotrf, kGetrf, kGetrf2, kTrsm, kTrsv, kGeqrf, kOrgqr, kSyevd, kGesvd, kGesdd, kGeev,
  kNumRoutines
};
// clang-format on

template <class T>
inline constexpr bool kIsReal = std::is_same_v<T, double>;

void* AddressOf(Routine routine, bool is_real);

// Fortran takes everything by address, and its integers have 32 bits.
template <class Argument>
auto Narrowed(Argument argument) {
  if constexpr (std::is_same_v<Argument, int64_t>) {
    return static_cast<int32_t>(argument);
  } else {
    return argument;
  }
}

template <class Argument>
const void* ByAddress(const Argument& argument) {
  if constexpr (std::is_pointer_v<Argument>) {
    return argument;
  } else {
    return &argument;
  }
}

// Calls a routine for double or std::complex<double>, with the arguments that LAPACK's manual lists
// before INFO, and returns INFO. Only the body of ForEachRun may do this. Sizes must be valid, or
// LAPACK prints a complaint.
template <class T, class... Arguments>
int32_t Call(Routine routine, Arguments... arguments) {
  int32_t info = 0;
  const auto call = [&](auto... addresses) {
    // The lengths of any character arguments come last. BLAS reads neither them nor INFO.
    using Function = void (*)(decltype(addresses)..., int32_t*, size_t, size_t);
    reinterpret_cast<Function>(AddressOf(routine, kIsReal<T>))(addresses..., &info, 1, 1);
  };
  call(ByAddress(Narrowed(arguments))...);
  return info;
}

bool RunOnBatch(int64_t count, int64_t work_per_matrix, RangeFunction function,
                const void* context);

// Calls body(begin, end) on runs that cover a batch of matrices. Threads divide the batch, or else
// LAPACK uses them within each large matrix. Returns false, having done nothing, if the library is
// not installed or there is no room for its buffers.
template <class Body>
bool ForEachRun(int64_t count, int64_t work_per_matrix, const Body& body) {
  const RangeFunction function = [](const void* context, int64_t begin, int64_t end) {
    (*static_cast<const Body*>(context))(begin, end);
  };
  return RunOnBatch(count, work_per_matrix, function, &body);
}

}  // namespace tenzr::kernels::lapack
