// SPDX-License-Identifier: Apache-2.0
// Scan, While and Cond are traced once, however long they run.

#include <tenzr/tenzr.h>

#include <iostream>

namespace tz = tenzr;
using tz::Array;

Array Balance(const Array& rate, const Array& deposits) {
  const auto year = [&](const Array& balance, const Array& deposit) {
    return std::pair{balance * (1 + rate) + deposit, balance};
  };
  return tz::Scan(year, Array(0.0F), deposits).first;
}

Array Root(const Array& square) {
  const auto too_far = [&](const Array& x) { return tz::Abs(x * x - square) > 1e-5; };
  return tz::While(too_far, [&](const Array& x) { return (x + square / x) / 2; }, square);
}

Array SafeLog(const Array& x) { return tz::Cond(x > 0, tz::Log, tz::ZerosLike, x); }

int main() {
  std::cout << tz::Jit(tz::Grad(Balance))(Array(0.05F), Array::Ones({30})) << "\n";
  std::cout << tz::Vmap(Root)(Array::From<float>({1, 2, 9})) << "\n";
  std::cout << tz::Vmap(tz::Grad(SafeLog))(Array::From<float>({0, 2})) << "\n";
}
