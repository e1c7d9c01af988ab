// SPDX-License-Identifier: Apache-2.0
// Calls into oneDNN 2 or 3, with convolution primitives made once.

#include "kernels/onednn.h"

#include <map>
#include <mutex>
#include <oneapi/dnnl/dnnl.hpp>

#include "common/format.h"
#include "common/lists.h"
#include "common/resources.h"
#include "kernels/parallel.h"

namespace tenzr::kernels {
namespace {

using Desc = dnnl::memory::desc;

const dnnl::engine& Engine() {
  static const auto* const kEngine = new dnnl::engine(dnnl::engine::kind::cpu, 0);
  return *kEngine;
}

enum class Form : uint8_t { kForward, kInputGradient, kWeightGradient };

// A convolution in oneDNN's terms. `form` says which of the three arrays is the result.
struct Problem {
  Form form;
  std::array<View, 3> arrays;  // Source, weights, destination.
  Ints strides, dilation, pad_low;
  int64_t groups;

  int result() const { return form == Form::kForward ? 2 : form == Form::kInputGradient ? 0 : 1; }
};

View Swapped(const View& view) {
  return view.Transposed(Join(Ints{1, 0}, Range(2, std::ssize(view.dims))));
}

// Splits the first axis into groups and the features of a group.
View WithGroups(View weights, int64_t groups) {
  weights.dims = Join(Ints{groups, weights.dims[0] / groups}, Part(weights.dims, 1));
  weights.strides = Inserted(weights.strides, 0, weights.strides[0] * weights.dims[1]);
  return weights;
}

// Recognises the two forms that differentiation produces, which run slowly as forward convolutions.
std::optional<Problem> Classify(const View& input, const View& kernel,
                                const ConvolutionAttrs& attrs, const View& output) {
  const int64_t spatial = std::ssize(attrs.strides);
  const Ints ones(spatial, 1);
  if (attrs.lhs_dilation != ones) {
    if (attrs.strides != ones || attrs.batch_groups > 1) return std::nullopt;
    const View weights = WithGroups(kernel.Reversed(Range(2, spatial + 2)), attrs.feature_groups)
                             .Transposed(Join(Ints{0, 2, 1}, Range(3, spatial + 3)));
    Ints low(spatial);
    for (int64_t i = 0; i < spatial; ++i) {
      low[i] = (kernel.dims[i + 2] - 1) * attrs.rhs_dilation[i] - attrs.pad_low[i];
    }
    return Problem{
        Form::kInputGradient, {output, weights, input}, attrs.lhs_dilation, attrs.rhs_dilation, low,
        attrs.feature_groups};
  }
  const bool has_large_kernel = Product(Part(kernel.dims, 2)) > Product(Part(output.dims, 2));
  if (attrs.batch_groups > 1 || (has_large_kernel && attrs.feature_groups == 1)) {
    const View weights = WithGroups(Swapped(output), attrs.batch_groups);
    return Problem{Form::kWeightGradient, {Swapped(input), weights, Swapped(kernel)},
                   attrs.rhs_dilation,    attrs.strides,
                   attrs.pad_low,         attrs.batch_groups};
  }
  return Problem{Form::kForward, {input, WithGroups(kernel, attrs.feature_groups), output},
                 attrs.strides,  attrs.rhs_dilation,
                 attrs.pad_low,  attrs.feature_groups};
}

// Whether the view is a permutation of a dense array, which is what oneDNN can reorder.
bool IsPermutedDense(const View& view) {
  const View sorted = view.Transposed(SortOrder(view.strides));
  int64_t expected = 1;
  for (size_t i = 0; i < sorted.dims.size(); expected *= sorted.dims[i++]) {
    if (sorted.dims[i] > 1 && sorted.strides[i] != expected) return false;
  }
  return true;
}

Desc Plain(const View& view) {
  Ints strides = view.strides;
  for (size_t i = 0; i < strides.size(); ++i) strides[i] = std::max<int64_t>(strides[i], 1);
  return {view.dims, dnnl::memory::data_type::f32, strides};
}

// The primitive, and the reorders between the arrays and the layouts that it prefers.
class Plan {
 public:
  // Throws dnnl::error if oneDNN refuses the problem.
  explicit Plan(const Problem& problem) : result_(problem.result()) {
    const dnnl::primitive_desc description = Describe(problem);
    is_fast_ = std::string_view(description.impl_info_str()).find("ref") == std::string_view::npos;
    if (!is_fast_) return;
    primitive_ = dnnl::primitive(description);
    scratch_ = description.scratchpad_desc();
    arguments_ = {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST};
    if (problem.form != Form::kForward) arguments_[2] = DNNL_ARG_DIFF_DST;
    if (problem.form == Form::kInputGradient) arguments_[0] = DNNL_ARG_DIFF_SRC;
    if (problem.form == Form::kWeightGradient) arguments_[1] = DNNL_ARG_DIFF_WEIGHTS;
    for (int i = 0; i < 3; ++i) {
      plain_[i] = Plain(problem.arrays[i]);
      preferred_[i] = description.query_md(dnnl::query::exec_arg_md, arguments_[i]);
      if (plain_[i] == preferred_[i]) continue;
      const Desc& from = i == result_ ? preferred_[i] : plain_[i];
      const Desc& to = i == result_ ? plain_[i] : preferred_[i];
      reorders_[i] = dnnl::reorder(dnnl::reorder::primitive_desc(Engine(), from, Engine(), to));
    }
  }

