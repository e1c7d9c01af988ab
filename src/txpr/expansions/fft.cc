// SPDX-License-Identifier: Apache-2.0
// Fourier transforms as passes of elementwise arithmetic, in the precision of their operand.

// Cooley and Tukey: for n = r m, write a position as j m + p and a frequency as k + q r. With
// w(n) = exp(-2 pi i / n), the factor w(n)^((j m + p)(k + q r)) is w(r)^(jk) w(n)^(pk) w(m)^(pq).
// So a "pass" does a transform of the short length r, the radix, and multiplies by the "twiddle
// factors" w(n)^(pk). That leaves r transforms of length m, one for each k, to the next pass.
//
// Stockham: if each pass writes its k just outside those of the earlier passes, the frequencies end
// in order. A pass takes [outer, r, m, inner] to [outer, m, r, inner], where the last two axes are
// the next pass's `inner`. With real and imaginary parts in arrays of their own, all its arithmetic
// is on whole vectors along `inner`.
//
// Along the last axis `inner` starts at 1. So the first passes put k before m instead, and have
// their vectors along m. Once there are enough k to fill a vector, one transposition moves them in.

#include <bit>
#include <numbers>

#include "common/lists.h"
#include "txpr/expansions/expansions.h"

namespace tenzr::expansions {
namespace {

using enum OpCode;
using Z = std::complex<double>;

// The elements that fill the widest vectors.
constexpr int64_t kLanes = 16;
// A pass of a larger radix would take too much code, and is a matrix product.
constexpr int64_t kMaxWrittenRadix = 13;
// A length with a larger prime factor is transformed by a convolution.
constexpr int64_t kMaxRadix = 64;
// A batch of shorter transforms has its vectors across the batch.
constexpr int64_t kMinSplitLength = 64;
// Up to this size a pass may be unrolled, so it takes radix 2, which has the least code.
constexpr int64_t kMaxTinySize = 128;

// The passes of a larger transform would each go through memory.
constexpr int64_t kMaxCachedElements = 1 << 15;

// w(n)^k, which is exact at the quarter turns.
std::complex<long double> PreciseRoot(int64_t k, int64_t n) {
  const int64_t quarters = 4 * (k % n);
  auto root = std::polar(1.0L, -std::numbers::pi_v<long double> / 2 * (quarters % n) / n);
  for (int64_t turns = quarters / n; turns > 0; --turns) root = {root.imag(), -root.real()};
  return root;
}

// The same for many k below n, as the product of roots from two short tables. The first holds each
// root with its rounding error, and the second its roots less 1, so that the product rounds once.
class Roots {
 public:
  explicit Roots(int64_t n) : shift_(n < 256 ? 0 : std::bit_width<uint64_t>(n) / 2) {
    for (int64_t k = 0; k < n; k += int64_t{1} << shift_) {
      const std::complex<long double> root = PreciseRoot(k, n);
      coarse_.emplace_back(Z(root), Z(root - std::complex<long double>(Z(root))));
    }
    for (int64_t k = 0; k < int64_t{1} << shift_; ++k) fine_.push_back(Z(PreciseRoot(k, n) - 1.0L));
  }

  Z operator()(int64_t k) const {
    const auto& [coarse, error] = coarse_[k >> shift_];
    return coarse + (error + coarse * fine_[k & (fine_.size() - 1)]);
  }

 private:
  int shift_;
  std::vector<std::pair<Z, Z>> coarse_;
  std::vector<Z> fine_;
};

// The transform of a table, whose length is a power of two times a small number.
std::vector<Z> TransformedNow(const std::vector<Z>& x, const Roots& roots, int64_t step = 1,
                              int64_t start = 0) {
  const int64_t n = std::ssize(x) / step;
  std::vector<Z> y(n);
  if (n % 2 == 1) {
    for (int64_t k = 0; k < n * n; ++k)
      y[k / n] += x[start + k % n * step] * roots(k / n * (k % n) % n * step);
    return y;
  }
  const auto even = TransformedNow(x, roots, 2 * step, start),
             odd = TransformedNow(x, roots, 2 * step, start + step);
  for (int64_t k = 0; k < n; ++k) y[k] = even[k % (n / 2)] + odd[k % (n / 2)] * roots(k * step);
  return y;
}

Value Concatenated(const Values& parts, int64_t axis) {
  return parts.size() == 1 ? parts[0] : Apply(kConcatenate, parts, ConcatenateAttrs{axis});
}

// A complex array as two real ones.
struct Signal {
  Value re, im;

