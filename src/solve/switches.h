// SPDX-License-Identifier: Apache-2.0
// The places where a traced function of time and state is not smooth.
//
// An error estimate assumes a smooth function. Where(t < 4, a, b) is none, but its program shows
// why: it has a comparison, which is constant while the smooth *level* t - 4 keeps its sign. Each
// element of such an op is a *switch*, and what it has chosen is its *mode*. An integrator reads
// the levels and modes beside f, and never takes a step within which a mode changes.
#pragma once

#include "solve/problem.h"

namespace tenzr::solve {

// The switches at one point. Each vector has an element for each.
struct Reading {
  Array level, mode;
  Array below, above;  // The mode can change where the level meets one of these.
  Array noise;         // How much of the level the tolerance leaves uncertain.
  Array is_kink;       // Whether f is known to be continuous there.
  TENZR_FIELDS(level, mode, below, above, noise, is_kink);
};

// The switches of a program, by equation.
struct Watchlist {
  // What a value changes with continuously.
  enum class Cause : uint8_t { kNothing, kTime, kState };
  struct Entry {
    int64_t count = 0;
    Cause cause = Cause::kNothing;
    bool is_kink = false;
    std::vector<Watchlist> inner;  // For each sub-program.
  };

  static Watchlist Of(const Txpr& txpr, const std::vector<Cause>& inputs,
                      bool watches_kinks = true);

  std::vector<Entry> entries;
  std::vector<Cause> results;
  int64_t count = 0;
};

// A function f(t, y), with its switches.
class Field {
 public:
  // If `f` has a second result, that is an event, whose sign is the last switch. The tolerances are
  // those of the state.
  Field(Closure f, double rtol, double atol);
  Field With(const Arrays& operands) const;
  Field Hollow() const { return With(Arrays(f_.captured.size())); }
  Field Frozen() const { return With(StopGradient(f_.captured)); }

  const Closure& closure() const { return f_; }
  const Replicas& replicas() const { return replicas_; }
  bool has_event() const { return f_.program->OutBinders().size() == 2; }
  int64_t num_switches() const { return watchlist_->count + (has_event() ? 1 : 0); }

  // It is NaN where the event is.
  Array operator()(const Array& t, const Array& y) const;
  Reading Read(const Array& t, const Array& y) const { return Locked(t, y, Array()).second; }
  // f, with each switch held in the mode that `locks` gives, unless that is NaN. The reading has
  // the mode that each would have chosen.
  std::pair<Array, Reading> Locked(const Array& t, const Array& y, const Array& locks) const;

 private:
  Closure f_;
  Replicas replicas_;
  std::shared_ptr<const Watchlist> watchlist_;
  double rtol_, atol_;
};

}  // namespace tenzr::solve