  bool is_fast() const { return is_fast_; }

  void Run(const Problem& problem) const {
    dnnl::stream stream(Engine());
    std::vector<detail::Buffer> buffers;
    const auto allocate = [&](const Desc& desc) {
      buffers.push_back(detail::Buffer::Allocate(static_cast<int64_t>(desc.get_size())));
      return dnnl::memory(desc, Engine(), buffers.back().data());
    };
    std::unordered_map<int, dnnl::memory> arguments = {{DNNL_ARG_SCRATCHPAD, allocate(scratch_)}};
    std::array<dnnl::memory, 3> arrays;
    for (int i = 0; i < 3; ++i) {
      arrays[i] = dnnl::memory(plain_[i], Engine(), problem.arrays[i].data);
      dnnl::memory& argument = arguments[arguments_[i]];
      argument = reorders_[i] ? allocate(preferred_[i]) : arrays[i];
      if (reorders_[i] && i != result_) reorders_[i].execute(stream, arrays[i], argument);
    }
    primitive_.execute(stream, arguments);
    if (reorders_[result_]) {
      reorders_[result_].execute(stream, arguments[arguments_[result_]], arrays[result_]);
    }
    stream.wait();
  }

 private:
  template <class Primitive, class... Args, class... Hint>
  static typename Primitive::primitive_desc Make(const std::tuple<Args...>& args,
                                                 const Hint&... hint) {
    // With its own scratch memory for each run, a primitive can serve several threads at once.
    dnnl::primitive_attr attr;
    attr.set_scratchpad_mode(dnnl::scratchpad_mode::user);
    // Otherwise ONEDNN_DEFAULT_FPMATH_MODE, set for another library, would round to 16 bits.
    attr.set_fpmath_mode(dnnl::fpmath_mode::strict);
    const auto make = [&](const Args&... values) -> typename Primitive::primitive_desc {
#if DNNL_VERSION_MAJOR >= 3
      return {Engine(), values..., hint..., attr};
#else
      return {typename Primitive::desc(values...), attr, Engine(), hint...};
#endif
    };
    return std::apply(make, args);
  }

  static dnnl::primitive_desc Describe(const Problem& problem) {
    const auto& [source, weights, destination] = problem.arrays;
    const auto any = [](const View& view) {
      return Desc(view.dims, dnnl::memory::data_type::f32, dnnl::memory::format_tag::any);
    };
    Ints gaps = problem.dilation;
    Ints high = problem.pad_low;
    for (size_t i = 0; i < gaps.size(); ++i) {
      const int64_t extent = (weights.dims[weights.dims.size() - gaps.size() + i] - 1) * gaps[i]--;
      const int64_t reach = (destination.dims[i + 2] - 1) * problem.strides[i] + extent + 1;
      high[i] = std::max<int64_t>(reach - source.dims[i + 2] - problem.pad_low[i], 0);
    }
    const std::tuple args = {dnnl::algorithm::convolution_direct,
                             any(source),
                             any(weights),
                             any(destination),
                             problem.strides,
                             gaps,
                             problem.pad_low,
                             high};
    const auto forward = Make<dnnl::convolution_forward>(
        std::tuple_cat(std::tuple(dnnl::prop_kind::forward_training), args));
    if (problem.form == Form::kForward) return forward;
    if (problem.form == Form::kInputGradient) {
      return Make<dnnl::convolution_backward_data>(args, forward);
    }
    return Make<dnnl::convolution_backward_weights>(args, forward);
  }

