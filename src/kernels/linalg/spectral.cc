// SPDX-License-Identifier: Apache-2.0
// Eigenvalues and singular values.

#include <bit>
#include <optional>

#include "kernels/linalg/matrices.h"

namespace tenzr::kernels {
namespace {

// Divides by a power of two, and returns it, so that no norm overflows or vanishes. Nothing if an
// element is not finite: LAPACK would print a complaint, or iterate to its limit.
template <class T>
std::optional<double> Normalize(T* elements, int64_t count) {
  const std::span parts(reinterpret_cast<double*>(elements),
                        lapack::kIsReal<T> ? count : 2 * count);
  // The bits of magnitudes are in their order, with NaN last.
  int64_t bits = 0;
  for (const double x : parts) bits = std::max(bits, std::bit_cast<int64_t>(std::abs(x)));
  const auto largest = std::bit_cast<double>(bits);
  if (!std::isfinite(largest)) return std::nullopt;
  if (largest == 0) return 1;
  const double scale = std::ldexp(1.0, std::ilogb(largest));
  for (double& x : parts) x /= scale;
  return scale;
}

// Multiplies the values of matrix `index` by the scale, or if there is none makes all its results
// NaN.
void Rescale(std::optional<double> scale, const Tensors& results, int64_t index) {
  const int64_t k = results[0].type.shape.Dim(-1);
  if (scale) {
    for (double& value : std::span(results[0].data<double>() + index * k, k)) value *= *scale;
    return;
  }
  const int64_t count = results[0].size() / k;
  for (const Tensor& result : results) {
    const int64_t size = result.type.NumBytes() / int64_t{sizeof(double)} / count;
    std::fill_n(result.data<double>() + index * size, size, std::nan(""));
  }
}

// The workspaces of one of LAPACK's routines.
template <class T>
struct Workspace {
  // Runs the routine with a size of -1, at which it only writes the size that it wants to work[0].
  template <class Run>
  int64_t SizeWanted(const Run& run) {
    T wanted = 0;
    work = &wanted;
    size = -1;
    run();
    work = nullptr;
    return static_cast<int64_t>(std::real(wanted));
  }

