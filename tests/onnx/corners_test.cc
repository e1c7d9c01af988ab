// SPDX-License-Identifier: Apache-2.0
// Ops at the ends of their ranges and attributes, against closed forms, in every mode.

#include "model_of.h"

namespace tenzr::test {
namespace {

class OnnxCorners : public EveryMode {
 protected:
  // The `y` that the nodes compute from `x`. Both are float32, of any shape.
  Array Of(const std::string& nodes, const Array& x, const std::string& constants = "",
           int opset = 17) const {
    const std::string initializers = constants.empty() ? "" : "<" + constants + ">";
    return Run(ModelOf("(float[] x) => (float[] y) " + initializers + "{" + nodes + "}", opset),
               Arrays{x})[0];
  }
};
RUN_IN_EVERY_MODE(OnnxCorners);

Array Half(const Array& x) { return Astype(x, DType::kFloat16); }

TEST_P(OnnxCorners, ResizeComputesInFloat32) {
  const std::string resize =
      R"(y = Resize <coordinate_transformation_mode = "asymmetric", nearest_mode = "floor"> (x, , s))";
  const Array x = Array::Arange(10, DType::kFloat32);
  EXPECT_SAME(Of(resize, x, "float[1] s = {0.7}"), F32({0, 1, 2, 4, 5, 7, 8}));
  EXPECT_SAME(Of(resize, x, "float[1] s = {0.333333333}"), F32({0, 3, 6}));
}

TEST_P(OnnxCorners, NormalisationsOfConstantRowsAreZero) {
  const Array x = BroadcastTo(Reshape(F32({1234567.1, -3e37}), {1, 2, 1}), {1, 2, 77});
  const std::string constants = "float[2] s = {1, 1}, float[2] b = {0, 0}, float[1] one = {1}";
  for (const char* node : {"y = LayerNormalization(x, one)", "y = InstanceNormalization(x, s, b)",
                           "y = GroupNormalization <num_groups = 2> (x, s, b)"}) {
    EXPECT_SAME(Of(node, x, constants, 21), ZerosLike(x)) << node;
  }
  EXPECT_SAME(Of("z, m, y = LayerNormalization <epsilon = 0.25> (x, one)", x[0][0], constants),
              F32({2}), 1e-6);
}

TEST_P(OnnxCorners, NormalisationsThatOverflowAreNan) {
  for (const char* node :
       {"y = LayerNormalization(x, s)", "y = RMSNormalization(x, s)", "y = LRN <size = 3> (x)"}) {
    const Array x = Reshape(F32({3e20, -4e20}), {1, 2});
    EXPECT_SAME(Of(node, x, "float[1] s = {1}", 23), x * kNan) << node;
  }
}

TEST_P(OnnxCorners, NormsHoldOverTheWholeRange) {
  for (const double unit : {1e20, 1e-30, 6e37}) {
    const Array x = F32({3, 4}) * unit, image = Reshape(x, {1, 1, 2});
    EXPECT_SAME(Of("y = ReduceL2(x)", x) / unit, F32({5}), 1e-6);
    EXPECT_SAME(Of("y = LpNormalization(x)", x), F32({0.6, 0.8}), 1e-6);
    EXPECT_SAME(Of("y = LpNormalization <p = 1> (x)", x), F32({3, 4}) / 7, 1e-6);
    EXPECT_SAME(Of("y = LpPool <kernel_shape = [2]> (x)", image)[0][0] / unit, F32({5}), 1e-6);
    EXPECT_SAME(Of("y = LpPool <kernel_shape = [2], p = 3> (x)", image)[0][0] / unit,
                Cbrt(F32({91})), 1e-6);
  }
  EXPECT_SAME(Of("y = LpNormalization(x)", F32({3e38, 3e38})), Sqrt(F32({0.5, 0.5})), 1e-6);
  EXPECT_SAME(Of("y = LpNormalization(x)", F32({0, 0})), F32({0, 0}));
}

TEST_P(OnnxCorners, GridSampleReadsNothingOutsideTheImage) {
  const Array image = Reshape(F32({kNan, kInf, kInf, kNan}), {1, 1, 2, 2});
  for (const std::string mode : {"nearest", "bilinear", "bicubic"}) {
    EXPECT_SAME(Of("y = GridSample <mode = \"" + mode + "\"> (x, grid)", image,
                   "float[1,1,3,2] grid = {9, 9, 0, -5, 1e30, 0}"),
                Array::Zeros({1, 1, 1, 3}));
  }
}

TEST_P(OnnxCorners, ChainsOfFloat16AreKeptInFloat32) {
  const onnx::Model norm = ModelOf(R"((float16[4] x) => (float16[4] y, float16[4] squares)
      <float two = {2}, int64[1] flat = {4}> {
    mean = ReduceMean(x)
    centred = Sub(x, mean)
    squares = Pow(centred, two)
    moved = Reshape(squares, flat)
    same = Cast <to = 10> (moved)
    variance = ReduceMean(same)
    deviation = Sqrt(variance)
    y = Div(centred, deviation)
  })");
  EXPECT_SAME(
      Run(norm, Arrays{Half(F32({400, 0, 0, 0}))}),
      (Arrays{Half(F32({3, -1, -1, -1}) / std::sqrt(3)), Half(F32({kInf, 1e4, 1e4, 1e4}))}));
  // A cast that the model asks for rounds.
  EXPECT_SAME(Of("h = Cast <to = 10> (x) y = Cast <to = 1> (h)", F32({2049, 1e5})),
              F32({2048, kInf}));
}

TEST_P(OnnxCorners, ActivationsTakeNegativeAttributes) {
  EXPECT_SAME(Of("y = Celu <alpha = -1.0> (x)", F32({-2, 2})), F32({-6.389056, 2}), 1e-6);
  EXPECT_SAME(Of("y = Shrink <lambd = -1.0, bias = 0.5> (x)", F32({-2, 0, 0.5, 2})),
              F32({-1.5, 0.5, 1, 1.5}));
}

TEST_P(OnnxCorners, AShortAttentionMaskBroadcastsUntilOpset24) {
  const Array values = Reshape(F32({1, 2, 6}), {1, 1, 3, 1});
  const auto attend = [&](const std::string& mask, int opset) {
    return Flatten(
        Of("y = Attention(q, x, x, m)", values, "float[1,1,1,1] q = {0}, " + mask, opset));
  };
  EXPECT_SAME(attend("float[1,1] m = {0}", 23), F32({3}), 1e-6);
  EXPECT_SAME(attend("float[1,1] m = {0}", 24), F32({1}), 1e-6);
  EXPECT_SAME(attend("float[1,2] m = {0, 0}", 24), F32({1.5}), 1e-6);
  EXPECT_ERROR(attend("float[1,2] m = {0, 0}", 23), "Attention node");
}

TEST_P(OnnxCorners, AttentionIgnoresWhatLiesBeyondTheLengthOfItsCache) {
  const Array y =
      Of("y = Attention(q, x, x, , , , n)", Reshape(F32({1, 2, kNan, kInf}), {1, 1, 4, 1}),
         "float[1,1,1,1] q = {0}, int64[1] n = {2}", 24);
  EXPECT_SAME(Flatten(y), F32({1.5}), 1e-6);
}

TEST_P(OnnxCorners, ALoopsCounterHasTheDeclaredRank) {
  const auto loop = [&](const std::string& body) {
    return Of(
        "last, y = Loop(n, , x) <body = step (int64[1] i, bool go, float[] a) => "
        "(bool on, float[] b, float[] row) { on = Identity(go) b = Neg(a) " +
            body + "}>",
        F32({5, 6, 7}), "int64 n = {2}, int64[1] one = {1}");
  };
  EXPECT_SAME(loop("row = Gather(x, i)"), Reshape(F32({5, 6}), {2, 1}));
  // The counter decides a shape here, so the loop is unrolled.
  EXPECT_SAME(loop("end = Add(i, one) row = Slice(x, i, end)"), Reshape(F32({5, 6}), {2, 1}));
}

}  // namespace
}  // namespace tenzr::test
