// SPDX-License-Identifier: Apache-2.0
// Settings as one JSON object from paths to values, such as {"epoch":7,"name":"run"}.
//
// A shape is a list. What JSON cannot hold, which is a NaN, an infinity, a complex number or text
// that is not UTF-8, is an object with its type and its bytes:
// {"type":"f32","bytes":[0,0,128,127]}.

#include "io/settings.h"

#include <cmath>
#include <cstring>

#include "common/dispatch.h"
#include "common/format.h"
#include "frontend/tree_paths.h"
#include "io/file.h"
#include "io/json.h"

namespace tenzr::io {
namespace {

using detail::Setting;
using nlohmann::json;

constexpr char kSettingsKey[] = "tenzr.settings";
constexpr char kTextType[] = "text";

template <class F>
void ForEachSetting(detail::TreeRef tree, const F& f) {
  struct Visitor final : detail::PathVisitor {
    explicit Visitor(const F& action) : action(action) {}
    void Leaf(const Array&) override {}
    void Static(const Setting& setting) override { action(path(), setting); }
    const F& action;
  } visitor(f);
  tree.Walk(visitor);
}

json AsBytes(std::string_view type, std::string_view bytes) {
  return {{"type", type}, {"bytes", std::vector<uint8_t>(bytes.begin(), bytes.end())}};
}

std::string BytesIn(const json& value) {
  const auto bytes = value.at("bytes").get<std::vector<uint8_t>>();
  return {bytes.begin(), bytes.end()};
}

json EncodedText(std::string_view text) try {
  json value = text;
  value.dump();
  return value;
} catch (const json::type_error&) {
  return AsBytes(kTextType, text);
}

json Encoded(const Setting& setting) {
  if (setting.kind == Setting::Kind::kShape)
    return static_cast<const Shape*>(setting.object)->Dims();
  if (setting.kind != Setting::Kind::kNumber) return EncodedText(setting.bytes);
  const Scalar number = Scalar::Load(setting.dtype, setting.object);
  if (setting.dtype == DType::kBool) return number.AsInteger() != 0;
  if (IsUnsignedInteger(setting.dtype)) return static_cast<uint64_t>(number.AsInteger());
  if (IsSignedInteger(setting.dtype)) return number.AsInteger();
  if (IsFloating(setting.dtype) && std::isfinite(number.AsDouble())) return number.AsDouble();
  return AsBytes(DTypeName(setting.dtype), setting.bytes);
}

std::optional<Scalar> NumberIn(const json& value) {
  if (value.is_boolean()) return value.get<bool>();
  if (value.is_number_unsigned()) return value.get<uint64_t>();
  if (value.is_number_integer()) return value.get<int64_t>();
  if (value.is_number_float()) return value.get<double>();
  for (int i = 0; value.is_object() && i < kNumDTypes; ++i) {
    const auto dtype = static_cast<DType>(i);
    if (IsInexact(dtype) && value.at("type") == DTypeName(dtype) &&
        BytesIn(value).size() == SizeOf(dtype)) {
      return Scalar::Load(dtype, BytesIn(value).data());
    }
  }
  return std::nullopt;
}

// long double holds every integer and every double.
bool AreEqual(const Scalar& a, const Scalar& b) {
  const auto real = [](const Scalar& x) -> long double {
    if (IsUnsignedInteger(x.dtype())) return static_cast<uint64_t>(x.AsInteger());
    return IsInexact(x.dtype()) ? x.AsDouble() : static_cast<long double>(x.AsInteger());
  };
  const auto same = [](long double x, long double y) {
    return x == y || (std::isnan(x) && std::isnan(y));
  };
  return same(real(a), real(b)) && same(a.AsComplex().imag(), b.AsComplex().imag());
}

// The field may have another type than when it was saved, such as int64_t for int.
bool RestoreNumber(const json& value, const Setting& setting) {
  const std::optional<Scalar> number = NumberIn(value);
  if (!number) return false;
  const detail::Tensor converted = number->ToTensor(setting.dtype);
  if (!AreEqual(*number, Scalar::Load(setting.dtype, converted.data()))) return false;
  const bool has_own_bits = value.is_object() && number->dtype() == setting.dtype;
  const std::string bytes = has_own_bits ? BytesIn(value) : std::string(BytesOf(converted));
  if (!detail::IsBlank({setting.kind, bytes.data(), bytes, setting.dtype}))
    std::memcpy(const_cast<void*>(setting.object), bytes.data(), bytes.size());
  return true;
}

// Returns whether the setting can hold the value.
bool Restore(const json& value, const Setting& setting) {
  void* object = const_cast<void*>(setting.object);
  switch (setting.kind) {
    case Setting::Kind::kNumber:
      return RestoreNumber(value, setting);
    case Setting::Kind::kString:
      if (!value.is_string() && !(value.is_object() && value.at("type") == kTextType)) return false;
      *static_cast<std::string*>(object) =
          value.is_string() ? value.get<std::string>() : BytesIn(value);
      return true;
    case Setting::Kind::kFixedText:
      return value == Encoded(setting);
    case Setting::Kind::kShape:
      if (!value.is_array() || !std::ranges::all_of(value, &json::is_number_unsigned)) return false;
      *static_cast<Shape*>(object) = value.get<Ints>();
      return true;
  }
  return false;
}

std::string TypeOf(const Setting& setting) {
  constexpr const char* kOthers[] = {"", "a string", "text that is not a std::string", "a shape"};
  return std::string(setting.kind == Setting::Kind::kNumber
                         ? DTypeName(setting.dtype)
                         : kOthers[static_cast<int>(setting.kind)]);
}

}  // namespace

Metadata SettingsOf(detail::TreeRef tree) try {
  json all = json::object();
  ForEachSetting(tree, [&](const std::string& path, const Setting& setting) {
    if (!all.emplace(path, Encoded(setting)).second) Fail("two settings have the path '{}'", path);
  });
  return all.empty() ? Metadata() : Metadata{{kSettingsKey, all.dump()}};
} catch (const json::exception&) {
  Fail("the keys of a map must be UTF-8");
}

void RestoreSettings(const Metadata& metadata, detail::TreeRef tree) try {
  const auto text = metadata.find(kSettingsKey);
  if (text == metadata.end()) return;
  const json all = ParseJson(text->second);
  if (!all.is_object()) Fail("its {} is not a JSON object", kSettingsKey);
  std::string differences;
  ForEachSetting(tree, [&](const std::string& path, const Setting& setting) {
    const auto saved = all.find(path);
    if (saved == all.end() || Restore(*saved, setting)) return;
    differences += Format("\n  {}: {} in the tree, {} in the file", path, TypeOf(setting),
                          saved->dump(-1, ' ', true).substr(0, 64));
  });
  if (!differences.empty())
    Fail("its settings do not fit the tree; LoadInto keeps yours:{}", differences);
} catch (const json::exception& error) {
  Fail("its {} is malformed: {}", kSettingsKey, error.what());
}

}  // namespace tenzr::io