  template <class F>
  Signal Map(const F& f) const {
    return {f(re), f(im)};
  }
  Signal Reshaped(const Ints& dims) const { return {re.Reshaped(dims), im.Reshaped(dims)}; }
  Signal Transposed(const Ints& order) const {
    return {re.Transposed(order), im.Transposed(order)};
  }
  Signal Sliced(int64_t axis, int64_t start, int64_t count) const {
    return Map([&](const Value& x) { return Slice(x, axis, start, count); });
  }
  Signal Reversed(int64_t axis) const {
    return Map([&](const Value& x) { return Apply(kReverse, {x}, ReverseAttrs{{axis}}); });
  }
  // With the parts exchanged before and after it, a transform is the inverse one, unscaled.
  Signal Swapped(bool swaps = true) const { return swaps ? Signal{im, re} : *this; }

  Signal operator+(const Signal& y) const { return {re + y.re, im + y.im}; }
  Signal operator-(const Signal& y) const { return {re - y.re, im - y.im}; }
  Signal operator*(double y) const { return {re * y, im * y}; }
  Signal operator*(const Signal& y) const { return {re * y.re - im * y.im, re * y.im + im * y.re}; }
  // this + i y and this - i y.
  Signal PlusI(const Signal& y) const { return {re - y.im, im + y.re}; }
  Signal MinusI(const Signal& y) const { return {re + y.im, im - y.re}; }
};
using Signals = std::vector<Signal>;

// A signal that has yet to be concatenated and reshaped. What is done to the pieces first, such as
// making complex numbers of them, happens in the loop that computes them.
struct Pieces {
  Pieces(Signal whole) : pieces{whole}, dims(whole.re.dims()) {}
  Pieces(Signals pieces, int64_t axis, Ints dims)
      : pieces(std::move(pieces)), axis(axis), dims(std::move(dims)) {}

  template <class F>
  Value Joined(const F& f) const {
    Values parts;
    for (const Signal& piece : pieces) parts.push_back(f(piece));
    return Concatenated(parts, axis);
  }
  Signal Whole() const {
    const Signal joined = {Joined([](const Signal& x) { return x.re; }),
                           Joined([](const Signal& x) { return x.im; })};
    return joined.Reshaped(dims);
  }

