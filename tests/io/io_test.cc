// SPDX-License-Identifier: Apache-2.0
// Checkpoints of trees, and how files are mapped and replaced.

#include "tenzr/io/io.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <cmath>
#include <filesystem>
#include <fstream>

#include "tenzr/transforms/jit.h"

namespace tenzr {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Key;

struct Layer {
  Array w;
  std::optional<Array> b;
};
TENZR_TREE(Layer, w, b);

struct Model {
  std::vector<Layer> layers;
  int width;
};
TENZR_TREE(Model, layers, width);

Model MakeModel(float value) {
  return {{{Array::From<float>({value, 2}), Array(7)}, {Array(value), std::nullopt}}, 16};
}

auto Refuses(const std::string& message) {
  return testing::ThrowsMessage<Error>(HasSubstr(message));
}

class Io : public testing::Test {
 protected:
  Io() { fs::create_directory(folder); }
  ~Io() override { fs::remove_all(folder); }

  const fs::path folder = testing::TempDir() + "tenzr_io_" + std::to_string(getpid());
  const fs::path file = folder / "file";
};

enum class Phase : uint8_t { kWarmUp, kDecay = 200 };

struct Progress {
  Array w = Array(1.0F);
  int epoch = 0;
  uint64_t seed = 0;
  double rate = 0, best = 0;
  float sign = 0;
  std::complex<float> pole = 0;
  Phase phase = Phase::kWarmUp;
  std::string name = {}, bytes = {};
  Shape shape = {};
  std::vector<bool> flags = {false, true};
  std::optional<Int> limit = 0;
  TENZR_FIELDS(w, epoch, seed, rate, best, sign, pole, phase, name, bytes, shape, flags, limit);
};

TEST_F(Io, KeepsSettingsExactly) {
  const Progress saved = {Array(2.0F),    7,
                          UINT64_MAX - 1, 0.1 + 0.2,
                          -HUGE_VAL,      -0.0F,
                          {1, 1e-40F},    Phase::kDecay,
                          "a \"run\"\n",  std::string("\xFF\0", 2),
                          {2, 3},         {true, false},
                          INT64_MIN};
  io::Save(file, saved);
  const Progress loaded = io::Load(file, Progress());
  const auto settings = [](const Progress& p) {
    return std::tuple{p.epoch, p.seed,  p.rate,  p.best,  std::signbit(p.sign), p.pole, p.phase,
                      p.name,  p.bytes, p.shape, p.flags, int64_t{*p.limit}};
  };
  EXPECT_EQ(settings(loaded), settings(saved));
  EXPECT_THAT(io::LoadSafetensorsMetadata(file), ElementsAre(Key("tenzr.settings")));
}

TEST_F(Io, SettingsMayComeAndGoButMustFit) {
  using Counts = std::map<std::string, int64_t>;
  io::Save(file, Counts{{"epoch", 7}, {"steps", int64_t{1} << 40}});
  EXPECT_EQ((io::Load(file, std::map<std::string, int>{{"epoch", 0}, {"new", 5}})),
            (std::map<std::string, int>{{"epoch", 7}, {"new", 5}}));
  EXPECT_THAT([&] { io::Load(file, std::map<std::string, int>{{"steps", 0}}); },
              Refuses("steps: i32 in the tree, 1099511627776 in the file"));
  EXPECT_THAT([&] { io::Load(file, std::map<std::string, std::string>{{"epoch", ""}}); },
              Refuses("a string in the tree"));
  io::Save(file, std::string("saved"));
  EXPECT_THAT([&] { io::Load(file, std::string_view("mine")); }, Refuses("not a std::string"));
  io::SaveSafetensors(file, {}, {.metadata = {{"tenzr.settings", "{"}}});
  EXPECT_THAT([&] { io::Load(file, 1); }, Refuses("tenzr.settings is malformed"));
}

TEST_F(Io, LoadedArraysOutliveAChangeOfTheFileInPlace) {
  io::Save(folder / "other", MakeModel(5));
  io::Save(file, MakeModel(1));
  const io::NamedArrays named = io::LoadSafetensors(file),
                        mapped = io::LoadSafetensors(file, {.map = true});
  const Model loaded = io::Load(file, MakeModel(0)), into = io::LoadInto(file, MakeModel(0));
  std::ofstream(file, std::ios::binary)
      << std::ifstream(folder / "other", std::ios::binary).rdbuf();
  for (const Array& w : {named.at("layers.1.w"), loaded.layers[1].w, into.layers[1].w})
    EXPECT_EQ(w.Item<float>(), 1);
  EXPECT_EQ(mapped.at("layers.1.w").Item<float>(), 5);
}

TEST_F(Io, KeepsATreeUnderItsPaths) {
  io::Save(file, MakeModel(1));
  EXPECT_THAT(io::LoadSafetensors(file),
              ElementsAre(Key("layers.0.b"), Key("layers.0.w"), Key("layers.1.w")));
  Model like = MakeModel(0);
  like.width = 32;
  like.layers[1].w = Array();
  const Model loaded = io::Load(file, like);
  EXPECT_THAT(loaded.layers[0].w.ToVector<float>(), ElementsAre(1, 2));
  EXPECT_EQ(loaded.layers[1].w.Item<float>(), 1);
  EXPECT_EQ(loaded.width, 16);
  EXPECT_EQ(io::LoadInto(file, like).width, 32);

  io::Save(file, Array(3.0));
  EXPECT_EQ(io::Load(file, Array()).Item<double>(), 3);
}

TEST_F(Io, ListsThePathsThatDiffer) {
  io::Save(file, MakeModel(1));
  const Model other = {{{Array(1.0), std::nullopt}, {Array(1.0F), Array(1)}}};
  EXPECT_THAT([&] { io::Load(file, other); },
              Refuses("it does not fit the tree:\n"
                      "  layers.0.w: f64[] in the tree, f32[2] in the file\n"
                      "  layers.1.b: missing from the file\n"
                      "  layers.0.b: missing from the tree"));
}

TEST_F(Io, MapsSafetensorsAndOutlivesTheirReplacement) {
  io::SaveSafetensors(file, {{"a", Array(true)}, {"w", Array::From(std::vector(100000, 1.0))}});
  const int64_t before = HostMemoryUse().live_bytes;
  const io::NamedArrays mapped = io::LoadSafetensors(file, {.map = true});
  EXPECT_EQ(HostMemoryUse().live_bytes, before);
  io::SaveSafetensors(file, mapped);
  io::SaveSafetensors(file, {});
  EXPECT_EQ(mapped.at("w").View<double>().back(), 1);
}

TEST_F(Io, ReplacesThroughALinkAndKeepsPermissions) {
  const fs::perms only_mine = fs::perms::owner_read | fs::perms::owner_write;
  io::SaveNpy(file, Array(1));
  fs::permissions(file, only_mine);
  fs::create_symlink(file, folder / "link");
  io::SaveNpy(folder / "link", Array(2));
  EXPECT_EQ(io::LoadNpy(file).Item<int>(), 2);
  EXPECT_EQ(fs::status(file).permissions(), only_mine);
}

TEST_F(Io, SavesThroughALinkToANewFile) {
  fs::create_symlink("new.npy", folder / "link");
  io::SaveNpy(folder / "link", Array(2));
  EXPECT_EQ(io::LoadNpy(folder / "new.npy").Item<int>(), 2);
  fs::create_symlink("cycle", folder / "cycle");
  EXPECT_THAT([&] { io::SaveNpy(folder / "cycle", Array(2)); }, Refuses("cannot write it"));
}

TEST_F(Io, RefusesWhatCannotBeSaved) {
  using Nested = std::map<std::string, io::NamedArrays>;
  const Array one(1);
  EXPECT_THAT([&] { io::Save(file, Nested{{"a", {{"b.c", one}}}, {"a.b", {{"c", one}}}}); },
              Refuses("two leaves have the path 'a.b.c'"));
  EXPECT_THAT([&] { io::Save(file, Layer{}); }, Refuses("holds nothing"));
  EXPECT_THAT([&] { io::Save(file, Array(std::complex(1.0))); }, Refuses("is complex128"));
  EXPECT_THAT([&] { io::SaveSafetensors(file, {{"__metadata__", one}}); }, Refuses("for itself"));
  EXPECT_THAT([&] { io::SaveSafetensors(file, {{"\xFF", one}}); }, Refuses("must be UTF-8"));
  EXPECT_THAT([&] { io::SaveNpz(file, {{std::string(1, '\0'), one}}); },
              testing::AnyOf(Refuses("name holds a zero byte"), Refuses("install libzip")));
  EXPECT_THAT([&] { Jit([&](const Array& x) { io::SaveNpy(file, x); })(one); }, Refuses("SaveNpy"));
  EXPECT_THAT([&] { io::SaveNpy(folder / "no/file", one); }, Refuses("cannot create it: No such"));
  EXPECT_THAT([&] { io::SaveNpy(folder, one); }, Refuses("not a regular file"));
  EXPECT_TRUE(fs::is_empty(folder));
}

TEST_F(Io, WritesNoHeaderThatReadersRefuse) {
  // JSON spells each of these bytes with six.
  const io::Metadata metadata = {{"notes", std::string(17'000'000, '\1')}};
  EXPECT_THAT([&] { io::SaveSafetensors(file, {}, {metadata}); },
              Refuses("its header would be longer than 100000000 bytes"));
}

TEST_F(Io, NamesAFileThatCannotBeRead) {
  EXPECT_THAT([&] { io::LoadNpy(file); },
              Refuses("LoadNpy: " + file.string() + ": cannot open it"));
  EXPECT_THAT([&] { io::LoadSafetensors(folder); }, Refuses("not a regular file"));
}

TEST(Checkpoints, ATiedLeafGetsTheTensorThatTheMetadataNames) {
  const std::string path = testing::TempDir() + "tied" + std::to_string(getpid());
  io::SaveSafetensors(path, {{"w", Array(3)}}, {.metadata = {{"b", "w"}, {"format", "pt"}}});
  EXPECT_EQ(io::Load(path, Layer{Array(0), Array(0)}).b->Item<int>(), 3);
  EXPECT_EQ(io::Load(path, Layer{Array(0), std::nullopt}).w.Item<int>(), 3);
  fs::remove(path);
}

}  // namespace
}  // namespace tenzr
