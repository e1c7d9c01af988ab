// SPDX-License-Identifier: Apache-2.0
// Timing each kernel of a program.
//
// The program is compiled again with a reading of the clock after each step, which costs about as
// much as a very small kernel does. So a loop of small steps is timed as a whole. Each region also
// counts its runs, from which follows the work that such a loop has done.

#include <chrono>
#include <map>

#include "backend/cpu/pipeline.h"
#include "backend/cpu/runtime/executable.h"
#include "backend/cpu/runtime/stopwatch.h"
#include "common/lists.h"
#include "kernels/parallel.h"
#include "passes/constants.h"
#include "txpr/op_table.h"

namespace tenzr::backend::cpu {
namespace {

// A step with fewer operations and bytes than this takes well under a microsecond.
constexpr double kMinTimedWork = 20'000;
constexpr double kProfileSeconds = 0.5, kMaxCallOverhead = 1e-6;
constexpr size_t kMinProfiledCalls = 5, kMaxProfiledCalls = 2000;

struct Work {
  double flops = 0, bytes = 0;
};

double Iterations(const Nest& nest, AxisSet axes) {
  double count = 1;
  for (int64_t axis = 0; axis < nest.rank(); ++axis) {
    if ((axes & AxisBit(axis)) != 0) count *= static_cast<double>(nest.extents[axis]);
  }
  return count;
}

double FlopsOf(OpCode op, DType dtype, bool is_mul_add) {
  if (!IsInexact(dtype)) return 0;
  return is_mul_add ? 2 : op == OpCode::kConvert || op == OpCode::kSelect ? 0 : 1;
}

Work WorkOf(const Plan& plan, const Kernel& kernel) {
  Work work;
  std::map<BufferId, double> touched;
  for (const Nest& nest : kernel.nests) {
    for (const Expr& expr : nest.exprs) {
      if (expr.kind == Expr::kWordDot) {
        const int64_t terms = TermsInWord(static_cast<Packing>(expr.value));
        work.flops += static_cast<double>(2 * terms - 1) * Iterations(nest, expr.axes);
      }
      if (expr.kind != Expr::kOp && expr.kind != Expr::kMulAdd) continue;
      work.flops +=
          FlopsOf(expr.op, expr.dtype, expr.kind == Expr::kMulAdd) * Iterations(nest, expr.axes);
    }
    ForEachAccess(nest, [&](BufferId buffer, ExprId offset, const Store* store) {
      touched[buffer] += Iterations(nest, nest.exprs[offset].axes);
      const bool combines = store != nullptr && store->mode != Store::kPlain;
      if (combines && IsInexact(plan.buffers[buffer].dtype))
        work.flops += Iterations(nest, ~AxisSet{0});
    });
  }
  for (const auto& [id, elements] : touched) {
    const Buffer& buffer = plan.buffers[id];
    work.bytes += std::min(elements, static_cast<double>(buffer.size)) *
                  static_cast<double>(SizeOf(buffer.dtype));
  }
  return work;
}

// Of one run, without the step's regions.
Work WorkOf(const Plan& plan, const Step& step) {
  if (const auto* kernel = step.If<Kernel>()) return WorkOf(plan, *kernel);
  Work work;
  if (!step.regions().empty() || step.If<Swap>() != nullptr || step.If<Barrier>() != nullptr)
    return work;
  for (const BufferId id : Join(step.reads, step.writes))
    work.bytes += static_cast<double>(plan.buffers[id].bytes());
  if (const auto* block = step.If<Block>()) {
    for (const Piece& piece : block->pieces) {
      for (const Instruction& one : piece.code) {
        if (one.kind != Instruction::kOp && one.kind != Instruction::kMulAdd) continue;
        const int64_t times = block->rows * (block->lanes > 1 ? 1 : one.lanes);
        work.flops += FlopsOf(one.op, one.dtype, one.kind == Instruction::kMulAdd) *
                      static_cast<double>(times);
      }
    }
  }
  const auto* call = step.If<LibraryCall>();
  if (const auto* routine = call != nullptr ? std::get_if<Subroutine>(&call->routine) : nullptr) {
    const Plan& callee = plan.subroutines[routine->index];
    for (const Step& inner : callee.main.steps) work.flops += WorkOf(callee, inner).flops;
    if (routine->rows > 0)
      work.flops *= static_cast<double>(routine->rows) / static_cast<double>(routine->chunk);
  }
  return work;
}

// Gives each step of a plan its row, and each region its counter.
class Rows {
 public:
  explicit Rows(Plan& plan) : plan_(plan) {
    ForEachRegion(plan.main, [&](Region& region) { region.counter = num_counters_++; });
    AddRows(plan.main);
  }

  Stopwatch NewStopwatch() const { return {rows_.size(), static_cast<size_t>(num_counters_)}; }

  // All but the times.
  std::vector<ProfileTable::Row> Describe(const Stopwatch& stopwatch) const {
    std::vector<ProfileTable::Row> rows = rows_;
    for (size_t i = 0; i < rows.size(); ++i) rows[i].runs = stopwatch.runs[i];
    for (const auto& [row, counter, work] : shares_) {
      rows[row].flops += work.flops * static_cast<double>(stopwatch.counters[counter]);
      rows[row].bytes += work.bytes * static_cast<double>(stopwatch.counters[counter]);
    }
    return rows;
  }

 private:
  struct Share {
    size_t row;
    int32_t counter;
    Work work;
  };

