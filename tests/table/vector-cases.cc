// The calls on vectors.

#include <fmt/core.h>

#include <algorithm>

#include "table/op-case.h"

namespace doppio::test {
namespace {

Exact Blend(const Inputs& x, int64 i, Exact term) { return x.beta * x.S(i) + x.alpha * term; }

int64 Length(const Inputs& x) { return x.rows * x.cols; }

Exact LogSoftmax(Inputs& x, int64 /*r*/, int64 c) {
  const Exact peak = x.once(0, 0, [&] { return MaxOver(Length(x), x.S); });
  return x.S(c) - peak -
         x.once(1, 0, [&] { return Log(SumOver(Length(x), TERM(Exp(x.S(i) - peak)))); });
}

}  // namespace

// clang-format off
std::vector<OpCase> VectorCases() {
  constexpr std::array kTwo = {kFlat, kFlat, kAbsent, kAbsent};
  constexpr std::array kToScalar = {kScalar, kFlat, kAbsent, kAbsent};
  std::vector<OpCase> cases = {
    {"CuVector::Set", kWrites, {kFlat}, 0, CALL(s.Set(alpha)), GIVES(x.alpha)},
    {"CuVector::CopyFromVec", kWrites, kTwo, 0, CALL(s.CopyFromVec(a)), GIVES(x.A(c)), {.alias = 1}},
    {"CopyRowsFromMat", kWrites, {kFlat, kMatrix}, 0, CALL(s.CopyRowsFromMat(A)), GIVES(x.A(c))},
    {"CopyColFromMat", kWrites, {kPerRow, kMatrix}, 0, CALL(s.CopyColFromMat(A, A.NumCols() / 2)), GIVES(x.A(c, x.cols / 2)), {.sparse = true}},
    {"CopyDiagFromMat", kWrites, {kDiagonal, kMatrix}, 0, CALL(s.CopyDiagFromMat(A)), GIVES(x.A(c, c)), {.sparse = true}},
    {"CopyElements_N", kWrites, {kPerRow, kMatrix}, 0, CALL(s.CopyElements(A, kNoTrans, ix.col_of_row)),
     GIVES(x.A(c, x.ix.col_of_row[c])), {.sparse = true}},
    {"CopyElements_T", kWrites, {kPerCol, kMatrix}, 0, CALL(s.CopyElements(A, kTrans, ix.row_of_col)),
     GIVES(x.A(x.ix.row_of_col[c], c)), {.sparse = true}},

    {"CuVector::Add", kUpdates, {kFlat}, 1, CALL(s.Add(alpha)), GIVES(x.S(c) + x.alpha)},
    {"CuVector::Scale", kUpdates, {kFlat}, 1, CALL(s.Scale(p)), GIVES(x.S(c) * x.p), {.p = -1.03125}},
    {"CuVector::InvertElements", kUpdates, {kFlat}, 1, CALL(s.InvertElements()), GIVES(1 / x.S(c))},
    {"CuVector::MulElements", kUpdates, kTwo, 1, CALL(s.MulElements(a)), GIVES(x.S(c) * x.A(c)), {.alias = 1}},
    {"CuVector::DivElements", kUpdates, kTwo, 1, CALL(s.DivElements(a)), GIVES(x.S(c) / x.A(c))},
    {"AddVec", kBlends, kTwo, 1, CALL(s.AddVec(alpha, a, beta)), GIVES(Blend(x, c, x.A(c))), {.alias = 1}},
    {"CuVector::AddVecVec", kBlends, {kFlat, kFlat, kFlat}, 2, CALL(s.AddVecVec(alpha, a, b, beta)), GIVES(Blend(x, c, x.A(c) * x.B(c)))},
    {"CuVector::Floor", kWrites, kTwo, 1, CALL(s.Floor(a, alpha)), GIVES(std::max(x.A(c), x.alpha)), {.alias = 1}},
    {"CuVector::Ceiling", kWrites, kTwo, 1, CALL(s.Ceiling(a, alpha)), GIVES(std::min(x.A(c), x.alpha)), {.alias = 1}},
    {"CuVector::Pow", kWrites, kTwo, 1, CALL(s.Pow(a, p)), GIVES(Pow(x.A(c), x.p)), {.alias = 1, .p = 3}},
    {"CuVector::ApplySoftMax", kUpdates, {kFlat}, 5, CALL(s.ApplySoftMax()), GIVES(Exp(LogSoftmax(x, r, c)))},
    {"CuVector::ApplyLogSoftMax", kUpdates, {kFlat}, 5, CALL(s.ApplyLogSoftMax()), LogSoftmax},

    {"AddMatVec_N", kBlends, {kPerRow, kMatrix, kPerCol}, 2, CALL(s.AddMatVec(alpha, A, kNoTrans, b, beta)),
     GIVES(Blend(x, c, SumOver(x.cols, TERM(x.A(c, i) * x.B(i)))))},
    {"AddMatVec_T", kBlends, {kPerCol, kMatrix, kPerRow}, 2, CALL(s.AddMatVec(alpha, A, kTrans, b, beta)),
     GIVES(Blend(x, c, SumOver(x.rows, TERM(x.A(i, c) * x.B(i)))))},
    {"AddRowSumMat", kBlends, {kPerCol, kMatrix}, 1, CALL(s.AddRowSumMat(alpha, A, beta)), GIVES(Blend(x, c, SumOver(x.rows, TERM(x.A(i, c)))))},
    {"AddColSumMat", kBlends, {kPerRow, kMatrix}, 1, CALL(s.AddColSumMat(alpha, A, beta)), GIVES(Blend(x, c, SumOver(x.cols, TERM(x.A(c, i)))))},
    {"AddDiagMat2_N", kBlends, {kPerRow, kMatrix}, 2, CALL(s.AddDiagMat2(alpha, A, kNoTrans, beta)),
     GIVES(Blend(x, c, SumOver(x.cols, TERM(x.A(c, i) * x.A(c, i)))))},
    {"AddDiagMat2_T", kBlends, {kPerCol, kMatrix}, 2, CALL(s.AddDiagMat2(alpha, A, kTrans, beta)),
     GIVES(Blend(x, c, SumOver(x.rows, TERM(x.A(i, c) * x.A(i, c)))))},
    {"AddDiagMatMat_NN", kBlends, {kPerRow, kMatrix, kFlipped}, 2, CALL(s.AddDiagMatMat(alpha, A, kNoTrans, B, kNoTrans, beta)),
     GIVES(Blend(x, c, SumOver(x.cols, TERM(x.A(c, i) * x.B(i, c)))))},
    {"AddDiagMatMat_NT", kBlends, {kPerRow, kMatrix, kMatrix}, 2, CALL(s.AddDiagMatMat(alpha, A, kNoTrans, B, kTrans, beta)),
     GIVES(Blend(x, c, SumOver(x.cols, TERM(x.A(c, i) * x.B(c, i)))))},
    {"AddDiagMatMat_TN", kBlends, {kPerCol, kMatrix, kMatrix}, 2, CALL(s.AddDiagMatMat(alpha, A, kTrans, B, kNoTrans, beta)),
     GIVES(Blend(x, c, SumOver(x.rows, TERM(x.A(i, c) * x.B(i, c)))))},
    {"AddDiagMatMat_TT", kBlends, {kPerCol, kMatrix, kFlipped}, 2, CALL(s.AddDiagMatMat(alpha, A, kTrans, B, kTrans, beta)),
     GIVES(Blend(x, c, SumOver(x.rows, TERM(x.A(i, c) * x.B(c, i)))))},

    {"CuVector::Sum", kWrites, kToScalar, 1, CALL(result = a.Sum()), GIVES(SumOver(Length(x), x.A))},
    {"CuVector::Max", kWrites, kToScalar, 1, CALL(result = a.Max()), GIVES(MaxOver(Length(x), x.A))},
    {"CuVector::Min", kWrites, kToScalar, 1, CALL(result = a.Min()), GIVES(0 - MaxOver(Length(x), TERM(0 - x.A(i))))},
    {"VecVec", kWrites, {kScalar, kFlat, kFlat}, 2, CALL(result = VecVec(a, b)), GIVES(SumOver(Length(x), TERM(x.A(i) * x.B(i))))},
  };
  for (const float power : {0.0F, 1.0F, 2.0F, 5.0F, INFINITY}) {
    cases.push_back({fmt::format("Norm_p{}", power), kWrites, kToScalar, 2, CALL(result = a.Norm(p)),
                     GIVES(PnormOver(Length(x), x.p, x.A)), {.p = power}});
  }
  return cases;
}
// clang-format on

}  // namespace doppio::test
