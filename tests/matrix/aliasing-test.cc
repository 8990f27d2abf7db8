// A call whose destination overlaps an input gives what it gives with a copy of that input.

#include "support/testing.h"

namespace doppio::test {
namespace {

using Aliasing = OnBoth;

constexpr int32 kSide = 72;

/// Square blocks of one matrix. The destination is `s`, and the inputs are `a` and what lies in it.
template <class Real>
struct Blocks {
  CuSubMatrix<Real> s;
  const CuSubMatrix<Real> a;
  CuSubMatrix<Real> narrow = s.ColRange(0, 20);

  CuSubVector<Real> Out() { return s.Row(1); }
  CuSubVector<Real> In() const { return a.Row(1); }
};

/// The inputs that overlap nothing.
template <class Real>
struct Others {
  Others() {
    std::vector<int32> reversal(kSide);
    for (int32 i = 0; i < kSide; ++i) reversal[i] = kSide - 1 - i;
    ix = reversal;
    sparse = CuSparseMatrix<Real>(ix, kSide, kNoTrans);
    symmetric.SetRandn();
  }

  CuArray<int32> ix;
  CuArray<int32> offsets{std::vector<int32>{-2, 1}};
  CuArray<Int32Pair> ranges{std::vector<Int32Pair>(kSide, {0, 9})};
  CuMatrix<Real> dense{Random(kSide, kSide)};
  CuSpMatrix<Real> symmetric{kSide};
  CuSparseMatrix<Real> sparse;
};

template <class Real>
using AliasedCall = std::pair<const char*, void (*)(Blocks<Real>&, const Others<Real>&)>;

#define DOPPIO_CALL(...)          \
  AliasedCall<Real>(#__VA_ARGS__, \
                    [](Blocks<Real>& b, [[maybe_unused]] const Others<Real>& o) { __VA_ARGS__; })

template <class Real>
std::vector<AliasedCall<Real>> AliasedCalls() {
  return {
      DOPPIO_CALL(b.s.CopyFromMat(b.a)),
      DOPPIO_CALL(b.s.CopyFromMat(b.a, kTrans)),
      DOPPIO_CALL(b.s.AddMat(2, b.a)),
      DOPPIO_CALL(b.s.AddMat(2, b.a, kTrans)),
      DOPPIO_CALL(b.s.Sigmoid(b.a)),
      DOPPIO_CALL(b.s.AddMatMatElements(2, b.a, o.dense, 3)),
      DOPPIO_CALL(b.s.AddVecToRows(-1, b.In())),
      DOPPIO_CALL(b.s.AddVecToCols(-1, b.In())),
      DOPPIO_CALL(b.s.MulRowsVec(b.In())),
      DOPPIO_CALL(b.s.MulColsVec(b.In())),
      DOPPIO_CALL(b.s.CopyRowsFromVec(b.In())),
      DOPPIO_CALL(b.s.CopyColFromVec(b.In(), 5)),
      DOPPIO_CALL(b.s.AddVecVec(2, b.In(), b.a.Row(2))),
      DOPPIO_CALL(b.s.AddDiagVecMat(2, b.In(), b.a, kTrans)),
      DOPPIO_CALL(b.s.CopyRows(b.a, o.ix)),
      DOPPIO_CALL(b.s.AddRows(2, b.a, o.ix)),
      DOPPIO_CALL(b.s.MulRows(b.a, o.ix)),
      DOPPIO_CALL(b.s.CopyCols(b.a, o.ix)),
      DOPPIO_CALL(b.a.AddToRows(2, o.ix, &b.s)),
      DOPPIO_CALL(b.s.SumColumnRanges(b.a, o.ranges)),
      DOPPIO_CALL(b.s.AddRowRanges(b.a, o.ranges)),
      DOPPIO_CALL(b.s.CopyRangeFromMatClamped(b.a, -3, kSide - 3, 0, kSide - 1)),
      DOPPIO_CALL(b.s.AddMatBlocks(2, b.a.Range(0, 6, 0, 8))),
      DOPPIO_CALL(b.s.Range(0, 6, 0, 8).AddMatBlocks(2, b.a)),
      DOPPIO_CALL(b.s.SoftMaxPerRow(b.a)),
      DOPPIO_CALL(b.s.DiffSoftmaxPerRow(o.dense, b.a)),
      DOPPIO_CALL(b.s.ColRange(0, kSide / 4).GroupPnorm(b.a, 3)),
      DOPPIO_CALL(b.s.ColRange(0, kSide / 4).GroupMax(b.a)),
      DOPPIO_CALL(b.s.MulRowsGroupMat(b.a.ColRange(0, kSide / 4))),
      DOPPIO_CALL(
          b.s.AddMatMat(2, b.a.ColRange(0, 50), kNoTrans, b.a.RowRange(0, 50), kNoTrans, 3)),
      DOPPIO_CALL(b.s.SymAddMat2(2, b.a.RowRange(0, 50), kTrans, 3)),
      DOPPIO_CALL(b.s.AddSmatMat(2, o.sparse, kNoTrans, b.a, 3)),
      DOPPIO_CALL(b.s.AddMatSmat(2, b.a, o.sparse, kNoTrans, 3)),
      DOPPIO_CALL(cu::NormalizePerRow(b.a.ColRange(0, kSide - 1), 1, true, &b.s)),
      DOPPIO_CALL(cu::Splice(b.a.ColRange(0, kSide / 2), o.offsets, &b.s)),
      DOPPIO_CALL(cu::Randomize(b.a, o.ix, &b.s)),
      DOPPIO_CALL(
          cu::ComputeLstmNonlinearity(b.a.ColRange(0, 50), b.a.Range(0, 3, 0, 10), &b.narrow)),
      DOPPIO_CALL(b.Out().CopyFromVec(b.In())),
      DOPPIO_CALL(b.Out().AddVec(2, b.In())),
      DOPPIO_CALL(b.Out().AddMatVec(1, o.dense, kNoTrans, b.In(), 0)),
      DOPPIO_CALL(b.Out().AddMatVec(1, b.a, kTrans, b.In(), 2)),
      DOPPIO_CALL(b.Out().AddSpVec(1, o.symmetric, b.In(), 2)),
      DOPPIO_CALL(b.Out().AddRowSumMat(2, b.a)),
      DOPPIO_CALL(b.Out().AddColSumMat(2, b.a)),
      DOPPIO_CALL(b.Out().AddDiagMat2(2, b.a)),
      DOPPIO_CALL(b.Out().AddDiagMatMat(2, b.a, kNoTrans, o.dense, kNoTrans)),
      DOPPIO_CALL(b.Out().CopyColFromMat(b.a, 5)),
      DOPPIO_CALL(b.Out().CopyDiagFromMat(b.a)),
      DOPPIO_CALL(b.Out().CopyElements(b.a, kNoTrans, o.ix)),
  };
}

TEST_EACH_PRECISION(Aliasing, InputsCountAsTheyWereBeforeTheCall) {
  const CuMatrix<Real> before(Random(kSide + 4, 2 * kSide + 4));
  const Others<Real> others;
  // Where the input starts, if the destination does at (2, 2). The last only interleaves with it.
  const std::pair<int32, int32> corners[] = {{2, 2}, {1, 2}, {3, 2},        {2, 1},
                                             {2, 3}, {0, 6}, {2, kSide + 2}};
  for (const auto& [name, call] : AliasedCalls<Real>()) {
    for (const auto& [row, col] : corners) {
      SCOPED_TRACE(testing::Message() << name << " from " << row << ", " << col);
      CuMatrix<Real> expected(before), found(before), replayed(before);
      const auto run = [&, row = row, col = col, &call = call](CuMatrix<Real>& to, auto& from) {
        Blocks<Real> blocks{to.Range(2, kSide, 2, kSide), from.Range(row, kSide, col, kSide)};
        call(blocks, others);
      };
      run(expected, before);
      run(found, found);
      EXPECT_CLOSE(found, expected);
      CuGraph([&] { run(replayed, replayed); }).Replay();
      EXPECT_CLOSE(replayed, expected);
    }
  }
}

TEST_P(Aliasing, ABatchReadsItsFactorsFirst) {
  auto whole = Parse<CuMatrix<float>>("[ 2 3 5 7 ]");
  std::array x = {whole.ColRange(0, 1), whole.ColRange(1, 1), whole.ColRange(2, 1),
                  whole.ColRange(3, 1)};
  AddMatMatBatched<float>(1, {&x[1], &x[2], &x[2]}, {&x[0], &x[1], &x[1]}, kNoTrans,
                          {&x[3], &x[3], &x[0]}, kNoTrans, 1);
  EXPECT_THAT(Elements(whole), testing::ElementsAre(2, 3 + 14, 5 + 21 + 6, 7));
}

TEST_P(Aliasing, ArraysAreMoved) {
  CuArray<int32> numbers(5000);
  numbers.Sequence(0);
  CuSubArray<int32>(numbers, 1, 4999).CopyFromArray(CuSubArray<int32>(numbers, 0, 4999));
  std::vector<int32> found;
  numbers.CopyToVec(&found);
  for (int32 i = 1; i < 5000; ++i) ASSERT_EQ(found[i], i - 1);
}

TEST_P(Aliasing, WhatHasNoRightResultIsRefused) {
  CuMatrix<float> a(PositiveDefinite(4));
  const auto before = Elements(a);
  EXPECT_ERROR(a.AddMatMat(1, a, kNoTrans, a, kNoTrans, 0), "the result is one of the factors");
  EXPECT_ERROR(a.Cholesky(&a), "two of its outputs overlap");
  EXPECT_ERROR(cu::RegularizeL1(&a, &a, 1, 1), "two of its outputs overlap");
  EXPECT_ERROR(CuSubMatrix<float>(a.Data(), 3, 3, 1).Scale(2), "a view whose rows overlap");
  EXPECT_EQ(Elements(a), before);
}

DOPPIO_RUN_ON_BOTH(Aliasing);

TEST(AliasingOnTheHost, RowsMayPointIntoTheMatrix) {
  auto a = Parse<CuMatrix<float>>("[ 1 2; 3 4 ]");
  a.CopyRows(CuArray<const float*>(std::vector<const float*>{a.RowData(1), a.RowData(0)}));
  EXPECT_THAT(Elements(a), testing::ElementsAre(3, 4, 1, 2));
  a.AddToRows(1, CuArray<float*>(std::vector{a.RowData(1), a.RowData(0)}));
  EXPECT_THAT(Elements(a), testing::ElementsAre(4, 6, 4, 6));
}

}  // namespace
}  // namespace doppio::test
