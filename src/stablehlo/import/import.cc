// SPDX-License-Identifier: Apache-2.0
// The steps of an import, and its errors' line and column.

#include "stablehlo/import/import.h"

#include <algorithm>

#include "passes/passes.h"
#include "stablehlo/import/call_graph.h"
#include "stablehlo/import/rules.h"
#include "tenzr/stablehlo/stablehlo.h"

namespace tenzr {
namespace stablehlo {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view kBytecodeMagic = "ML\xEFR";

Types InputTypes(const Function& entry, const std::vector<Shape>* shapes) {
  const DeclaredTypes& declared = entry.body.argument_types;
  if (shapes != nullptr && shapes->size() != declared.size()) {
    Fail("it takes {} inputs {}, got {} shapes", declared.size(), declared, shapes->size());
  }
  Types types;
  for (const DeclaredType& type : declared) {
    if (shapes == nullptr && !type.IsStatic()) {
      FailAt(entry.name,
             "its inputs have dynamic shapes, {}; give their sizes with FromStablehloWithShapes or "
             "--shape, or export the function for fixed sizes",
             declared);
    }
    types.push_back(shapes == nullptr ? type.Static()
                                      : ArrayType{(*shapes)[types.size()], type.dtype});
    if (!type.Admits(types.back()))
      Fail("input {} is {}, and cannot be {}", types.size() - 1, type, types.back());
  }
  return types;
}

Imported ImportModule(const Module& module, const ShapesFor& shapes_for) {
  const Function& entry = EntryOf(module);
  CheckInlining(module, entry);
  std::unordered_map<const char*, detail::Tensor> literals;
  Frame frame{module, literals, std::vector<Frame::Value>(entry.num_values)};
  Draft draft;
  const std::optional<std::vector<Shape>> shapes =
      shapes_for ? shapes_for(entry.body.argument_types) : std::nullopt;
  for (const ArrayType& type : InputTypes(entry, shapes ? &*shapes : nullptr))
    draft.txpr.AddInput(type);
  for (const VarId result : ImportRegion(frame, draft, entry.body, draft.txpr.InBinders())) {
    draft.txpr.MarkOutput(result);
  }
  // Recognising regions and loops leaves their old operands unused.
  return {passes::EliminateDeadCode(draft.txpr), entry.num_captured};
}

}  // namespace

Imported Import(std::string_view text, std::string_view source, const ShapesFor& shapes_for) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  try {
    // jax.export's serialized form wraps the bytecode in a short header.
    if (text.substr(0, 4096).find(kBytecodeMagic) != std::string_view::npos) {
      Fail(
          "this is MLIR bytecode, and only text is supported; from JAX, save "
          "exported.mlir_module() or lowered.as_text()");
    }
    return ImportModule(Parse(text, ExpectSupported), shapes_for);
  } catch (const SourceError& error) {
    const std::string_view before(text.data(), error.where);
    const size_t line_start = before.rfind('\n') + 1;
    Fail("{}:{}:{}: {}", source, std::ranges::count(before, '\n') + 1,
         before.size() - line_start + 1, error.message);
  } catch (const Error& error) {
    Fail("{}: {}", source, error.what());
  }
}

}  // namespace stablehlo

Txpr FromStablehlo(std::string_view text) {
  return stablehlo::Import(text, "FromStablehlo").program;
}

Txpr FromStablehloWithShapes(std::string_view text, const std::vector<Shape>& shapes) {
  const auto given = [&](const stablehlo::DeclaredTypes&) { return shapes; };
  return stablehlo::Import(text, "FromStablehloWithShapes", given).program;
}

}  // namespace tenzr
