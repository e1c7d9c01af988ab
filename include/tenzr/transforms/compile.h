// SPDX-License-Identifier: Apache-2.0
// Compile: a program for calls in real time, on memory of the caller.
#pragma once

#include <iterator>
#include <memory>
#include <span>

#include "tenzr/txpr/txpr.h"

#pragma GCC visibility push(default)

namespace tenzr {

namespace detail {

// The caller's memory for one input or result: `rows` by `columns` elements. Strides count
// elements.
struct Leaf {
  const void* data;
  DType dtype;
  bool is_matrix;  // If not, it is one row, which holds an array of any shape in row-major order.
  int64_t rows, columns;
  int64_t row_stride, column_stride;
};

// Specialised for each kind of object that can be a leaf. Describe(object) gives the Leaf, and
// kIsWritable says whether an argument of type T&& can take a result.
template <class T>
struct LeafTraits;

template <class T>
using DataOf = std::remove_pointer_t<decltype(std::data(std::declval<T&>()))>;

// An Eigen object may have data() and begin() too, but they need not be in row-major order.
template <class T>
concept ContiguousElements = requires(T& range) {
  { std::ranges::begin(range) } -> std::contiguous_iterator;
  requires Element<std::remove_const_t<DataOf<T>>>;
} && !requires(T& matrix) { matrix.outerStride(); };

template <ContiguousElements T>
struct LeafTraits<T> {
  // A temporary container would take its result away with it.
  static constexpr bool kIsWritable = !std::is_const_v<DataOf<T>> && std::ranges::borrowed_range<T>;

  static Leaf Describe(const T& range) {
    const auto size = static_cast<int64_t>(std::size(range));
    return {std::data(range), DTypeOf<std::remove_const_t<DataOf<T>>>(), false, 1, size, size, 1};
  }
};

template <class T>
  requires Element<std::remove_cvref_t<T>>
struct LeafTraits<T> {
  static constexpr bool kIsWritable = std::is_same_v<T, std::remove_cvref_t<T>&>;

  static Leaf Describe(const T& number) {
    return {&number, DTypeOf<std::remove_cvref_t<T>>(), false, 1, 1, 1, 1};
  }
};

template <bool kIsOutput, class T>
Leaf DescribeLeaf(std::remove_reference_t<T>& object) {
  constexpr bool kIsLeaf = requires { LeafTraits<T>::kIsWritable; };
  static_assert(
      kIsLeaf,
      "an input or output of Run is a number, a flat contiguous range of numbers, or a dense "
      "Eigen object: include tenzr/eigen.h for those, call eval() on an Eigen expression, and "
      "pass an Array as array.View<T>()");
  if constexpr (kIsLeaf) {
    static_assert(!kIsOutput || LeafTraits<T>::kIsWritable,
                  "an output of Run must be writable and outlive the call: not const, and not a "
                  "temporary container");
    return LeafTraits<T>::Describe(object);
  } else {
    return {};
  }
}

// An argument that takes braces, or a vector, array or span of T.
template <class T>
struct LeafList : std::span<const T> {
  using std::span<const T>::span;
  LeafList(std::span<const T> leaves) : std::span<const T>(leaves) {}
  LeafList(std::initializer_list<T> leaves) : std::span<const T>(leaves.begin(), leaves.size()) {}
};

struct CompiledState;
struct WorkspaceState;

}  // namespace detail

struct CompileOptions {
  // The most threads that a call uses. With more than one, Run uses OpenMP's team. 0 is the
  // process's setting, OMP_NUM_THREADS, which also bounds any other number.
  int threads = 1;
  // Whether arithmetic may be rewritten as if it were exact.
  Math math = Math::kStrict;
  // Whether the compiler may narrow large float32 products.
  Precision precision = Precision::kFull;
};

// All the memory that one call of a CompiledFunction needs. It can be moved, but not copied.
class Workspace {
 public:
  // It holds nothing until one from MakeWorkspace is assigned to it.
  Workspace();
  Workspace(Workspace&& other) noexcept;
  Workspace& operator=(Workspace&& other) noexcept;
  ~Workspace();

 private:
  friend class CompiledFunction;

  std::unique_ptr<detail::WorkspaceState> state_;
};

// What Compile returns. Copies share the code, and any number of threads may run it at once, each
// with a workspace of its own.
class CompiledFunction {
 public:
  // Where an input lies: a contiguous range in row-major order, such as a std::vector, array or
  // span; one number; or, with tenzr/eigen.h, a dense Eigen object. It refers to that memory, and
  // does not copy it.
  class Input {
   public:
    template <class T>
      requires(!std::is_same_v<std::remove_cvref_t<T>, Input>)
    Input(T&& object) : leaf_(detail::DescribeLeaf<false, T>(object)) {}

   private:
    friend class CompiledFunction;
    detail::Leaf leaf_;
  };

  // The same for a result. The object has its size already.
  class Output {
   public:
    template <class T>
      requires(!std::is_same_v<std::remove_cvref_t<T>, Output>)
    Output(T&& object) : leaf_(detail::DescribeLeaf<true, T>(object)) {}

   private:
    friend class CompiledFunction;
    detail::Leaf leaf_;
  };

  // It holds nothing until one from Compile is assigned to it.
  CompiledFunction() = default;

  // A workspace for this function and its copies. Its pages are already touched.
  [[nodiscard]] Workspace MakeWorkspace() const;

  // Computes the program's results from its inputs, as in Run(work, {state, control}, {next}). On
  // one thread it makes no allocation, lock or system call, unless the program has DebugPrint or a
  // user's Compute step. Throws before anything is written for a wrong count, size or type, for an
  // output that overlaps an input or another output, and for a workspace that is another
  // function's or is in use.
  void Run(Workspace& work, detail::LeafList<Input> inputs, detail::LeafList<Output> outputs) const;

 private:
  friend CompiledFunction Compile(const Txpr& program, const CompileOptions& options);

  const detail::CompiledState& State(const char* op) const;

  std::shared_ptr<const detail::CompiledState> state_;
};

// Compiles a program from Trace or FromStablehlo with the `cpu` back end, now. Throws if the
// program is invalid, or this build has no LLVM.
[[nodiscard]] CompiledFunction Compile(const Txpr& program /* as from Trace(f, x) */,
                                       const CompileOptions& options = {});

}  // namespace tenzr

#pragma GCC visibility pop
