// SPDX-License-Identifier: Apache-2.0
// Making, reading and sharing arrays.

#include <dlpack/dlpack.h>

#include <iomanip>
#include <sstream>

#include "support/expect.h"
#include "tenzr/eigen.h"

namespace tenzr::test {
namespace {

template <class T>
concept IsIndex = requires(Array a, T index) { a[index]; };
template <class T>
concept IsAxes = requires(Array a, T axes) { Sum(a, axes); };
template <class T>
concept TakesBraces = requires(T a) { a[{0, 1}]; } || requires(T a) { Sum(a, {.keepdims = true}); };
template <class T>
concept ShortCircuits = requires(Array a, T b) { a&& b; } || requires(Array a, T b) { b || a; };
template <class T>
concept AssignsToElement = requires(T a) { a[0] = a; } || requires(T a) { a[0] += 1; };
template <class T>
concept IsCount =
    requires(Array a, T n) { TopK(a, n); } || requires(Array a, T n) { Roll(a, n); } ||
    requires(Array a, T n) { Tril(a, n); } || requires(T n) { Array::Eye(n); } ||
    requires(T n) { Slice{.start = n}; } || requires(T n) { Slice{.stop = n}; } ||
    requires(T n) { Slice{.step = n}; };
enum Unscoped { kThree = 3 };

static_assert(IsCount<size_t> && !IsCount<double> && !IsCount<bool> && !IsCount<DType>);
static_assert(Slice{.stop = kThree, .step = size_t{2}}.stop == 3);
static_assert(IsIndex<size_t> && IsIndex<Slice> && !IsIndex<float> && !IsIndex<bool>);
static_assert(IsAxes<int> && IsAxes<std::vector<int>> && IsAxes<std::span<const int64_t>>);
static_assert(!IsAxes<bool> && !IsAxes<ReduceOptions> && !IsAxes<double>);
static_assert(!TakesBraces<Array> && !ShortCircuits<Array> && !ShortCircuits<bool> &&
              !AssignsToElement<Array>);
static_assert(!std::is_convertible_v<float, Array> && !std::is_convertible_v<Array, bool>);

TEST(Shape, TakesAnyIntegersAndRefusesImpossibleSizes) {
  const Shape shape{2, size_t{3}, int8_t{1}};
  EXPECT_EQ(shape, Shape(std::vector<int>{2, 3, 1}));
  EXPECT_EQ(shape.Dim(-2), 3);
  EXPECT_EQ(Shape::Broadcast({0}, shape).ToString(), "[2,3,0]");
  EXPECT_ERROR(Shape::Broadcast({2}, {3}), "[2] and [3] do not broadcast");
  EXPECT_ERROR(shape.Dim(3), "axis 3 is out of range");
  EXPECT_ERROR(Shape{-1}, "must not be negative");
  EXPECT_ERROR(Shape({INT64_MAX, 0}), "overflows");
  EXPECT_ERROR(Shape(Ints(65, 1)), "at most 64 axes");
  EXPECT_ERROR(Array::Ones({int64_t{1} << 50}).ToVector<float>(), "out of memory");
}

TEST(Array, BorrowingTheViewOfATemporaryKeepsItAlive) {
  const Array borrowed = Array::Borrow((Array::Arange(4) + 10).View<int>(), {2, 2});
  const Array middle = Array::Borrow((Array::Arange(4) + 20).View<int>().first(3).last(2), {2});
  const Arrays others = {Array::Arange(4) + 500, Array::Arange(4) + 700};
  EXPECT_SAME(middle, I32({21, 22}));
  EXPECT_SAME(borrowed, Array::From<int>({10, 11, 12, 13}, {2, 2}));
}

TEST(Array, ConvertsOnTheWayInAndOut) {
  const std::vector<double> values = {1.5, -2.5, 0, 4};
  const Array x = Array::From<float>(std::span(values), {2, 2});
  EXPECT_EQ(x.type().ToString(), "f32[2,2]");
  EXPECT_EQ(x.ToVector<double>(), values);
  EXPECT_EQ(x.ToVector<int>(), (std::vector{1, -2, 0, 4}));
  EXPECT_EQ(Array::From(x.ToVector<bool>()).ToVector<int>(), (std::vector{1, 1, 0, 1}));
  std::array<int64_t, 4> out{};
  x.CopyTo(std::span(out));
  EXPECT_EQ(out[1], -2);
  EXPECT_ERROR(x.CopyTo(std::span(out).first(3)),
               "CopyTo: shape [2,2] has 4 elements, but there are 3");
  EXPECT_ERROR(Array::From(values, {3}), "From: shape [3] has 3 elements, but there are 4");
  EXPECT_ERROR(x.Item<float>(), "expected one element, got f32[2,2]");
  EXPECT_ERROR(x.View<double>(), "a view does not convert");
  EXPECT_ERROR(Array() + 1, "it holds nothing");
}

TEST(Array, CompoundAssignmentRebindsOneHandle) {
  Array a = F32({1, 2});
  const Array b = a;
  a += 1;
  EXPECT_SAME(Arrays{a, b}, {F32({2, 3}), F32({1, 2})});
}

template <class T, class... Manipulators>
std::string PrintedWith(const T& value, const Manipulators&... manipulators) {
  std::ostringstream out;
  (out << ... << manipulators) << value;
  return out.str();
}

TEST(Array, PrintsANumberAsTheStreamPrintsADouble) {
  const double values[] = {0,         -0.0,      0.1,  -2.5,    M_PI,   999.96,
                           12345.678, 9.9996e-5, 1e-7, 1.7e308, 5e-324, INFINITY};
  for (const double value : values) {
    for (const int digits : {0, 1, 3, 4, 10, 17, 30}) {
      const auto precision = std::setprecision(digits);
      for (const auto notation : {std::fixed, std::scientific}) {
        EXPECT_EQ(PrintedWith(Array(value), notation, precision),
                  PrintedWith(value, notation, precision));
      }
      std::string expected = PrintedWith(value, precision);
      if (expected.find_first_of(".en") == std::string::npos) expected += ".0";
      EXPECT_EQ(PrintedWith(Array(value), precision), expected);
    }
  }
  EXPECT_EQ(PrintedWith(Array(0.1F), std::setprecision(12)), "0.10000000149");
  EXPECT_EQ(PrintedWith(Array(0.1), std::hexfloat), PrintedWith(0.1, std::hexfloat));
}

TEST(Array, PrintsColumnsWithTheStreamsPrecision) {
  using std::setprecision;
  const Array x = Array::From<double>({M_PI, -20, 0.5, NAN}, {2, 2});
  EXPECT_EQ(PrintedWith(x, setprecision(6)), PrintedWith(x, std::defaultfloat));
  EXPECT_EQ(PrintedWith(x, setprecision(3)), "[[  3.14 -20.  ]\n [  0.5     nan]]");
  EXPECT_EQ(PrintedWith(x[0], setprecision(12)), "[  3.14159265359 -20.           ]");
  EXPECT_EQ(PrintedWith(x[0], setprecision(1)), "[ 3.e+00 -2.e+01]");
  EXPECT_EQ(PrintedWith(x, std::fixed, setprecision(2)), "[[  3.14 -20.00]\n [  0.50    nan]]");
  EXPECT_EQ(PrintedWith(x[0], std::fixed), "[  3.141593 -20.000000]");
  EXPECT_EQ(PrintedWith(x[0], std::scientific, setprecision(1)), "[ 3.1e+00 -2.0e+01]");
  EXPECT_EQ(PrintedWith(Array::Zeros({2}), setprecision(3)), "[0. 0.]");
  EXPECT_EQ(PrintedWith(Array::From({1234, 5}), std::fixed, setprecision(2)), "[1234    5]");
  const Array z = Array::From<std::complex<double>>({{M_PI, -1}, {0, M_E}});
  EXPECT_EQ(PrintedWith(z, std::fixed, setprecision(1)), "[3.1-1.0j 0.0+2.7j]");
  EXPECT_EQ(PrintedWith(z[0], setprecision(3)), "(3.14-1j)");
}

TEST(Array, PrintsItsTypeWhenTraced) {
  std::ostringstream text;
  Trace([&](const Array& x) { text << x << x.IsSymbolic(); }, F32({1}));
  EXPECT_EQ(text.str(), "Traced<f32[1]>1");
}

TEST(Sharing, BorrowAndViewDoNotCopy) {
  const std::vector<float> values = {1, 2, 3, 4};
  const Array x = Array::Borrow(std::span(values), {2, 2});
  EXPECT_EQ(x.View<float>().data(), values.data());
  for (const std::string& mode : Modes()) {
    EXPECT_EQ(
        RunIn(mode, [](const Arrays& in) { return Arrays{in[0] * 2}; }, {x})[0].View<float>()[3],
        8);
  }
}

TEST(Sharing, TheViewOfATemporaryKeepsItsElements) {
  const int64_t before = HostMemoryUse().live_bytes;
  const auto view = (F32({1, 2}) * 2).View<float>();
  EXPECT_GT(HostMemoryUse().live_bytes, before);
  EXPECT_EQ(std::vector(view.begin(), view.end()), (std::vector<float>{2, 4}));
}

TEST(Sharing, DlpackKeepsMemoryAliveBothWays) {
  const int64_t before = HostMemoryUse().live_bytes;
  DLManagedTensor* exported = ToDlpack(Array::From<int16_t>({1, 2, 3, 4, 5, 6}, {2, 3}));
  EXPECT_EQ(exported->dl_tensor.dtype.code, kDLInt);
  EXPECT_EQ(exported->dl_tensor.strides[0], 3);
  const void* data = exported->dl_tensor.data;
  EXPECT_EQ(FromDlpack(exported).View<int16_t>().data(), data);
  EXPECT_EQ(HostMemoryUse().live_bytes, before);
}

#ifdef DLPACK_MAJOR_VERSION
TEST(Sharing, DlpackOneHasItsVersionAndFlags) {
  DLManagedTensorVersioned* exported = ToDlpackVersioned(F32({1, 2}));
  EXPECT_EQ(exported->flags, DLPACK_FLAG_BITMASK_READ_ONLY);
  EXPECT_EQ(exported->version.major++, DLPACK_MAJOR_VERSION);
  EXPECT_ERROR(FromDlpackVersioned(exported), "got version 2.0");
  --exported->version.major;
  EXPECT_SAME(FromDlpackVersioned(exported), F32({1, 2}));
}
#endif

TEST(Sharing, DlpackCopiesOtherStrides) {
  float values[] = {1, 2, 3, 4};
  int64_t shape[] = {2, 2};
  int64_t strides[] = {-1, 2};
  DLManagedTensor tensor{{values, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape, strides, 4}};
  EXPECT_SAME(FromDlpack(&tensor), Array::From<float>({2, 4, 1, 3}, {2, 2}));
  tensor.dl_tensor.dtype.lanes = 2;
  EXPECT_ERROR(FromDlpack(&tensor), "2 lanes");
  tensor.dl_tensor.ndim = -1;
  EXPECT_ERROR(FromDlpack(&tensor), "FromDlpack: the rank must not be negative, got -1");
  EXPECT_ERROR(FromDlpack(nullptr), "FromDlpack: the tensor is null");
  tensor.dl_tensor.device.device_type = kDLCUDA;
  EXPECT_ERROR(FromDlpack(&tensor), "expected CPU memory");
}

TEST(Sharing, EigenKeepsRowsAndColumns) {
  const Eigen::Matrix<double, 2, 3> matrix{{1, 2, 3}, {4, 5, 6}};
  EXPECT_SAME(FromEigen(matrix), Array::From<double>({1, 2, 3, 4, 5, 6}, {2, 3}));
  EXPECT_SAME(FromEigen(matrix.row(1)), F64({4, 5, 6}));
  EXPECT_TRUE(ToEigen<double>(FromEigen(matrix)) == matrix);
  EXPECT_ERROR(ToEigen<float>(Array::Ones({1, 1, 1})), "expected rank 2 or less");
}

TEST(Placement, KeepsValues) {
  for (const std::string& mode : Modes()) {
    if (mode == "eager") continue;
    const Arrays placed = Wait(DevicePut(Arrays{F32({1, 2})}, Devices(mode).back()));
    EXPECT_SAME(Jit(Square, {.backend = mode})(placed[0]) + placed[0], F32({2, 6}));
    EXPECT_ERROR(DevicePut(placed, {mode, 99}), "there is no device 99");
  }
}

}  // namespace
}  // namespace tenzr::test
