// The calls on matrices.

#include <fmt/core.h>

#include <algorithm>

#include "table/op-case.h"

namespace doppio::test {
namespace {

Exact Blend(const Inputs& x, int64 r, int64 c, Exact term) {
  return x.beta * x.S(r, c) + x.alpha * term;
}

Exact Picked(const Input& a, int64 r, int64 c) { return r < 0 || c < 0 ? 0 : a(r, c); }

Exact Scattered(Inputs& x, int64 r, int64 c) {
  const Exact source = x.once(0, r, [&] {
    return std::find(x.ix.targets.begin(), x.ix.targets.end(), r) - x.ix.targets.begin();
  });
  return source == x.rows ? x.S(r, c)
                          : x.S(r, c) + x.alpha * x.A(static_cast<int64>(source.value), c);
}

Exact LogSoftmax(Inputs& x, int64 r, int64 c) {
  const Exact peak = x.once(0, r, [&] { return MaxOver(x.cols, TERM(x.A(r, i))); });
  return x.A(r, c) - peak -
         x.once(1, r, [&] { return Log(SumOver(x.cols, TERM(Exp(x.A(r, i) - peak)))); });
}

Exact RowDot(Inputs& x, int64 r) {
  return x.once(2, r, [&] { return SumOver(x.cols, TERM(x.A(r, i) * x.B(r, i))); });
}

constexpr float kRms = 0.5;
constexpr long double kSquareFloor = 0x1p-66L;

Exact RowSquares(Inputs& x, int64 r) {
  return x.once(0, r, [&] { return SumOver(x.cols, TERM(x.A(r, i) * x.A(r, i))); });
}

Exact MeanSquare(Inputs& x, int64 r) { return RowSquares(x, r) / (Exact(x.cols) * kRms * kRms); }

Exact NormalizeFactor(Inputs& x, int64 r) {
  return Pow(MeanSquare(x, r) < kSquareFloor ? kSquareFloor : MeanSquare(x, r), -0.5);
}

Exact DiffNormalize(Inputs& x, int64 r, int64 c) {
  const Exact f = NormalizeFactor(x, r);
  const Exact pull = MeanSquare(x, r) < kSquareFloor
                         ? 0
                         : f * f * f * RowDot(x, r) / (Exact(x.cols) * kRms * kRms);
  return f * x.B(r, c) - pull * x.A(r, c);
}

Exact DiffLogRms(Inputs& x, int64 r, int64 c) {
  const Exact floor = Exact(x.cols) * kSquareFloor;
  return x.B(r, x.cols) * x.A(r, c) / (RowSquares(x, r) < floor ? floor : RowSquares(x, r));
}

Exact PnormSlope(const Inputs& x, int64 r, int64 c) {
  const Exact in = x.A(r, c);
  const Exact out = x.B(r, c / x.group);
  if (out == 0) return 0;
  if (x.p == 2) return in / out;
  if (std::isinf(x.p)) return Abs(in) == out ? Sign(in) : 0;
  return in == 0 ? 0 : Sign(in) * Pow(Abs(in) / out, x.p - 1);
}

// clang-format off
std::vector<OpCase> CopyCases() {
  return {
    {"Set", kWrites, {kMatrix}, 0, CALL(S.Set(alpha)), GIVES(x.alpha)},
    {"SetZero", kWrites, {kMatrix}, 0, CALL(S.SetZero()), GIVES(0)},
    {"CopyFromMat_N", kWrites, {kMatrix, kMatrix}, 0, CALL(S.CopyFromMat(A)), GIVES(x.A(r, c)), {.alias = 1}},
    {"CopyFromMat_T", kWrites, {kMatrix, kFlipped}, 0, CALL(S.CopyFromMat(A, kTrans)), GIVES(x.A(c, r))},
    {"CopyRowsFromVec_one", kWrites, {kMatrix, kPerCol}, 0, CALL(S.CopyRowsFromVec(a)), GIVES(x.A(c))},
    {"CopyRowsFromVec_all", kWrites, {kMatrix, kFlat}, 0, CALL(S.CopyRowsFromVec(a)), GIVES(x.A(r * x.cols + c))},
    {"CopyColsFromVec_one", kWrites, {kMatrix, kPerRow}, 0, CALL(S.CopyColsFromVec(a)), GIVES(x.A(r))},
    {"CopyColsFromVec_all", kWrites, {kMatrix, kFlat}, 0, CALL(S.CopyColsFromVec(a)), GIVES(x.A(c * x.rows + r))},
    {"CopyColFromVec", kUpdates, {kMatrix, kPerRow}, 0, CALL(S.CopyColFromVec(a, S.NumCols() / 2)),
     GIVES(c == x.cols / 2 ? x.A(r) : x.S(r, c)), {.sparse = true}},
    {"CopyRows", kWrites, {kMatrix, kMatrix}, 0, CALL(S.CopyRows(A, ix.rows)), GIVES(Picked(x.A, x.ix.rows[r], c))},
    {"CopyCols", kWrites, {kMatrix, kMatrix}, 0, CALL(S.CopyCols(A, ix.cols)), GIVES(Picked(x.A, r, x.ix.cols[c]))},
    {"AddRows", kUpdates, {kMatrix, kMatrix}, 2, CALL(S.AddRows(alpha, A, ix.rows)),
     GIVES(x.S(r, c) + x.alpha * Picked(x.A, x.ix.rows[r], c))},
    {"AddCols", kUpdates, {kMatrix, kMatrix}, 1, CALL(S.AddCols(A, ix.cols)), GIVES(x.S(r, c) + Picked(x.A, r, x.ix.cols[c]))},
    {"AddToRows", kUpdates, {kMatrix, kMatrix}, 2, CALL(A.AddToRows(alpha, ix.targets, &S)), Scattered},
    {"AddToElements", kUpdates, {kMatrix}, 0, CALL(S.AddToElements(alpha, ix.marks)),
     GIVES(c == x.ix.marks[r] ? x.S(r, c) + x.alpha : x.S(r, c)), {.sparse = true}},
    {"MulRows", kUpdates, {kMatrix, kMatrix}, 1, CALL(S.MulRows(A, ix.rows)),
     GIVES(x.ix.rows[r] < 0 ? x.S(r, c) : x.S(r, c) * x.A(x.ix.rows[r], c))},
    {"CopyRangeFromMatClamped", kWrites, {kMatrix, kMatrix}, 0, CALL(S.CopyRangeFromMatClamped(A, -2, S.NumRows() - 2, 0, S.NumRows() * 7 / 8)),
     GIVES(x.A(std::clamp<int64>(r - 2, 0, x.rows * 7 / 8), c))},
    {"SumColumnRanges", kWrites, {kMatrix, kMatrix}, 1.5, CALL(S.SumColumnRanges(A, ix.ranges)),
     GIVES(SumOver(x.ix.ranges[c].second - c, TERM(x.A(r, c + i))))},
  };
}

std::vector<OpCase> ElementwiseCases() {
  constexpr std::array kTwo = {kMatrix, kMatrix, kAbsent, kAbsent};
  constexpr std::array kThree = {kMatrix, kMatrix, kMatrix, kAbsent};
  return {
    {"Add", kUpdates, {kMatrix}, 1, CALL(S.Add(alpha)), GIVES(x.S(r, c) + x.alpha)},
    {"Scale", kUpdates, {kMatrix}, 1, CALL(S.Scale(p)), GIVES(x.S(r, c) * x.p), {.p = -1.03125}},
    {"InvertElements", kUpdates, {kMatrix}, 1, CALL(S.InvertElements()), GIVES(1 / x.S(r, c))},
    {"AddToDiag", kUpdates, {kMatrix}, 0, CALL(S.AddToDiag(alpha)), GIVES(r == c ? x.S(r, c) + x.alpha : x.S(r, c)), {.sparse = true}},
    {"MulElements", kUpdates, kTwo, 1, CALL(S.MulElements(A)), GIVES(x.S(r, c) * x.A(r, c)), {.alias = 1}},
    {"DivElements", kUpdates, kTwo, 1, CALL(S.DivElements(A)), GIVES(x.S(r, c) / x.A(r, c)), {.alias = 1}},
    {"Max_elements", kUpdates, kTwo, 1, CALL(S.Max(A)), GIVES(std::max(x.S(r, c), x.A(r, c)))},
    {"Min_elements", kUpdates, kTwo, 1, CALL(S.Min(A)), GIVES(std::min(x.S(r, c), x.A(r, c)))},
    {"MulRowsVec", kUpdates, {kMatrix, kPerRow}, 1, CALL(S.MulRowsVec(a)), GIVES(x.S(r, c) * x.A(r))},
    {"DivRowsVec", kUpdates, {kMatrix, kPerRow}, 1, CALL(S.DivRowsVec(a)), GIVES(x.S(r, c) / x.A(r))},
    {"MulColsVec", kUpdates, {kMatrix, kPerCol}, 1, CALL(S.MulColsVec(a)), GIVES(x.S(r, c) * x.A(c))},
    {"AddMat_N", kUpdates, kTwo, 2, CALL(S.AddMat(alpha, A)), GIVES(x.S(r, c) + x.alpha * x.A(r, c)), {.alias = 1}},
    {"AddMat_T", kUpdates, {kMatrix, kFlipped}, 2, CALL(S.AddMat(alpha, A, kTrans)), GIVES(x.S(r, c) + x.alpha * x.A(c, r))},
    {"AddVecToRows", kUpdates, {kMatrix, kPerCol}, 2, CALL(S.AddVecToRows(alpha, a)), GIVES(x.S(r, c) + x.alpha * x.A(c))},
    {"AddVecToRows_beta", kBlends, {kMatrix, kPerCol}, 1, CALL(S.AddVecToRows(alpha, a, beta)), GIVES(Blend(x, r, c, x.A(c)))},
    {"AddVecToCols", kBlends, {kMatrix, kPerRow}, 1, CALL(S.AddVecToCols(alpha, a, beta)), GIVES(Blend(x, r, c, x.A(r)))},
    {"AddMatMatElements", kBlends, kThree, 2, CALL(S.AddMatMatElements(alpha, A, B, beta)),
     GIVES(Blend(x, r, c, x.A(r, c) * x.B(r, c))), {.alias = 2}},
    {"AddDiagVecMat_N", kBlends, {kMatrix, kMatrix, kPerRow}, 2, CALL(S.AddDiagVecMat(alpha, b, A, kNoTrans, beta)),
     GIVES(Blend(x, r, c, x.B(r) * x.A(r, c))), {.alias = 1}},
    {"AddDiagVecMat_T", kBlends, {kMatrix, kFlipped, kPerRow}, 2, CALL(S.AddDiagVecMat(alpha, b, A, kTrans, beta)),
     GIVES(Blend(x, r, c, x.B(r) * x.A(c, r)))},
    {"AddMatDiagVec_N", kBlends, {kMatrix, kMatrix, kPerCol}, 2, CALL(S.AddMatDiagVec(alpha, A, kNoTrans, b, beta)),
     GIVES(Blend(x, r, c, x.B(c) * x.A(r, c))), {.alias = 1}},
    {"AddMatDiagVec_T", kBlends, {kMatrix, kFlipped, kPerCol}, 2, CALL(S.AddMatDiagVec(alpha, A, kTrans, b, beta)),
     GIVES(Blend(x, r, c, x.B(c) * x.A(c, r)))},
    {"Sigmoid", kWrites, kTwo, 3, CALL(S.Sigmoid(A)), GIVES(1 / (1 + Exp(0 - x.A(r, c)))), {.alias = 1}},
    {"Tanh", kWrites, kTwo, 1, CALL(S.Tanh(A)), GIVES(Tanh(x.A(r, c))), {.alias = 1}},
    {"Heaviside", kWrites, kTwo, 1, CALL(S.Heaviside(A)), GIVES(x.A(r, c) > 0 ? 1 : 0), {.alias = 1}},
    {"Exp", kWrites, kTwo, 1, CALL(S.Exp(A)), GIVES(Exp(x.A(r, c))), {.alias = 1}},
    {"Log", kWrites, kTwo, 1, CALL(S.Log(A)), GIVES(Log(x.A(r, c))), {.positive = 1, .alias = 1}},
    {"Pow", kWrites, kTwo, 1, CALL(S.Pow(A, p)), GIVES(Pow(x.A(r, c), x.p)), {.positive = 1, .alias = 1, .p = -1.5}},
    {"PowAbs", kWrites, kTwo, 1, CALL(S.PowAbs(A, p)), GIVES(Pow(Abs(x.A(r, c)), x.p)), {.alias = 1, .p = 1.5}},
    {"PowAbs_sign", kWrites, kTwo, 2, CALL(S.PowAbs(A, p, true)), GIVES(Pow(Abs(x.A(r, c)), x.p) * (x.A(r, c) < 0 ? -1 : 1)), {.p = -0.5}},
    {"SoftHinge", kWrites, kTwo, 3, CALL(S.SoftHinge(A)), GIVES(x.A(r, c) > 10 ? x.A(r, c) : Log(1 + Exp(x.A(r, c)))), {.alias = 1}},
    {"ExpLimited", kWrites, kTwo, 3, CALL(S.ExpLimited(A, alpha, 2)), GIVES(Exp(x.A(r, c) > x.alpha ? std::min<Exact>(x.A(r, c), 2) : x.alpha)), {.alias = 1}},
    {"ExpSpecial", kWrites, kTwo, 2, CALL(S.ExpSpecial(A)), GIVES(x.A(r, c) < 0 ? Exp(x.A(r, c)) : x.A(r, c) + 1), {.alias = 1}},
    {"SetMatMatDivMat", kWrites, {kMatrix, kMatrix, kMatrix, kMatrix}, 2, CALL(S.SetMatMatDivMat(A, B, C)),
     GIVES(x.C(r, c) == 0 ? x.A(r, c) : x.A(r, c) * (x.B(r, c) / x.C(r, c))), {.alias = 1}},
    {"ParametricRelu", kWrites, {kMatrix, kPerCol, kPerCol, kMatrix}, 2, CALL(S.ParametricRelu(C, a, b)),
     GIVES(x.C(r, c) * (x.C(r, c) > 0 ? x.A(c) : x.B(c))), {.alias = 3}},
    {"DiffParametricRelu", kUpdates, {kMatrix, kPerCol, kPerCol, kMatrix}, 2, CALL(S.DiffParametricRelu(C, S, a, b)),
     GIVES(x.S(r, c) * (x.C(r, c) > 0 ? x.A(c) : x.B(c)))},
    {"EnsureNonzero", kWrites, kTwo, 2, CALL(cu::EnsureNonzero(A, p, &S)),
     GIVES(Abs(x.A(r, c)) < x.p ? Exact(std::copysign(x.p, x.A(r, c).value + 0)) : x.A(r, c)), {.alias = 1, .p = 0.5}},
    {"Floor", kWrites, kTwo, 1, CALL(S.Floor(A, alpha)), GIVES(std::max(x.A(r, c), x.alpha)), {.alias = 1}},
    {"Ceiling", kWrites, kTwo, 1, CALL(S.Ceiling(A, alpha)), GIVES(std::min(x.A(r, c), x.alpha)), {.alias = 1}},
    {"DiffSigmoid", kWrites, kThree, 3, CALL(S.DiffSigmoid(A, B)), GIVES(x.B(r, c) * x.A(r, c) * (1 - x.A(r, c))), {.alias = 2}},
    {"DiffTanh", kWrites, kThree, 3, CALL(S.DiffTanh(A, B)), GIVES(x.B(r, c) * (1 - x.A(r, c) * x.A(r, c))), {.alias = 2}},
  };
}

std::vector<OpCase> RowCases() {
  constexpr std::array kThree = {kMatrix, kMatrix, kMatrix, kAbsent};
  return {
    {"SoftMaxPerRow", kWrites, {kMatrix, kMatrix}, 5, CALL(S.SoftMaxPerRow(A)), GIVES(Exp(LogSoftmax(x, r, c))), {.alias = 1}},
    {"LogSoftMaxPerRow", kWrites, {kMatrix, kMatrix}, 5, CALL(S.LogSoftMaxPerRow(A)), LogSoftmax, {.alias = 1}},
    {"DiffSoftmaxPerRow", kWrites, kThree, 4, CALL(S.DiffSoftmaxPerRow(A, B)), GIVES(x.A(r, c) * (x.B(r, c) - RowDot(x, r))), {.alias = 2}},
    {"DiffLogSoftmaxPerRow", kWrites, kThree, 4, CALL(S.DiffLogSoftmaxPerRow(A, B)),
     GIVES(x.B(r, c) - Exp(x.A(r, c)) * x.once(0, r, [&] { return SumOver(x.cols, TERM(x.B(r, i))); })), {.alias = 2}},
    {"NormalizePerRow", kWrites, {kMatrix, kMatrix}, 3, CALL(cu::NormalizePerRow(A, p, false, &S)),
     GIVES(NormalizeFactor(x, r) * x.A(r, c)), {.alias = 1, .p = kRms}},
    {"NormalizePerRow_log", kWrites, {kWithLog, kMatrix}, 3, CALL(cu::NormalizePerRow(A, p, true, &S)),
     GIVES(c == x.cols ? Log(kRms / NormalizeFactor(x, r)) : NormalizeFactor(x, r) * x.A(r, c)), {.p = kRms}},
    {"DiffNormalizePerRow", kUpdates, kThree, 8, CALL(cu::DiffNormalizePerRow(A, B, p, false, &S)),
     GIVES(x.S(r, c) + DiffNormalize(x, r, c)), {.p = kRms}},
    {"DiffNormalizePerRow_log", kUpdates, {kMatrix, kMatrix, kWithLog}, 10, CALL(cu::DiffNormalizePerRow(A, B, p, true, &S)),
     GIVES(x.S(r, c) + DiffNormalize(x, r, c) + DiffLogRms(x, r, c)), {.p = kRms}},
    {"FindRowMaxId", kWrites, {kIds, kMatrix}, 1, CALL(A.FindRowMaxId(&ids)), GIVES(ArgMaxOver(x.cols, TERM(x.A(c, i))))},
  };
}

std::vector<OpCase> GroupCases() {
  std::vector<OpCase> cases;
  const std::vector<std::pair<float, int32>> powers_and_groups = {
      {2, 4}, {2, 1}, {2, 2}, {2, 5}, {2, 10}, {2, 16}, {2, 31}, {2, 36}, {2, 1030}, {0, 3}, {1, 4}, {0.5, 3}, {2.5, 4}, {INFINITY, 5}};
  for (const auto& [power, group] : powers_and_groups) {
    const std::string suffix = fmt::format("_p{}_g{}", power, group);
    const Traits forward{.p = power, .group = group};
    const Traits backward{.positive = 2, .p = power, .group = group};
    cases.push_back({"GroupPnorm" + suffix, kWrites, {kNarrow, kMatrix}, 2, CALL(S.GroupPnorm(A, p)),
                     GIVES(PnormOver(x.group, x.p, TERM(x.A(r, c * x.group + i)))), forward});
    cases.push_back({"DiffGroupPnorm" + suffix, kWrites, {kMatrix, kMatrix, kNarrow, kNarrow}, 2, CALL(S.DiffGroupPnorm(A, B, C, p)),
                     GIVES(PnormSlope(x, r, c) * x.C(r, c / x.group)), backward});
    if (power == 2 && group != 4) continue;
    cases.push_back({"GroupPnormDeriv" + suffix, kWrites, {kMatrix, kMatrix, kNarrow}, 1, CALL(S.GroupPnormDeriv(A, B, p)),
                     GIVES(PnormSlope(x, r, c)), backward});
  }
  // The seventh powers of huge values overflow, unless they are rescaled.
  cases.push_back({"GroupPnorm_p7_g70", kWrites, {kNarrow, kMatrix}, 2, CALL(S.GroupPnorm(A, p)),
                   GIVES(PnormOver(x.group, x.p, TERM(x.A(r, c * x.group + i)))), {.p = 7, .group = 70}});
  for (const int32 group : {4, 3, 10}) {
    const std::string suffix = fmt::format("_g{}", group);
    cases.push_back({"MulRowsGroupMat" + suffix, kUpdates, {kMatrix, kNarrow}, 1, CALL(S.MulRowsGroupMat(A)),
                     GIVES(x.S(r, c) * x.A(r, c / x.group)), {.group = group}});
    cases.push_back({"GroupMax" + suffix, kWrites, {kNarrow, kMatrix}, 1, CALL(S.GroupMax(A)),
                     GIVES(MaxOver(x.group, TERM(x.A(r, c * x.group + i)))), {.group = group}});
    cases.push_back({"GroupMaxDeriv" + suffix, kWrites, {kMatrix, kMatrix, kNarrow}, 1, CALL(S.GroupMaxDeriv(A, B)),
                     GIVES(x.A(r, c) == x.B(r, c / x.group) ? 1 : 0), {.group = group}});
  }
  return cases;
}

std::vector<OpCase> ProductAndSumCases() {
  return {
    {"AddMatMat_NN", kBlends, {kMatrix, kLeft, kRight}, 2, CALL(S.AddMatMat(alpha, A, kNoTrans, B, kNoTrans, beta)),
     GIVES(Blend(x, r, c, SumOver(x.inner, TERM(x.A(r, i) * x.B(i, c)))))},
    {"AddMatMat_NT", kBlends, {kMatrix, kLeft, kRightFlipped}, 2, CALL(S.AddMatMat(alpha, A, kNoTrans, B, kTrans, beta)),
     GIVES(Blend(x, r, c, SumOver(x.inner, TERM(x.A(r, i) * x.B(c, i)))))},
    {"AddMatMat_TN", kBlends, {kMatrix, kLeftFlipped, kRight}, 2, CALL(S.AddMatMat(alpha, A, kTrans, B, kNoTrans, beta)),
     GIVES(Blend(x, r, c, SumOver(x.inner, TERM(x.A(i, r) * x.B(i, c)))))},
    {"AddMatMat_TT", kBlends, {kMatrix, kLeftFlipped, kRightFlipped}, 2, CALL(S.AddMatMat(alpha, A, kTrans, B, kTrans, beta)),
     GIVES(Blend(x, r, c, SumOver(x.inner, TERM(x.A(i, r) * x.B(c, i)))))},
    {"AddVecVec", kUpdates, {kMatrix, kPerRow, kPerCol}, 2, CALL(S.AddVecVec(alpha, a, b)), GIVES(x.S(r, c) + x.alpha * x.A(r) * x.B(c))},
    {"Sum", kWrites, {kScalar, kMatrix}, 1, CALL(result = A.Sum()), GIVES(SumOver(x.rows * x.cols, x.A))},
    {"Max", kWrites, {kScalar, kMatrix}, 1, CALL(result = A.Max()), GIVES(MaxOver(x.rows * x.cols, x.A)), {.needs_elements = true}},
    {"Min", kWrites, {kScalar, kMatrix}, 1, CALL(result = A.Min()), GIVES(0 - MaxOver(x.rows * x.cols, TERM(0 - x.A(i)))), {.needs_elements = true}},
    {"FrobeniusNorm", kWrites, {kScalar, kMatrix}, 2, CALL(result = A.FrobeniusNorm()), GIVES(Pow(SumOver(x.rows * x.cols, TERM(x.A(i) * x.A(i))), 0.5))},
    {"Trace", kWrites, {kScalar, kMatrix}, 0, CALL(result = A.Trace(false)), GIVES(SumOver(std::min(x.rows, x.cols), TERM(x.A(i, i)))), {.sparse = true}},
    {"TraceMatMat_N", kWrites, {kScalar, kMatrix, kFlipped}, 2, CALL(result = TraceMatMat(A, B)),
     GIVES(SumOver(x.rows * x.cols, TERM(x.A(i) * x.B(i % x.cols, i / x.cols))))},
    {"TraceMatMat_T", kWrites, {kScalar, kMatrix, kMatrix}, 2, CALL(result = TraceMatMat(A, B, kTrans)),
     GIVES(SumOver(x.rows * x.cols, TERM(x.A(i) * x.B(i))))},
  };
}
// clang-format on

}  // namespace

std::vector<OpCase> MatrixCases() {
  std::vector<OpCase> cases;
  for (const auto& family :
       {CopyCases(), ElementwiseCases(), RowCases(), GroupCases(), ProductAndSumCases()}) {
    cases.insert(cases.end(), family.begin(), family.end());
  }
  return cases;
}

}  // namespace doppio::test
