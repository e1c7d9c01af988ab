// SPDX-License-Identifier: Apache-2.0
// Reads a linear program element by element.

#include <set>

#include "tenzr/frontend/trace.h"
#include "transforms/accumulation/graph.h"

namespace tenzr::accumulation {
namespace {

using enum OpCode;

constexpr int64_t kMaxGatheredLength = 16;

class Reader {
 public:
  Reader(const Staged& linear, Terms& terms)
      : txpr_(*linear.program),
        terms_(terms),
        known_(txpr_.Variables().size()),
        elements_(known_.size()),
        vertices_(known_.size()) {
    for (size_t i = 0; i < txpr_.InBinders().size(); ++i) {
      const VarId var = txpr_.InBinders()[i];
      if (i < linear.captured.size()) known_[var] = linear.captured[i];
      for (int64_t k = 0; IsLinear(var) && k < SizeOf(var); ++k)
        graph_.inputs.push_back(vertices_[var].emplace_back(NewVertex({})));
    }
  }

  std::optional<Graph> Run() && {
    for (const Equation& equation : txpr_.Equations()) {
      if (equation.outputs.size() != 1 || !equation.programs.empty()) return std::nullopt;
      const VarId result = equation.outputs[0];
      if (std::ranges::none_of(equation.inputs, [&](VarId var) { return IsLinear(var); })) {
        known_[result] =
            equation.op == kConstant
                ? ConstantValue(equation)
                : Bind(equation,
                       Pick(known_, Ints(equation.inputs.begin(), equation.inputs.end())))[0];
      } else if (txpr_.DtypeOf(result) != terms_.dtype() || !Read(equation, vertices_[result])) {
        return std::nullopt;
      }
    }
    for (const VarId var : txpr_.OutBinders()) {
      for (int64_t k = 0; k < SizeOf(var); ++k) {
        const Vertex source = VertexOf(var, k);
        graph_.outputs.push_back(NewVertex(std::vector(source == kZero ? 0 : 1, Edge{source})));
      }
    }
    return std::move(graph_);
  }

 private:
  bool IsLinear(VarId var) const { return IsNull(known_[var]); }
  int64_t SizeOf(VarId var) const { return txpr_.ShapeOf(var).NumElements(); }
  // What is known, and stands in a tangent's place, is zeros.
  Vertex VertexOf(VarId var, int64_t k) const { return IsLinear(var) ? vertices_[var][k] : kZero; }

  const Array& ElementOf(VarId var, int64_t k) {
    if (known_[var].shape().Rank() == 0) return known_[var];
    if (elements_[var].empty()) {
      const TracerScope scope(TracerFor(known_[var]));
      elements_[var] = Unstack(Flatten(known_[var]));
    }
    return elements_[var][k];
  }
  // What is computed from a constant stays one.
  static Tracer* TracerFor(const Array& x) { return x.IsSymbolic() ? Tracer::Current() : nullptr; }
  Slope SlopeOf(VarId var, int64_t k) { return terms_.Given(ElementOf(var, k)); }
  Slope InverseOf(VarId var, int64_t k) {
    const Array& divisor = ElementOf(var, k);
    const TracerScope scope(TracerFor(divisor));
    return terms_.Given(1 / divisor);
  }

  Vertex NewVertex(std::vector<Edge> edges) {
    graph_.edges.push_back(std::move(edges));
    return static_cast<Vertex>(graph_.edges.size() - 1);
  }

  Vertex SumOf(std::vector<Edge> edges) {
    std::erase_if(edges,
                  [](const Edge& edge) { return edge.from == kZero || edge.slope.factor == 0; });
    return edges.empty() ? kZero : NewVertex(std::move(edges));
  }