  Signals pieces;
  int64_t axis = 0;
  Ints dims;
};

// A constant of these dims, whose element i in row-major order is element(i).
template <class Element>
Signal Table(const Signal& like, const Ints& dims, const Element& element) {
  const auto table = detail::Tensor::Allocate({Inserted(dims, 0, 2), like.re.dtype()});
  const auto fill = [&]<class T>(T* parts) {
    for (int64_t i = 0, size = Product(dims); i < size; ++i) {
      const Z z = element(i);
      parts[i] = static_cast<T>(z.real());
      parts[size + i] = static_cast<T>(z.imag());
    }
  };
  like.re.dtype() == DType::kFloat32 ? fill(table.data<float>()) : fill(table.data<double>());
  const Value parts = like.re.Constant(table);
  return Signal{Slice(parts, 0, 0, 1), Slice(parts, 0, 1, 1)}.Reshaped(dims);
}

// The transform across a list of arrays, whose length is odd or a power of two.
Signals Butterfly(const Signals& x) {
  const int64_t r = std::ssize(x);
  Signals y = x;
  if (r % 2 == 0) {
    Signals halves[2];
    for (int64_t j = 0; j < r; ++j) halves[j % 2].push_back(x[j]);
    const Signals even = Butterfly(halves[0]), odd = Butterfly(halves[1]);
    for (int64_t k = 0; k < r / 2; ++k) {
      // w(8) is (1 - i) / sqrt(2), and w(4) is -i.
      const Signal term = 8 * k / r % 2 == 0 ? odd[k] : odd[k].MinusI(odd[k]) * std::sqrt(0.5);
      y[k] = 4 * k < r ? even[k] + term : even[k].MinusI(term);
      y[k + r / 2] = 4 * k < r ? even[k] - term : even[k].PlusI(term);
    }
    return y;
  }
  // Positions j and r - j share a cosine and a sine, and so do frequencies k and r - k.
  for (int64_t k = 1; 2 * k < r; ++k) {
    y[0] = y[0] + (x[k] + x[r - k]);
    Signal cosines = x[0], sines = x[0];
    for (int64_t j = 1; 2 * j < r; ++j) {
      const Z root(PreciseRoot(j * k, r));
      cosines = cosines + (x[j] + x[r - j]) * root.real();
      const Signal term = (x[j] - x[r - j]) * root.imag();
      sines = j == 1 ? term : sines + term;
    }
    y[k] = cosines.PlusI(sines);
    y[r - k] = cosines.MinusI(sines);
  }
  return y;
}

// The axes of a pass's operand. Its k goes before kBefore or before kInner.
enum Axis { kOuter, kBefore, kRadix, kRest, kInner };

// The odd case of Butterfly as matrix products. It gives frequency 0, and then two halves.
Signals ButterflyByProducts(const Signal& x) {
  const int64_t r = x.re.dims()[kRadix], h = r / 2;
  const Roots roots(r);
  // Its first row is all ones, for frequency 0.
  const Signal w = Table(x, {h + 1, h}, [&](int64_t i) { return roots(i / h * (i % h + 1) % r); });
  const auto times = [](const Value& matrix, const Signal& y) {
    return y.Map([&](const Value& part) {
      return Apply(kDotGeneral, {matrix, part}, DotAttrs{{1}, {kRadix}})
          .Transposed({1, 2, 0, 3, 4});
    });
  };
  const Signal low = x.Sliced(kRadix, 1, h), high = x.Sliced(kRadix, h + 1, h).Reversed(kRadix);
  const Signal all = x.Sliced(kRadix, 0, 1) + times(w.re, low + high);
  const Signal cosines = all.Sliced(kRadix, 1, h), sines = times(Slice(w.im, 0, 1, h), low - high);
  return {all.Sliced(kRadix, 0, 1), cosines.PlusI(sines), cosines.MinusI(sines).Reversed(kRadix)};
}

Pieces Pass(const Signal& x, bool grows_inner) {
  const Ints dims = x.re.dims();
  const int64_t r = dims[kRadix], m = dims[kRest];
  Signals y;
  if (r <= kMaxWrittenRadix) {
    for (int64_t j = 0; j < r; ++j) y.push_back(x.Sliced(kRadix, j, 1));
    y = Butterfly(y);
  } else {
    y = ButterflyByProducts(x);
  }
  if (m > 1) {
    const Roots roots(r * m);
    const Signal twiddles =
        Table(x, {1, 1, r - 1, m, 1}, [&](int64_t i) { return roots((1 + i / m) * (i % m)); });
    const int64_t count = y[1].re.dims()[kRadix];
    for (int64_t i = 1; i < std::ssize(y); ++i) {
      y[i] = y[i] * twiddles.Sliced(kRadix, (i - 1) * count, count);
    }
  }
  const Ints order = grows_inner ? Ints{kOuter, kBefore, kRest, kRadix, kInner}
                                 : Ints{kOuter, kRadix, kBefore, kRest, kInner};
  for (Signal& piece : y) piece = piece.Transposed(order);
  return {y, IndexOf(order, kRadix), Pick(dims, order)};
}

// The radices of the passes for a length, or none if it has a large prime factor.
Ints RadicesOf(int64_t n, bool is_tiny) {
  Ints radices;
  int twos = std::countr_zero<uint64_t>(n);
  n >>= twos;
  for (; is_tiny && twos > 1; --twos) radices.push_back(2);
  for (; twos >= 2 && twos != 3; twos -= 2) radices.push_back(4);
  if (twos > 0) radices.push_back(1 << twos);
  for (int64_t p = 3; p <= kMaxRadix; p += 2) {
    for (; n % p == 0; n /= p) radices.push_back(p);
  }
  return n == 1 ? radices : Ints{};
}

Pieces Transform(const Signal& x);

// Bluestein: with jk = (j^2 + k^2 - (k - j)^2) / 2, the transform is a convolution by a chirp, and
// that can be done at any greater length.
Signal TransformByChirp(const Signal& x) {
  const int64_t n = x.re.dims()[1];
  int64_t size = INT64_MAX;
  for (const int64_t odd : {1, 3, 5}) {
    size = std::min<int64_t>(size, odd * std::bit_ceil<uint64_t>((2 * n - 2) / odd + 1));
  }
  const Roots roots(2 * n);
  const auto chirp = [&](int64_t j) {
    __extension__ using Wide = __int128;
    return roots(static_cast<int64_t>(Wide{j} * j % (2 * n)));
  };
  std::vector<Z> filter(size);
  for (int64_t j = 0; j < size; ++j) {
    const int64_t distance = std::min(j, size - j);
    filter[j] = distance < n ? std::conj(chirp(distance)) / static_cast<double>(size) : 0;
  }
  filter = TransformedNow(filter, Roots(size));
  const Signal chirps = Table(x, {1, n, 1}, chirp);
  const Signal padded = (x * chirps).Map([&](const Value& part) {
    const Value zero = part.Constant(0, part.dtype());
    return Concatenated({part, zero.BroadcastTo(Replaced(part.dims(), 1, size - n))}, 1);
  });
  const Signal spectrum =
      Transform(padded).Whole() * Table(x, {1, size, 1}, [&](int64_t j) { return filter[j]; });
  return Transform(spectrum.Swapped()).Whole().Swapped().Sliced(1, 0, n) * chirps;
}

// A divisor of a batch's size that fills a few vectors, or else the size.
int64_t GroupOf(int64_t batch) {
  for (int64_t group = 4 * kLanes; group >= kLanes; --group) {
    if (batch % group == 0) return group;
  }
  return batch;
}

// Each strip of columns goes through all its passes while it is in the cache.
Signal TransformByStrips(const Signal& x) {
  const Ints dims = x.re.dims();
  const int64_t strips = (dims[2] + kLanes - 1) / kLanes;
  const Signal padded = x.Map([&](const Value& part) {
    return Pad(part, part.Constant(0, part.dtype()),
               {{0, 0, 0}, {0, 0, strips * kLanes - dims[2]}, {0, 0, 0}});
  });
  const Signal columns =
      padded.Reshaped({dims[0], dims[1], strips, kLanes}).Transposed({0, 2, 1, 3});
  const Signal y = Transform(columns.Reshaped({dims[0] * strips, dims[1], kLanes})).Whole();
  return y.Reshaped(columns.re.dims())
      .Transposed({0, 2, 1, 3})
      .Reshaped(padded.re.dims())
      .Sliced(2, 0, dims[2]);
}

// The forward transform along the middle axis of [outer, n, inner].
Pieces Transform(const Signal& x) {
  const Ints dims = x.re.dims();
  const int64_t outer = dims[0], n = dims[1];
  if (n == 1) return x;
  const Ints radices = RadicesOf(n, x.re.size() <= kMaxTinySize);
  if (radices.empty()) return TransformByChirp(x);
  if (dims[2] == 1 && n < kMinSplitLength && outer >= kLanes / 2) {
    const int64_t group = GroupOf(outer);
    const Signal across = x.Reshaped({outer / group, group, n}).Transposed({0, 2, 1});
    return Transform(across).Whole().Transposed({0, 2, 1}).Reshaped(dims);
  }
  if (n * dims[2] > kMaxCachedElements && dims[2] >= 4 * kLanes) return TransformByStrips(x);
  Pieces y = x;
  int64_t before = 1, m = n, inner = dims[2];
  for (const int64_t r : radices) {
    Signal operand = y.Whole();
    m /= r;
    const bool grows_inner = inner > 1 || before >= kLanes || m <= before;
    if (grows_inner && before > 1) {
      operand = operand.Reshaped({outer, before, r * m}).Transposed({0, 2, 1});
      inner = std::exchange(before, 1);
    }
    y = Pass(operand.Reshaped({outer, before, r, m, inner}), grows_inner);
    (grows_inner ? inner : before) *= r;
  }
  y.dims = dims;
  return y;
}

// Real signals. With z[j] = x[2j] + i x[2j + 1] and h = n / 2, the transforms of x's even and odd
// elements are E = (Z[k] + conj(Z[h - k])) / 2 and O = (Z[k] - conj(Z[h - k])) / 2i. Then
// X[k] = E + w(n)^k O. So a real transform of even length is a complex one of half that length.

// From [outer, n, 1] to its first n / 2 + 1 frequencies.
Pieces TransformReal(const Value& x) {
  const int64_t outer = x.dims()[0], n = x.dims()[1], h = n / 2;
  const auto zeros_like = [](const Value& y) {
    return y.Constant(0, y.dtype()).BroadcastTo(y.dims());
  };
  if (n % 2 == 1) return Transform({x, zeros_like(x)}).Whole().Sliced(1, 0, h + 1);
  const Value pairs = x.Reshaped({outer, h, 2});
  const Signal z = Transform({Slice(pairs, 2, 0, 1), Slice(pairs, 2, 1, 1)}).Whole();
  const Signal first = z.Sliced(1, 0, 1);
  Signals pieces = {{first.re + first.im, zeros_like(first.re)},
                    {first.re - first.im, zeros_like(first.re)}};
  if (h > 1) {
    const Roots roots(n);
    const Signal a = z.Sliced(1, 1, h - 1), b = a.Reversed(1);
    const Signal w = Table(z, {1, h - 1, 1}, [&](int64_t i) { return roots(i + 1) / 2.0; });
    pieces.insert(pieces.begin() + 1,
                  Signal{a.re + b.re, a.im - b.im} * 0.5 + Signal{a.im + b.im, b.re - a.re} * w);
  }
  return {pieces, 1, {outer, h + 1, 1}};
}

// The way back from [outer, n / 2 + 1, 1], times `scale`. A frequency that is its own mirror image
// has no imaginary part to give.
Value TransformToReal(const Signal& x, int64_t n, double scale) {
  const int64_t h = n / 2;
  const auto real_at_start = [](const Signal& y) {
    const Value k = y.re.Iota({1, y.re.dims()[1], 1}, 1, IndexType(y.re.dims()[1]));
    return Signal{y.re, Where(Equal(k, 0), 0, y.im)};
  };
  if (n == 1) return x.re * scale;
  if (n % 2 == 1) {
    const Signal mirror = x.Sliced(1, 1, h).Reversed(1);
    const Signal whole = {Concatenated({x.re, mirror.re}, 1),
                          Concatenated({real_at_start(x).im, -mirror.im}, 1)};
    return Transform(whole.Swapped()).Joined([&](const Signal& y) { return y.im * scale; });
  }
  const Roots roots(n);
  const Signal a = real_at_start(x.Sliced(1, 0, h));
  const Signal b = real_at_start(x.Sliced(1, 1, h).Reversed(1));
  const Signal w = Table(x, {1, h, 1}, [&](int64_t k) { return std::conj(roots(k)); });
  const Signal z = Signal{a.re + b.re, a.im - b.im}.PlusI(Signal{a.re - b.re, a.im + b.im} * w);
  return Transform(z.Swapped()).Joined([&](const Signal& y) {
    const Ints dims = Join(y.re.dims(), Ints{1});
    const Signal pair = (y.Swapped() * scale).Reshaped(dims);
    const Value part =
        y.re.Iota(Replaced(Ints(dims.size(), 1), y.re.rank(), 2), y.re.rank(), DType::kInt32);
    return Where(Equal(part, 0), pair.re, pair.im);
  });
}

}  // namespace

Values FftByPasses(const Primitive& primitive, const Values& in, const Types& results) {
  const auto& [kind, lengths] = primitive.As<FftAttrs>();
  const bool from_real = kind == FftKind::kRealForward, to_real = kind == FftKind::kRealInverse;
  const bool inverse = kind == FftKind::kInverse || to_real;
  const double scale = inverse ? 1 / static_cast<double>(Product(lengths)) : 1;
  const Ints dims = from_real ? results[0].shape.Dims() : in[0].dims();  // Of the spectrum.
  const int64_t last = std::ssize(dims) - 1, rows = Product(Part(dims, 0, last));
  const Value x = in[0].As(PromoteTypes(in[0].dtype(), DType::kFloat32));
  Pieces y = from_real ? TransformReal(x.Reshaped({rows, lengths.back(), 1}))
                       : Signal{Real(x), Imag(x)}.Swapped(inverse);
  for (int64_t i = from_real || to_real ? 1 : 0; i < std::ssize(lengths); ++i) {
    const int64_t axis = last - i;
    y = Transform(y.Whole().Reshaped(
        {Product(Part(dims, 0, axis)), dims[axis], Product(Part(dims, axis + 1))}));
  }
  if (to_real) {
    return {TransformToReal(y.Whole().Swapped().Reshaped({rows, dims[last], 1}), lengths.back(),
                            scale)};
  }
  return {y.Joined([&](const Signal& piece) {
    const Signal z = piece.Swapped(inverse) * scale;
    return Apply(kComplex, {z.re, z.im});
  })};
}

}  // namespace tenzr::expansions
