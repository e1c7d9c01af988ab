// SPDX-License-Identifier: Apache-2.0
// The transport over MPI, and the start and end of a job.

#include <mpi.h>
#include <unistd.h>

#include <climits>
#include <cstdlib>
#include <map>

#include "tenzr/distributed/distributed.h"

namespace tenzr {
namespace {

// What a process offers in place of a fingerprint when it is ending.
constexpr uint64_t kEnding = 0;

int CheckedCount(int64_t count, const ArrayType& part) {
  if (count > INT_MAX) {
    throw Error("distributed: " + part.ToString() + " is too large for one message; cut it up");
  }
  return static_cast<int>(count);
}
int Elements(const ArrayType& part) { return CheckedCount(part.shape.NumElements(), part); }
int Bytes(const ArrayType& part) { return CheckedCount(part.NumBytes(), part); }

// Unsigned sums wrap as signed ones must.
MPI_Datatype SumType(DType dtype) {
  if (IsFloating(dtype)) return SizeOf(dtype) == 4 ? MPI_FLOAT : MPI_DOUBLE;
  return SizeOf(dtype) == 4 ? MPI_UINT32_T : MPI_UINT64_T;
}

// Any failure of MPI itself ends the whole job, which is its default.
class Mpi final : public detail::Transport {
 public:
  static Mpi& Get() {
    static Mpi* const kMpi = new Mpi;  // Compiled programs with static lifetime refer to it.
    return *kMpi;
  }

  int Rank() const override { return rank_; }
  int Size() const override { return size_; }

  void Agree(uint64_t fingerprint) override {
    const auto [least, most] = Extremes(std::max(fingerprint, kEnding + 1));
    if (least == most) return;
    throw Error("distributed: rank " + std::to_string(rank_) + " reached a collective, but " +
                (least == kEnding
                     ? "another rank has ended"
                     : "the ranks are running different programs, or different branches of one; "
                       "they must call the same function with the same shapes and static values, "
                       "and tell themselves apart with AxisIndex, not Rank()"));
  }

  void Sum(const Groups& groups, const ArrayType& part, const void* in, void* out) override {
    MPI_Allreduce(in, out, Elements(part), SumType(part.dtype), MPI_SUM, Of(groups));
  }
  void SumAndScatter(const Groups& groups, const ArrayType& part, const void* in,
                     void* out) override {
    MPI_Reduce_scatter_block(in, out, Elements(part), SumType(part.dtype), MPI_SUM, Of(groups));
  }
  void Gather(const Groups& groups, const ArrayType& part, const void* in, void* out) override {
    MPI_Allgather(in, Bytes(part), MPI_BYTE, out, Bytes(part), MPI_BYTE, Of(groups));
  }
  void Exchange(const Groups& groups, const ArrayType& part, const void* in, void* out) override {
    MPI_Alltoall(in, Bytes(part), MPI_BYTE, out, Bytes(part), MPI_BYTE, Of(groups));
  }
  void Pass(std::optional<int> source, std::optional<int> target, const ArrayType& part,
            const void* in, void* out) override {
    MPI_Sendrecv(in, Bytes(part), MPI_BYTE, target.value_or(MPI_PROC_NULL), 0, out, Bytes(part),
                 MPI_BYTE, source.value_or(MPI_PROC_NULL), 0, world_, MPI_STATUS_IGNORE);
  }

 private:
  Mpi() {
    int was_started = 0;
    MPI_Initialized(&was_started);
    if (was_started == 0) {
      int provided = 0;
      MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
      on_exit(AtExit, this);
    }
    MPI_Comm_dup(MPI_COMM_WORLD, &world_);
    MPI_Comm_rank(world_, &rank_);
    MPI_Comm_size(world_, &size_);
    // Finalising frees this attribute first, so it also works when the program owns MPI.
    int key = 0;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, BeforeFinalize, &key, nullptr);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, this);
    detail::SetTransport(*this);
  }

  // A process that fails must not wait for the others: mpirun ends them when it has gone.
  static void AtExit(int status, void* self) {
    const Mpi& mpi = *static_cast<Mpi*>(self);
    int has_ended = 0;
    MPI_Finalized(&has_ended);
    if (has_ended == 0 && (status == 0 || mpi.size_ == 1) && getpid() == mpi.pid_) MPI_Finalize();
  }

  // Answers those who still want to exchange, until all are ending.
  static int BeforeFinalize(MPI_Comm, int, void* self, void*) {
    while (static_cast<Mpi*>(self)->Extremes(kEnding).second != kEnding) {
    }
    return MPI_SUCCESS;
  }

  std::pair<uint64_t, uint64_t> Extremes(uint64_t value) const {
    // Signed, because some versions of Open MPI compare unsigned numbers as if they were.
    const auto own = static_cast<int64_t>(value > INT64_MAX ? ~value | 1 : value);
    int64_t both[] = {-own, own};
    MPI_Allreduce(MPI_IN_PLACE, both, 2, MPI_INT64_T, MPI_MAX, world_);
    return {-both[0], both[1]};
  }

  // Every process first meets these groups in the same collective, so all split together.
  MPI_Comm Of(const Groups& groups) {
    const auto [entry, is_new] = communicators_.try_emplace(groups);
    for (int group = 0; is_new && group < std::ssize(groups); ++group) {
      const auto position = std::ranges::find(groups[group], rank_);
      if (position == groups[group].end()) continue;
      MPI_Comm_split(world_, group, static_cast<int>(position - groups[group].begin()),
                     &entry->second);
    }
    return entry->second;
  }

  const pid_t pid_ = getpid();
  MPI_Comm world_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
  std::map<Groups, MPI_Comm> communicators_;
};

}  // namespace

int distributed::Rank() { return Mpi::Get().Rank(); }

int distributed::Size() { return Mpi::Get().Size(); }

int detail::CheckedProcessCount(const std::string& axis_name) {
  if (axis_name.empty()) throw Error("distributed::Jit: give an axis_name for the processes");
  if (detail::FindAxis(axis_name) != nullptr) {
    throw Error("distributed::Jit: an enclosing axis is already named \"" + axis_name + "\"");
  }
  return distributed::Size();
}

}  // namespace tenzr