  std::optional<std::vector<Edge>> EdgesInto(const Equation& equation, int64_t k) {
    const VarIds& in = equation.inputs;
    const Vertex a = VertexOf(in[0], k), b = VertexOf(in.back(), k);
    switch (equation.op) {
      case kNeg:
        return {{{a, {-1}}}};
      case kAdd:
      case kSub:
        return {{{a}, {b, {equation.op == kAdd ? 1.0 : -1.0}}}};
      case kMul:
        if (IsLinear(in[0]) && IsLinear(in[1])) return std::nullopt;
        return {{{std::max(a, b), SlopeOf(in[IsLinear(in[0]) ? 1 : 0], k)}}};
      case kDiv:
        if (IsLinear(in[1])) return std::nullopt;
        return {{{a, InverseOf(in[1], k)}}};
      case kSelect: {
        const Array& gate = ElementOf(in[0], k);
        if (!gate.IsSymbolic()) return {{{gate.Item<bool>() ? VertexOf(in[1], k) : b}}};
        return {{{VertexOf(in[1], k), {}, gate, true}, {b, {}, gate, false}}};
      }
      default:
        return std::nullopt;
    }
  }

  // What the primitive makes of the vertices' numbers.
  Vertices Moved(const Equation& equation) const {
    const TracerScope untraced(nullptr);
    Arrays numbers;
    for (const VarId var : equation.inputs)
      numbers.push_back(Array::From(IsLinear(var) ? vertices_[var] : Vertices(SizeOf(var), kZero),
                                    txpr_.ShapeOf(var)));
    return Bind(equation, numbers)[0].ToVector<Vertex>();
  }

  // The places of the elements, in the order that they have after this transposition.
  Ints PlacesOf(VarId var, const Ints& order) const {
    const TracerScope untraced(nullptr);
    const Array places = Array::From(Range(SizeOf(var)), txpr_.ShapeOf(var));
    return plax::Transpose(places, order).ToVector<int64_t>();
  }

  // Along one axis, by unknown indices, as in pivoting. Each place that may be read is a side.
  Vertices ReadGather(const Equation& equation) {
    const VarId var = equation.inputs[0];
    const Array& indices = known_[equation.inputs[1]];
    const Array places = Array::From(Range(SizeOf(var)), txpr_.ShapeOf(var));
    const auto read = [&](const Array& at) { return Flatten(Bind(equation, {places, at})[0]); };
    const Arrays chosen = Unstack(read(indices));
    std::vector<std::set<int64_t>> sides(chosen.size());
    for (const int64_t index : Range(GatheredLength(equation))) {
      const TracerScope untraced(nullptr);
      const Ints all = read(indices.IsSymbolic() ? plax::Full(indices.type(), index) : indices)
                           .ToVector<int64_t>();
      for (size_t k = 0; k < all.size(); ++k) sides[k].insert(all[k]);
    }
    Vertices result;
    for (size_t k = 0; k < sides.size(); ++k) {
      std::vector<Edge> edges;
      for (const int64_t place : sides[k])
        edges.push_back(
            {VertexOf(var, place), {}, sides[k].size() > 1 ? chosen[k] == place : Array()});
      result.push_back(SumOf(std::move(edges)));
    }
    return result;
  }
  int64_t GatheredLength(const Equation& equation) const {
    if (!known_[equation.inputs[1]].IsSymbolic()) return 1;
    const Ints& axes = equation.As<GatherAttrs>().dims.index_map;
    return axes.size() == 1 ? txpr_.ShapeOf(equation.inputs[0]).Dim(axes[0]) : INT64_MAX;
  }

  Vertices ReadSum(const Equation& equation) {
    const VarId var = equation.inputs[0];
    const Ints& axes = equation.As<ReduceAttrs>().axes;
    const Ints places = PlacesOf(var, AxesLast(txpr_.ShapeOf(var).Rank(), axes));
    std::vector<std::vector<Edge>> sums(SizeOf(equation.outputs[0]));
    for (size_t i = 0; i < places.size(); ++i)
      sums[i * sums.size() / places.size()].push_back({VertexOf(var, places[i])});
    Vertices result;
    for (std::vector<Edge>& edges : sums) result.push_back(SumOf(std::move(edges)));
    return result;
  }

