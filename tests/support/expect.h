// SPDX-License-Identifier: Apache-2.0
// GoogleTest expectations on arrays and errors.
#pragma once

#include <gtest/gtest.h>

#include "support/arrays.h"

namespace tenzr::test {

template <class F>
testing::AssertionResult ThrowsWith(const F& f, const std::string& part) {
  try {
    f();
  } catch (const Error& error) {
    if (std::string(error.what()).find(part) != std::string::npos)
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << "the message is: " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

// The base of a suite whose tests run eagerly and on each back end.
class EveryMode : public testing::TestWithParam<std::string> {
 protected:
  template <class F, class... Args>
  auto Run(const F& f, const Args&... args) const {
    auto call = detail::Flatten("Run", f, args...);
    return call.Wrap(RunIn(GetParam(), call.Function(), call.Inputs()));
  }
};

}  // namespace tenzr::test

#define EXPECT_ERROR(statement, part) \
  EXPECT_TRUE(::tenzr::test::ThrowsWith([&] { (void)(statement); }, part))
// Takes two arrays or lists of arrays, and optionally a tolerance.
#define EXPECT_SAME(...) EXPECT_EQ(::tenzr::test::Difference(__VA_ARGS__), "")
#define RUN_IN_EVERY_MODE(Suite)                                               \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(::tenzr::test::Modes()), \
                           [](const auto& mode) { return mode.param; })