  int result_;
  bool is_fast_;
  dnnl::primitive primitive_;
  Desc scratch_;
  std::array<int, 3> arguments_;
  std::array<Desc, 3> plain_, preferred_;
  std::array<dnnl::reorder, 3> reorders_;
};

// Null if oneDNN has no fast code for the problem.
std::shared_ptr<const Plan> CachedPlan(const Problem& problem, const FixedTeam& team) {
  constexpr size_t kMaxPlans = 1024;
  static std::mutex mutex;
  static auto& plans = *new std::map<Ints, std::shared_ptr<const Plan>>;
  // A primitive divides its work by the number of threads that it was made for.
  Ints key = Join(Ints{static_cast<int64_t>(problem.form), team.size(), problem.groups},
                  problem.strides, problem.dilation, problem.pad_low);
  for (const View& array : problem.arrays) key = Join(std::move(key), array.dims, array.strides);
  const std::lock_guard lock(mutex);
  if (const auto found = plans.find(key); found != plans.end()) return found->second;
  ExpectStack("oneDNN", 96 << 10);
  if (plans.size() == kMaxPlans) plans.clear();
  std::shared_ptr<const Plan>& plan = plans[key];
  try {
    plan = std::make_shared<Plan>(problem);
    if (!plan->is_fast()) plan = nullptr;
  } catch (const dnnl::error&) {
    plan = nullptr;
  }
  return plan;
}

// Whether each window has an element of the source, as oneDNN's fast code assumes.
bool HasOrdinaryPadding(const Problem& problem) {
  const auto& [source, weights, destination] = problem.arrays;
  for (size_t i = 0; i < problem.strides.size(); ++i) {
    const int64_t low = problem.pad_low[i];
    const int64_t size = source.dims[i + 2];
    const int64_t extent = (weights.dims[i + 3] - 1) * problem.dilation[i] + 1;
    const int64_t last = (destination.dims[i + 2] - 1) * problem.strides[i] - low;
    if (low < 0 || low >= extent || last >= size || extent > size) return false;
  }
  return true;
}

bool IsBlasMatrix(const Gemm::Matrices& strides, int64_t rows, int64_t columns) {
  return (strides.column == 1 && strides.row >= columns) ||
         (strides.row == 1 && strides.column >= rows);
}

// Whether oneDNN has vectors on this machine that the library's own product lacks. With AVX2 alone,
// that product is as fast or faster.
bool OneDnnIsWider() {
#ifdef __x86_64__
  return !__builtin_cpu_supports("avx2") || __builtin_cpu_supports("avx512f");
#else
  return true;
#endif
}

// Patches would multiply the zeros of a dilated input, and few features would idle the lanes.
bool SuitsPatches(const View& kernel, const ConvolutionAttrs& attrs) {
  return Product(attrs.lhs_dilation) == 1 &&
         kernel.dims[0] >= 8 * attrs.feature_groups * attrs.batch_groups;
}

}  // namespace

bool OneDnnSuits(const Gemm& gemm) {
  return OneDnnIsWider() && gemm.dtype == DType::kFloat32 && !gemm.has_tables &&
         std::min({gemm.m, gemm.n, gemm.k}) >= 32 && gemm.m * gemm.n >= (1 << 22) / gemm.k &&
         IsBlasMatrix(gemm.lhs, gemm.m, gemm.k) && IsBlasMatrix(gemm.rhs, gemm.k, gemm.n);
}

void OneDnnGemm(const Block& block) {
  const FixedTeam team;
  const bool a_by_rows = block.a_column == 1;
  const bool b_by_rows = block.b_column == 1;
  const dnnl_status_t status =
      dnnl_sgemm(a_by_rows ? 'N' : 'T', b_by_rows ? 'N' : 'T', block.m, block.n, block.k, 1,
                 static_cast<const float*>(block.a), a_by_rows ? block.a_row : block.a_column,
                 static_cast<const float*>(block.b), b_by_rows ? block.b_row : block.b_column, 0,
                 static_cast<float*>(block.c), block.c_row);
  if (status != dnnl_success) {
    Fail("dot_general: oneDNN failed with status {}", static_cast<int>(status));
  }
}

bool OneDnnConvolve(const View& input, const View& kernel, const ConvolutionAttrs& attrs,
                    const View& output) {
  if (output.dtype != DType::kFloat32 || attrs.strides.empty() || attrs.strides.size() > 3 ||
      (!OneDnnIsWider() && SuitsPatches(kernel, attrs))) {
    return false;
  }
  std::optional<Problem> problem = Classify(input, kernel, attrs, output);
  if (!problem || !HasOrdinaryPadding(*problem)) return false;
  View& weights = problem->arrays[1];
  if (problem->groups == 1) {
    weights = {weights.data, weights.dtype, Part(weights.dims, 1), Part(weights.strides, 1)};
  }
  Tensors copies;
  for (View& array : problem->arrays) {
    if (!IsPermutedDense(array)) array = copies.emplace_back(Copy(array));
  }
  const FixedTeam team;
  const std::shared_ptr<const Plan> plan = CachedPlan(*problem, team);
  if (plan == nullptr) return false;
  try {
    plan->Run(*problem);
  } catch (const dnnl::error& error) {
    Fail("convolution: oneDNN failed: {}", error.what());
  }
  return true;
}

}  // namespace tenzr::kernels