  Vertices ReadProduct(const Equation& equation) {
    const auto& [lhs_terms, rhs_terms, lhs_batch, rhs_batch, packing] = equation.As<DotAttrs>();
    const VarId lhs = equation.inputs[0], rhs = equation.inputs[1];
    const auto by_rows = [&](VarId var, const Ints& batch, const Ints& terms) {
      const Ints free = OtherAxes(txpr_.ShapeOf(var).Rank(), Join(batch, terms));
      return std::pair{PlacesOf(var, Join(Join(batch, free), terms)),
                       Product(Pick(txpr_.ShapeOf(var).Dims(), free))};
    };
    const auto [left, m] = by_rows(lhs, lhs_batch, lhs_terms);
    const auto [right, n] = by_rows(rhs, rhs_batch, rhs_terms);
    const int64_t terms = Product(Pick(txpr_.ShapeOf(lhs).Dims(), lhs_terms));
    Vertices result;
    for (int64_t at = 0; at < SizeOf(equation.outputs[0]); ++at) {
      std::vector<Edge> edges;
      for (int64_t k = 0; k < terms; ++k) {
        const int64_t i = left[at / n * terms + k],
                      j = right[(at / n / m * n + at % n) * terms + k];
        edges.push_back(IsLinear(lhs) ? Edge{VertexOf(lhs, i), SlopeOf(rhs, j)}
                                      : Edge{VertexOf(rhs, j), SlopeOf(lhs, i)});
      }
      result.push_back(SumOf(std::move(edges)));
    }
    return result;
  }

  // By substitution. A system on the right is one on the left, with everything transposed.
  Vertices ReadTriangularSolve(const Equation& equation) {
    const auto& attrs = equation.As<TriangularSolveAttrs>();
    const VarId a = equation.inputs[0], b = equation.inputs[1];
    const int64_t n = txpr_.ShapeOf(a).Dim(-1),
                  size = Product(Part(txpr_.ShapeOf(b).Dims(), txpr_.ShapeOf(b).Rank() - 2));
    const bool is_transposed = attrs.transpose == attrs.left_side;
    const bool ascends = attrs.lower != is_transposed;
    Vertices x = vertices_[b];
    for (int64_t system = 0; system * n < SizeOf(b); ++system) {
      const int64_t matrix = system * n / size, column = system % (size / n);
      const auto of_x = [&](int64_t i) -> Vertex& {
        return x[matrix * size + (attrs.left_side ? i * (size / n) + column : column * n + i)];
      };
      const auto of_a = [&](int64_t i, int64_t j) {
        return matrix * n * n + (is_transposed ? j * n + i : i * n + j);
      };
      const auto in_turn = [&](int64_t step) { return ascends ? step : n - 1 - step; };
      for (int64_t step = 0; step < n; ++step) {
        const int64_t i = in_turn(step);
        std::vector<Edge> edges = {{of_x(i)}};
        for (int64_t j = 0; j < step; ++j)
          edges.push_back(
              {of_x(in_turn(j)), terms_.Product({-1}, SlopeOf(a, of_a(i, in_turn(j))))});
        of_x(i) = SumOf(std::move(edges));
        if (!attrs.unit_diagonal) of_x(i) = SumOf({{of_x(i), InverseOf(a, of_a(i, i))}});
      }
    }
    return x;
  }

  bool Read(const Equation& equation, Vertices& result) {
    const int64_t size = SizeOf(equation.outputs[0]);
    const VarIds& in = equation.inputs;
    if (HasTrait(equation.op, kRearranging) || equation.op == kConcatenate || equation.op == kPad) {
      result = Moved(equation);
    } else if (equation.op == kReduce && equation.As<ReduceAttrs>().combiner == Combiner::kAdd) {
      result = ReadSum(equation);
    } else if (equation.op == kGather && GatheredLength(equation) <= kMaxGatheredLength) {
      result = ReadGather(equation);
    } else if (equation.op == kDotGeneral && IsLinear(in[0]) != IsLinear(in[1])) {
      result = ReadProduct(equation);
    } else if (equation.op == kTriangularSolve && !IsLinear(in[0])) {
      result = ReadTriangularSolve(equation);
    } else {
      for (int64_t k = 0; k < size; ++k) {
        auto edges = IsElementwise(equation.op) ? EdgesInto(equation, k) : std::nullopt;
        if (!edges) return false;
        result.push_back(SumOf(*std::move(edges)));
      }
    }
    return true;
  }

  const Txpr& txpr_;
  Terms& terms_;
  Graph graph_;
  // By variable.
  Arrays known_;
  std::vector<Arrays> elements_;
  std::vector<Vertices> vertices_;
};

}  // namespace

std::optional<Graph> GraphOf(const Staged& linear, Terms& terms) {
  return Reader(linear, terms).Run();
}

}  // namespace tenzr::accumulation