  T* work = nullptr;
  int64_t size = 0;
  double* reals = nullptr;  // For the complex routines.
  int32_t* integers = nullptr;
};

template <class T>
void EighOfRun(const Tensor& a, bool lower, const Tensors& results, int64_t begin, int64_t end) {
  const int64_t n = RowsOf(a);
  const bool has_vectors = results.size() > 1;
  const int64_t num_reals = has_vectors ? 2 * n * n + 5 * n + 1 : n, num_integers = 5 * n + 3;
  Scratch scratch;
  T* columns = scratch.Take<T>(n * n);
  double* values = results[0].data<double>() + begin * n;
  Workspace<T> w;
  const auto decompose = [&] {
    const auto call = [&](auto... reals) {
      return lapack::Call<T>(lapack::kSyevd, has_vectors ? 'V' : 'N', 'L', n, columns, n, values,
                             w.work, w.size, reals..., w.integers, num_integers) == 0;
    };
    return lapack::kIsReal<T> ? call() : call(w.reals, num_reals);
  };
  w.reals = scratch.Take<double>(lapack::kIsReal<T> ? 1 : num_reals);
  w.integers = scratch.Take<int32_t>(num_integers);
  // What zheevd asks for leaves no room for blocks in its last step, a product of reflections.
  w.size = w.SizeWanted(decompose) + 64 * (n + 65);
  w.work = scratch.Take<T>(w.size);
  for (int64_t i = begin; i < end; ++i, values += n) {
    // LAPACK is faster with its lower triangle. Our upper one is that of the conjugate matrix.
    const T* matrix = a.data<T>() + i * n * n;
    if (lower) {
      Transpose(matrix, n, n, n, columns, n);
    } else {
      std::copy_n(matrix, n * n, columns);
    }
    for (int64_t j = 0; j < n; ++j) {
      std::fill_n(columns + j * n, j, T(0));
      columns[j * n + j] = std::real(columns[j * n + j]);
    }
    if constexpr (!lapack::kIsReal<T>) {
      for (T& z : std::span(columns, lower ? 0 : n * n)) z = std::conj(z);
    }
    const std::optional<double> scale = Normalize(columns, n * n);
    const bool has_converged = scale && decompose();
    if (has_vectors) Transpose(columns, n, n, n, results[1].data<T>() + i * n * n, n);
    Rescale(has_converged ? scale : std::nullopt, results, i);
  }
}

// LAPACK is faster with tall matrices, and a wide one is tall to it as it lies. Its U and V^H for
// A^T are then our V^H and U as they lie. A tall one is transposed, and so are its results.
template <class T>
void SvdOfRun(const Tensor& a, const Tensors& results, int64_t begin, int64_t end) {
  const bool is_tall = RowsOf(a) > ColumnsOf(a);
  const int64_t k = std::min(RowsOf(a), ColumnsOf(a)), m = std::max(RowsOf(a), ColumnsOf(a));
  const bool has_vectors = results.size() > 1;
  const int64_t width = !has_vectors ? 0 : is_tall ? ColumnsOf(results[1]) : RowsOf(results[2]);
  const char job = !has_vectors ? 'N' : width > k ? 'A' : 'S';
  Scratch scratch;
  T* columns = scratch.Take<T>(m * k);
  T* left = scratch.Take<T>(is_tall ? m * width : 0);
  T* right = scratch.Take<T>(is_tall && has_vectors ? k * k : 0);
  double* values = results[0].data<double>() + begin * k;
  Workspace<T> w;
  const auto call = [&](lapack::Routine routine, auto... jobs) {
    const auto with = [&](auto... rest) {
      return lapack::Call<T>(routine, jobs..., m, k, columns, m, values, left, m, right, k, w.work,
                             w.size, rest...) == 0;
    };
    if (routine == lapack::kGesvd) return lapack::kIsReal<T> ? with() : with(w.reals);
    return lapack::kIsReal<T> ? with(w.integers) : with(w.reals, w.integers);
  };
  const auto by_division = [&] { return call(lapack::kGesdd, job); };
  const auto by_steps = [&] { return call(lapack::kGesvd, job, job); };
  const int64_t num_reals = k * (has_vectors ? std::max(5 * k + 5, 2 * m + 2 * k + 1) : 7);
  w.reals = scratch.Take<double>(lapack::kIsReal<T> ? 1 : num_reals);
  w.integers = scratch.Take<int32_t>(8 * k);
  w.size = std::max(w.SizeWanted(by_division), w.SizeWanted(by_steps));
  w.work = scratch.Take<T>(w.size);
  for (int64_t i = begin; i < end; ++i, values += k) {
    if (has_vectors && !is_tall) {
      left = results[2].data<T>() + i * width * m;
      right = results[1].data<T>() + i * k * k;
    }
    const auto load = [&] {
      const T* matrix = a.data<T>() + i * m * k;
      is_tall ? Transpose(matrix, k, m, k, columns, m) : void(std::copy_n(matrix, m * k, columns));
      return Normalize(columns, m * k);
    };
    const std::optional<double> scale = load();
    // Divide and conquer fails on rare matrices where QR steps do not.
    const bool has_converged = scale && (by_division() || (load() && by_steps()));
    if (has_vectors && is_tall) {
      Transpose(left, m, width, m, results[1].data<T>() + i * m * width, width);
      Transpose(right, k, k, k, results[2].data<T>() + i * k * k, k);
    }
    Rescale(has_converged ? scale : std::nullopt, results, i);
  }
}

// LAPACK computes the sizes of its workspaces in 32 bits. This is more than any of them.
bool HasModerateWorkspace(double elements, double longest_side) {
  return elements + 128 * (longest_side + 65) <= INT32_MAX;
}

}  // namespace

bool Eigh(const Tensor& a, bool lower, const Tensors& results) {
  const int64_t n = RowsOf(a);
  if (!HasModerateWorkspace(results.size() > 1 ? 2.0 * n * n : 0, n)) return false;
  return ForEachRunOf(a, 4 * n + 64, [&]<class T>(T, int64_t begin, int64_t end) {
    EighOfRun<T>(a, lower, results, begin, end);
  });
}

bool Svd(const Tensor& a, const Tensors& results) {
  const int64_t k = std::min(RowsOf(a), ColumnsOf(a)), m = std::max(RowsOf(a), ColumnsOf(a));
  // A long side counts only if there is a full basis for it.
  const int64_t side = results.size() > 1 ? std::max(ColumnsOf(results[1]), RowsOf(results[2])) : k;
  const double elements = results.size() > 1 ? k * std::max(5.0 * k, 2.0 * (m + k)) : m;
  if (!HasModerateWorkspace(elements, std::max(side, 3 * k))) return false;
  return ForEachRunOf(a, 8 * k + 128, [&]<class T>(T, int64_t begin, int64_t end) {
    SvdOfRun<T>(a, results, begin, end);
  });
}

}  // namespace tenzr::kernels
