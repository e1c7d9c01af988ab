// SPDX-License-Identifier: Apache-2.0
// One rank of a job that ranks_test.py starts. The first argument says what it does.

#define OMPI_SKIP_MPICXX
#include <mpi.h>

#include <csignal>
#include <future>
#include <iostream>

#include "distributed/cases.h"
#include "tenzr/distributed/communicator.h"

namespace tenzr::test {
namespace {

int sums_sent = 0;
bool sums_fail = false;

template <class F>
auto OverRanks(F f) {
  return distributed::Jit(f, {.axis_name = "i"});
}
Array Total(const Array& x) { return AllReduce(x, "i"); }

void Expect(const std::string& difference) {
  if (!difference.empty()) throw Error(difference);
}

// Holds this rank against its slice of Vmap, and leaves Vmap's results for JAX to check.
void Agree(const std::string& path) {
  const Array x = CaseInput(distributed::Size());
  const auto own = [](const Array& all) { return all[distributed::Rank()]; };
  for (const auto f : {EveryCase, EveryType}) {
    Expect(Difference(OverRanks(f)(own(x)), TreeMap(own, Vmap(f, {.axis_name = "i"})(x))));
  }
  const auto bent = [](const Array& a) { return Sum(Sin(Total(a * a))); };
  Expect(Difference(Grad(OverRanks(bent))(own(x)), own(Vmap(Grad(bent), {.axis_name = "i"})(x)),
                    1e-11));
  const Txpr imported = FromStablehlo([&] {
    const NamedAxis axis("any", distributed::Size());
    return ToStablehlo(Trace([](const Array& a) { return AllReduce(a, "any"); }, x(0, 0)));
  }());
  const auto run = OverRanks([&](const Array& row) { return Eval(imported, {row})[0]; });
  Expect(Difference(Vmap(run, {.axis_name = "row"})(own(x)), Sum(x, 0), 1e-11));
  Named results = Vmap(EveryCase, {.axis_name = "i"})(x);
  results["x"] = x;
  if (distributed::Rank() == 0) io::SaveSafetensors(path, results);
}

void CountMessages() {
  const auto step = OverRanks([](const Arrays& xs) {
    return TreeMap([](const Array& x) { return x - AllReduce(Sin(x), "i", {Reduction::kMean}); },
                   xs);
  });
  step(Arrays(50, Array::Ones({100})));
  std::cout << "sums sent: " << sums_sent << std::endl;
}

// Rank 0 saves without end, while rank 1 meets its fate.
void TrainUntil(const std::string& fate, const std::string& path) {
  const auto step =
      OverRanks([](const Array& x) { return AllReduce(x, "i", {Reduction::kMax}) + 1; });
  Array state = Array::Zeros({1 << 20});
  for (int i = 0;; ++i) {
    state = step(state);
    if (distributed::Rank() == 0) io::SaveNpy(path, state);
    if (distributed::Rank() == 0 || i < 5) continue;
    if (fate == "dies") std::raise(SIGKILL);
    if (fate == "throws") throw Error("rank 1 gives up");
    return;
  }
}

// The bytes are never touched, so they take no memory.
void GatherTooMuch() {
  constexpr int64_t kSize = int64_t{1} << 31;
  const auto bytes = std::make_unique_for_overwrite<uint8_t[]>(kSize);
  OverRanks([](const Array& x) { return AllGather(x, "i", {.tiled = true}); })(
      Array::Borrow(std::span<const uint8_t>(bytes.get(), kSize), {kSize}));
}

// The program starts and ends MPI itself.
void OwnMpi(const std::string& job) {
  MPI_Init(nullptr, nullptr);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (job == "own_question" && rank == 0) distributed::Size();
  MPI_Barrier(MPI_COMM_WORLD);
  if (job == "own_communicator") {
    MPI_Comm part = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, rank / 2, rank, &part);
    distributed::UseCommunicator(part);
    MPI_Comm_free(&part);
  }
  sums_fail = job == "own_errors";
  const auto total = OverRanks(Total);
  if (job == "own_thread") std::async(std::launch::async, [&] { total(Array(1)); }).get();
  std::cout << std::to_string(total(Array(1)).Item<int>()) + " ranks\n" << std::flush;
  MPI_Finalize();
  if (job == "own_end") total(Array(1));
}

void Main(const std::string& job, const std::string& path) {
  if (job.starts_with("own_")) return OwnMpi(job);
  const int rank = distributed::Rank();
  if (job == "agree") {
    Agree(path);
  } else if (job == "solve") {
    const auto own = [&](const Array& all) { return all[rank]; };
    Expect(Difference(OverRanks(EverySolver)(own(SolverInput())), TreeMap(own, SolverAnswers()),
                      1e-7));
  } else if (job == "count") {
    CountMessages();
  } else if (job == "other_shapes") {
    OverRanks(Total)(Array::Ones({rank + 1}));
  } else if (job == "other_constants") {
    OverRanks([&](const Array& x) { return Total(x * (rank + 2)); })(Array(1.0F));
  } else if (job == "other_branches") {
    OverRanks([](const Array& x) { return Total(Cond(AxisIndex("i") == 0, Total, Sin, x)); })(
        Array(1.0F));
  } else if (job == "other_counts") {
    const auto f = OverRanks([](const Array& count) {
      return For(0, count, [](const Array&, const Array& x) { return Total(x); }, count);
    });
    for (const int count : {1 + rank, 2 - rank}) f(Array(count));
  } else if (job == "no_name") {
    distributed::Jit(Sin);
  } else if (job == "same_name") {
    Vmap(OverRanks(Total), {.axis_name = "i"})(Array::Ones({2}));
  } else if (job == "too_large") {
    GatherTooMuch();
  } else {
    TrainUntil(job, path);
  }
}

}  // namespace
}  // namespace tenzr::test

// MPI's profiling interface lets a program see the calls of its libraries.
extern "C" int MPI_Allreduce(const void* in, void* out, int count, MPI_Datatype type, MPI_Op op,
                             MPI_Comm communicator) {
  tenzr::test::sums_sent += op == MPI_SUM ? 1 : 0;
  if (tenzr::test::sums_fail && op == MPI_SUM)
    return MPI_ERR_INTERN;  // As under MPI_ERRORS_RETURN.
  return PMPI_Allreduce(in, out, count, type, op, communicator);
}

int main(int argc, char** argv) {
  try {
    tenzr::test::Main(argv[1], argv[argc - 1]);
  } catch (const tenzr::Error& error) {
    std::cerr << error.what() << std::endl;
    return 1;
  }
}