  bool HasSmallSteps(const Step& loop) const {
    double total = 0, count = 0;
    for (const Region& region : loop.regions()) {
      ForEachStep(region, [&](const Step& step) {
        const Work work = WorkOf(plan_, step);
        total += work.flops + work.bytes;
        ++count;
      });
    }
    return total < kMinTimedWork * count;
  }

  void AddRows(Region& region) {
    for (Step& step : region.steps) {
      if (step.If<Swap>() != nullptr || step.If<Barrier>() != nullptr) continue;
      if (!step.regions().empty() && !HasSmallSteps(step)) {
        for (Region& inner : step.regions()) AddRows(inner);
        continue;
      }
      step.timer = static_cast<int32_t>(rows_.size());
      std::vector<std::string>& ops = rows_.emplace_back().ops;
      if (!step.regions().empty()) ops.emplace_back(step.If<While>() != nullptr ? "while" : "case");
      AddToRow(step, region.counter);
      if (ops.empty()) ops.emplace_back("copy");
    }
  }

  void AddToRow(Step& step, int32_t counter) {
    const auto note = [](std::vector<std::string>& names, std::string_view name) {
      if (!name.empty() && std::ranges::count(names, name) == 0) names.emplace_back(name);
    };
    ForEachOrigins(step, [&](const Origins& origins) {
      for (const auto& [op, scope] : origins.ops) {
        if (op == OpCode::kConstant || op == OpCode::kBroadcast || op == OpCode::kReshape) continue;
        note(rows_.back().ops, InfoOf(op).name);
        note(rows_.back().scopes, scope.text());
      }
    });
    shares_.push_back({rows_.size() - 1, counter, WorkOf(plan_, step)});
    for (Region& region : step.regions()) {
      for (Step& inner : region.steps) AddToRow(inner, region.counter);
    }
  }

  const Plan& plan_;
  int32_t num_counters_ = 0;
  std::vector<ProfileTable::Row> rows_;
  std::vector<Share> shares_;
};

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

double SecondsOfRun(const Executable& executable, std::vector<Value> inputs, size_t num_results) {
  std::vector<Value> outputs(num_results);
  const auto start = std::chrono::steady_clock::now();
  executable.Run(inputs, outputs);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// What ending a row adds to its time.
double ClockSeconds() {
  Stopwatch idle(1, 0);
  idle.Start();
  for (int i = 0; i < 1000; ++i) idle.EndRow(0);
  std::vector<double> times;
  for (const ProfileTable::Event& event : idle.events) times.push_back(event.seconds);
  return Median(times);
}

}  // namespace
}  // namespace tenzr::backend::cpu

namespace tenzr::backend {

ProfileTable ProfileProgram(const Txpr& txpr, const ExecutableOptions& wanted,
                            const Executable& plain, const std::vector<Value>& inputs) {
  cpu::Options options = cpu::HostOptions(wanted.threads, wanted.math, wanted.precision);
  options.donated = wanted.donated;
  options.general = cpu::Options::General::kByCost;
  options.profiles = true;
  cpu::Plan plan = cpu::MakePlan(passes::WithInputsFixed(txpr, wanted.captured), options);
  const cpu::Rows rows(plan);
  cpu::Stopwatch stopwatch = rows.NewStopwatch();
  cpu::Image image = cpu::ImageOf(plan);
  image.stopwatch = &stopwatch;
  const std::unique_ptr<Executable> timed =
      cpu::MakeExecutable(std::move(image), txpr.OutputTypes());

  // Each runs twice in a row, so that the run that counts finds its own data in the caches.
  const kernels::ThreadLimit limit(wanted.threads);
  const auto seconds_of = [&](const Executable& executable) {
    cpu::SecondsOfRun(executable, inputs, txpr.OutBinders().size());
    return cpu::SecondsOfRun(executable, inputs, txpr.OutBinders().size());
  };
  std::vector<double> calls;
  std::vector<std::vector<double>> by_row(stopwatch.seconds.size());
  for (double spent = 0; calls.size() < cpu::kMinProfiledCalls ||
                         (spent < cpu::kProfileSeconds && calls.size() < cpu::kMaxProfiledCalls);) {
    spent += 2 * calls.emplace_back(seconds_of(plain));
    spent += 2 * seconds_of(*timed);
    for (size_t i = 0; i < by_row.size(); ++i) by_row[i].push_back(stopwatch.seconds[i]);
  }

  ProfileTable table = {cpu::Median(calls), rows.Describe(stopwatch), stopwatch.events};
  const double clock = cpu::ClockSeconds();
  for (size_t i = 0; i < by_row.size(); ++i) {
    ProfileTable::Row& row = table.rows[i];
    row.seconds = std::max(cpu::Median(by_row[i]) - clock * static_cast<double>(row.runs), 0.0);
    row.percent = 100 * row.seconds / table.call_seconds;
  }
  // In a very short call, allocating the results and binding the inputs are a large share.
  double rest = table.call_seconds;
  for (const ProfileTable::Row& row : table.rows) rest -= row.seconds;
  if (rest > 0.05 * table.call_seconds && rest < cpu::kMaxCallOverhead) {
    table.rows.push_back({.ops = {"(the call itself)"},
                          .runs = 1,
                          .seconds = rest,
                          .percent = 100 * rest / table.call_seconds});
  }
  return table;
}

}  // namespace tenzr::backend
