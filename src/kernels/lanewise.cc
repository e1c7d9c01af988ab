// SPDX-License-Identifier: Apache-2.0
// Keeps a few vectors of sums in registers while their terms pass.

#include "kernels/lanewise.h"

#include "kernels/parallel.h"
#include "kernels/vectorize.h"

namespace tenzr::kernels {
namespace {

// A long sum is made of parts, which keeps it accurate and lets the rows share the cache.
constexpr int64_t kTermsInPart = 256;

template <class T, bool kSharesWeights>
struct RowPart {
  // kCount vectors of kBytes from `lane` on. Where they overlap earlier ones, `fresh` is past that.
  template <int kBytes, int kCount>
  TENZR_INLINE void Sum(int64_t lane, int64_t fresh) const {
    typedef T Vector __attribute__((vector_size(kBytes), aligned(sizeof(T)), may_alias));
    constexpr int64_t kLanes = kBytes / sizeof(T);
    Vector sums[kCount] = {};
    const T* weight = weights + (kSharesWeights ? 0 : lane);
    for (int64_t t = 0; t < num_terms; ++t, weight += term_stride) {
      const auto* x = reinterpret_cast<const Vector*>(in + terms[t] + lane);
#pragma GCC unroll 4
      for (int v = 0; v < kCount; ++v) {
        if constexpr (kSharesWeights) {
          sums[v] += x[v] * *weight;
        } else {
          sums[v] += x[v] * reinterpret_cast<const Vector*>(weight)[v];
        }
      }
    }
    auto* to = reinterpret_cast<Vector*>(out + lane);
    if (accumulates && fresh > lane) {
      const Vector last = sums[0];
      for (int64_t i = fresh - lane; i < kLanes; ++i) out[lane + i] += last[i];
      return;
    }
#pragma GCC unroll 4
    for (int v = 0; v < kCount; ++v) to[v] = accumulates ? to[v] + sums[v] : sums[v];
  }

  // The lanes from `lane` on, by the widest blocks that fit.
  template <int kBytes, int kCount>
  TENZR_INLINE void Cover(int64_t lane) const {
    constexpr int64_t kWidth = kCount * kBytes / sizeof(T);
    for (; lane + kWidth <= num_lanes; lane += kWidth) Sum<kBytes, kCount>(lane, lane);
    if (lane == num_lanes) return;
    if constexpr (kCount > 1) {
      Cover<kBytes, kCount / 2>(lane);
    } else if (num_lanes > kWidth) {
      Sum<kBytes, 1>(num_lanes - kWidth, lane);
    } else if constexpr (kWidth > 1) {
      Cover<kBytes / 2, 1>(lane);
    }
  }

  template <int kBytes>
  TENZR_INLINE static void Rows(const Lanewise& all, int64_t begin, int64_t end) {
    for (int64_t t = 0; t < all.num_terms; t += kTermsInPart) {
      for (int64_t r = begin; r < end; ++r) {
        const RowPart part = {
            static_cast<const T*>(all.in) + all.in_rows[r],
            static_cast<const T*>(all.weights) + all.weight_rows[r] + t * all.term_stride,
            static_cast<T*>(all.out) + all.out_rows[r],
            all.terms + t,
            std::min(kTermsInPart, all.num_terms - t),
            all.num_lanes,
            all.term_stride,
            t > 0};
        part.template Cover<kBytes, 4>(0);
      }
    }
  }

  static auto Loop() { return WidestForHost<&Rows<kVectorBytes>, &Rows<kWideVectorBytes>>(); }

  const T *in, *weights;
  T* out;
  const int64_t* terms;
  int64_t num_terms, num_lanes, term_stride;
  bool accumulates;
};

template <class T>
auto LoopFor(bool shares_weights) {
  return shares_weights ? RowPart<T, true>::Loop() : RowPart<T, false>::Loop();
}

}  // namespace

void Lanewise::Run(DType dtype) const {
  const auto loop =
      dtype == DType::kFloat32 ? LoopFor<float>(shares_weights) : LoopFor<double>(shares_weights);
  ParallelFor(num_rows, num_terms * CeilDiv(num_lanes, 4),
              [&](int64_t begin, int64_t end) { loop(*this, begin, end); });
}

}  // namespace tenzr::kernels
