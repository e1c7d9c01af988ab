// SPDX-License-Identifier: Apache-2.0
// Loading files that others wrote.

#include <fstream>

#include "support/expect.h"
#include "tenzr/io/io.h"

namespace tenzr::test {
namespace {

class LoadInto : public testing::Test {
 protected:
  void SetUp() override { io::SaveSafetensors(path_, saved_); }
  void TearDown() override { std::remove(path_.c_str()); }

  static std::string WithoutPrefix(const std::string& name) {
    return name.starts_with("model.") ? name.substr(6) : "";
  }

  const std::string path_ = testing::TempDir() + "load_into" + std::to_string(getpid());
  const io::NamedArrays saved_ = {
      {"model.w", F64({1, 2})}, {"model.b", F32({3})}, {"head.w", F32({4})}};
  const io::NamedArrays like_ = {{"w", F32({0, 0})}, {"b", F32({0})}};
};

TEST_F(LoadInto, RenamesAndCasts) {
  EXPECT_SAME(TreeLeaves(io::LoadInto(path_, like_, {.rename = WithoutPrefix, .cast = true})),
              (Arrays{F32({3}), F32({1, 2})}));
  EXPECT_ERROR(io::LoadInto(path_, like_, {.rename = WithoutPrefix}),
               "w: f32[2] in the tree, f64[2] in the file");
  EXPECT_ERROR(io::LoadInto(path_, like_, {.rename = [](const std::string&) { return "w"; }}),
               "are both renamed to 'w'");
}

TEST_F(LoadInto, ListsEveryNameThatMissed) {
  const auto wrong = [](const std::string& name) { return "x." + name; };
  for (const char* line : {"\n  b: missing from the file",
                           "\n  x.head.w: missing from the tree (renamed from head.w)"}) {
    EXPECT_ERROR(io::LoadInto(path_, like_, {.rename = wrong}), line);
    EXPECT_ERROR(io::LoadInto(path_, like_, {.rename = wrong, .partial = true}), line);
  }
}

TEST_F(LoadInto, KeepsWhatAPartialFileLacksButNeverAWrongShape) {
  const io::NamedArrays like = {{"head.w", F32({0})}, {"new", F32({7})}};
  EXPECT_SAME(TreeLeaves(io::LoadInto(path_, like, {.partial = true})),
              (Arrays{F32({4}), F32({7})}));
  EXPECT_ERROR(io::LoadInto(path_, io::NamedArrays{{"head.w", F32({0, 0})}},
                            {.cast = true, .partial = true}),
               "head.w: f32[2] in the tree");
}

TEST_F(LoadInto, ReadsNpzToo) {
  io::SaveNpz(path_, saved_);
  EXPECT_SAME(io::LoadInto(path_, like_, {.rename = WithoutPrefix, .cast = true}).at("w"),
              F32({1, 2}));
}

TEST_F(LoadInto, DoesNotMistakeAnNpzForAPyTorchFile) {
  const io::NamedArrays arrays = {{"train/data/0", F32({1})}};
  io::SaveNpz(path_, arrays);
  EXPECT_SAME(TreeLeaves(io::LoadNpz(path_)), TreeLeaves(arrays));
}

TEST_F(LoadInto, NamesTheFormatsOfOthers) {
  std::ofstream(path_) << "GGUF and more";
  EXPECT_ERROR(io::LoadInto(path_, like_), "it is a GGUF file");
}

}  // namespace
}  // namespace tenzr::test
