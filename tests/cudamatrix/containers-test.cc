// Packed, sparse, block and compressed matrices as containers; batches; random fills.

#include <deque>
#include <memory>

#include "support/testing.h"

namespace doppio::test {
namespace {

using testing::ElementsAre;
using Containers = OnBoth;

TEST_EACH_PRECISION(Containers, PackedOnesMoveBetweenSpaces) {
  auto host = Parse<SpMatrix<Real>>("[ 1 2 3 ]");
  CuSpMatrix<Real> sp(host);
  sp(0, 1) += 3;
  EXPECT_EQ(std::as_const(sp)(1, 0), 5);
  sp.CopyToSp(&host);
  EXPECT_EQ(host(0, 1), 5);
  EXPECT_TRUE(ApproxEqual(sp, CuSpMatrix<Real>(host)));
  EXPECT_ERROR(AssertEqual(sp, CuSpMatrix<Real>(2)), "differ");
  CuPackedMatrix<Real> packed(sp);
  EXPECT_EQ(packed(0, 1) + std::as_const(packed)(1, 1), 8);
  EXPECT_EQ(packed.Max() - packed.Min(), 4);
  PackedMatrix<Real> other(3);
  packed.Swap(&other);
  EXPECT_EQ(packed.NumCols(), 3);
  EXPECT_EQ(other.Data()[1], 5);
  EXPECT_ERROR(packed.CopyToPacked(&other), "is 3x3 but must be 2x2");
  packed.SetRandn();
  EXPECT_NE(packed(2, 1), 0);
  packed.Destroy();
  EXPECT_EQ(packed.SizeInBytes(), 0);
  other.Resize(3, kCopyData);
  EXPECT_THAT(Elements(SubVector<Real>(other)), ElementsAre(1, 5, 3, 0, 0, 0));
  TpMatrix<Real> tp(2);
  tp.CopyFromMat(Parse<CuTpMatrix<Real>>("[ 1 2 3 ]"));
  EXPECT_THAT(Elements(Matrix<double>(tp, kTrans)), ElementsAre(1, 2, 0, 3));
  EXPECT_ERROR(sp.CopyFromMat(Parse<CuMatrix<Real>>("[ 1 2; 3 4 ]"), kTakeMeanAndCheck),
               "antisymmetric");
}

TEST_EACH_PRECISION(Containers, PackedOnesCopyAndSwap) {
  CuTpMatrix<Real> tp;
  tp.Resize(2);
  tp.CopyFromMat(Parse<CuMatrix<Real>>("[ 1 2; 9 3 ]"), kTrans);
  EXPECT_EQ(Printed(tp), "[\n1 \n2 3 ]\n");
  CuTpMatrix<Real> twice{TpMatrix<Real>(tp)};
  twice.AddPacked(1, tp);
  tp.CopyFromTp(twice);
  CuSpMatrix<Real> sp(tp.NumRows());
  sp.CopyFromPacked(tp);
  const Real* data = std::as_const(sp).Data();
  CuSpMatrix<Real> other;
  other.Swap(&sp);
  sp = std::move(other);
  EXPECT_EQ(sp.Data(), data);
  other = CuSpMatrix<Real>(2);
  other.CopyFromVec(Parse<CuVector<Real>>("[ 2 4 6.1 ]"));
  EXPECT_FALSE(other.ApproxEqual(sp));
  EXPECT_TRUE(other.ApproxEqual(sp, 0.02));
  other.CopyFromSp(sp);
  EXPECT_TRUE(other.ApproxEqual(sp, 0));
}

TEST_EACH_PRECISION(Containers, SparseOnesKeepTheirEntries) {
  SparseMatrix<Real> host(3, {{{2, 1}}, {}, {{0, 2}, {1, 3}}});
  CuSparseMatrix<Real> a;
  a = host;
  CuSparseMatrix<Real> b(a, kTrans);
  CuVector<Real> values(b.NumElements());
  b.CopyElementsToVec(&values);
  EXPECT_THAT(Elements(values), ElementsAre(2, 3, 1));
  b.Swap(&host);
  EXPECT_EQ(Bytes(b, false), Bytes(a, false));
  EXPECT_EQ(host.Row(1).GetElement(0).first, 2);
  a.CopyFromSmat(SparseMatrix<typename OtherReal<Real>::Real>(2, {{{1, 4}}}));
  b.CopyFromSmat(a, kTrans);
  a.Swap(&b);
  b = a;
  EXPECT_THAT((std::vector{b.NumRows(), b.NumCols()}), ElementsAre(2, 1));
  b.CopyToSmat(&host);
  EXPECT_EQ(Bytes(host, false), "rows=2 dim=1 [ ] dim=1 [ 0 4 ] \n");
  CuSparseMatrix<Real> big{SparseMatrix<Real>(200, 300)};
  big.SetRandn(0.75);
  EXPECT_NEAR(big.NumElements(), 15000, 600);
  EXPECT_NEAR(big.FrobeniusNorm(), std::sqrt(15000), 5);
}

TEST_EACH_PRECISION(Containers, GeneralOnesExpand) {
  const auto full = Parse<Matrix<float>>("[ 1 0 2; 0 255 0 ]");
  for (const GeneralMatrix& general :
       {GeneralMatrix(full), GeneralMatrix(SparseMatrix<float>(full)),
        GeneralMatrix(CompressedMatrix(full, kOneByteUnsignedInteger))}) {
    CuMatrix<Real> a(3, 2);
    a.Set(NAN);
    a.CopyFromGeneralMat(general, kTrans);
    general.AddToMat(2, &a, kTrans);
    EXPECT_THAT(Elements(a), ElementsAre(3, 0, 0, 765, 6, 0));
    a.Resize(general.NumRows(), general.NumCols());
    general.CopyToMat(&a);
    EXPECT_EQ(Elements(a), Elements(full));
    EXPECT_EQ(Reread<GeneralMatrix>(general, true).Type(), general.Type());
  }
}

TEST_EACH_PRECISION(Containers, BlocksActAsTheFullMatrix) {
  const CuBlockMatrix<Real> blocks(
      {CuMatrix<Real>(Random(2, 3)), CuMatrix<Real>(Random(4, 1)), CuMatrix<Real>(Random(4, 1))});
  EXPECT_THAT((std::vector{blocks.NumRows(), blocks.NumCols(), blocks.MaxBlockRows(),
                           blocks.MaxBlockCols()}),
              ElementsAre(10, 5, 4, 3));
  Matrix<double> full(10, 5);
  full.Range(0, 2, 0, 3).CopyFromMat(blocks.Block(0));
  full.Range(2, 4, 3, 1).CopyFromMat(blocks.Block(1));
  full.Range(6, 4, 4, 1).CopyFromMat(blocks.Block(2));
  EXPECT_CLOSE(CuMatrix<Real>(Reread<CuBlockMatrix<Real>>(blocks, true)), full);
  for (const MatrixTransposeType ta : {kNoTrans, kTrans}) {
    for (const MatrixTransposeType tb : {kNoTrans, kTrans}) {
      CuMatrix<Real> expanded(blocks, tb);
      expanded.Set(NAN);
      expanded.CopyFromBlock(blocks, tb);
      EXPECT_CLOSE(expanded, Matrix<double>(full, tb));
      const Matrix<double> a(Random(6, tb == kTrans ? 5 : 10), ta);
      CuMatrix<Real> product(6, tb == kTrans ? 10 : 5);
      product.AddMatBlock(1, CuMatrix<Real>(a), ta, blocks, tb, 0);
      EXPECT_CLOSE(product, Times(a, full, ta, tb));
      const Matrix<double> left(Random(10, 7), ta);
      const Matrix<double> right(Random(7, 5), tb);
      CuBlockMatrix<Real> result = blocks;
      result.AddMatMat(1, CuMatrix<Real>(left), ta, CuMatrix<Real>(right), tb, 0);
      CuBlockMatrix<Real> expected = blocks;
      expected.CopyFromMat(CuMatrix<Real>(Times(left, right, ta, tb)));
      EXPECT_CLOSE(CuMatrix<Real>(result), CuMatrix<Real>(expected));
    }
  }
  CuBlockMatrix<Real> old;
  Parse<CuBlockMatrix<Real>>("1 [ 2 ]").Swap(&old);
  EXPECT_EQ(old.NumBlocks(), 1);
  EXPECT_EQ(Printed(old), "<CuBlockMatrix> 1  [\n  2 ]\n</CuBlockMatrix> ");
}

TEST_EACH_PRECISION(Containers, BatchesGoBeyond65535) {
  for (const int32 count : {1, 3, 66000}) {
    const Matrix<double> a = Random(2 * count, 3);
    const Matrix<double> b = Random(4, 3);
    const CuMatrix<Real> left(a);
    CuMatrix<Real> right(b);
    CuMatrix<Real> result(2 * count, 4);
    std::deque<CuSubMatrix<Real>> views;
    std::vector<CuSubMatrix<Real>*> cs(count);
    std::vector<CuSubMatrix<Real>*> as(count);
    const std::vector<CuSubMatrix<Real>*> bs(count, &views.emplace_back(right.RowRange(0, 4)));
    for (int32 i = 0; i < count; ++i) {
      cs[i] = &views.emplace_back(result.RowRange(2 * i, 2));
      as[i] = &views.emplace_back(left.RowRange(2 * i, 2));
    }
    result.Set(NAN);
    AddMatMatBatched<Real>(1.0, cs, as, kNoTrans, bs, kTrans, 0.0);
    EXPECT_CLOSE(result, Times(a, b, kNoTrans, kTrans));
  }
}

TEST_EACH_PRECISION(Containers, CompressedOnesRoundAndSaturate) {
  const auto x = Parse<CuMatrix<Real>>("[ -1e6 -1.4 0 1.6 1e6 ]");
  const auto through = [&](CuCompressedMatrixType type, double range) {
    const std::unique_ptr<CuCompressedMatrixBase> store(NewCuCompressedMatrix(type, range));
    store->CopyFromMat(x);
    CuMatrix<Real> y(store->NumRows(), store->NumCols());
    store->CopyToMat(&y);
    return Elements(y);
  };
  EXPECT_THAT(through(kCompressedMatrixInt8, 127), ElementsAre(-128, -1, 0, 2, 127));
  EXPECT_THAT(through(kCompressedMatrixUint8, 127.5), ElementsAre(0, 0, 0, 1.5, 127.5));
  EXPECT_THAT(through(kCompressedMatrixInt16, 32767), ElementsAre(-32768, -1, 0, 2, 32767));
  EXPECT_THAT(through(kCompressedMatrixUint16, 65535), ElementsAre(0, 0, 0, 2, 65535));
  EXPECT_THAT(through(kCompressedMatrixUint8, 0), ElementsAre(0, 0, 0, 1, 1));
  EXPECT_ERROR(CuCompressedMatrix<int8>(0), "must be positive");
}

TEST_EACH_PRECISION(Containers, RandomFillsHaveTheirMoments) {
  CuRand<Real> random;
  std::srand(1);
  random.SeedGpu();
  CuMatrix<Real> a(301, 333);
  CuVector<Real> v(301 * 333);
  const double n = v.Dim();
  random.RandUniform(&a);
  random.RandUniform(&v);
  EXPECT_NEAR((a.Sum() + v.Sum()) / n, 1, 0.01);
  a.Scale(0.5);
  random.BinarizeProbs(a, &a);
  EXPECT_NEAR(a.Sum() / n, 0.25, 0.01);
  random.RandGaussian(&v);
  random.RandGaussian(&a);
  random.AddGaussNoise(&a, 2);
  EXPECT_NEAR(VecVec(v, v) / n, 1, 0.03);
  EXPECT_NEAR(TraceMatMat(a, a, kTrans) / n, 5, 0.15);
}

TEST_P(Containers, HostTwinsShareStorageOnTheHostAlone) {
  CuMatrix<float> a(2, 2);
  CuVector<float> v(2);
  if (GetParam() == kGpu) {
    EXPECT_ERROR(a.Mat(), "on the GPU");
    EXPECT_ERROR(v.Vec(), "on the GPU");
    return;
  }
  a.Mat()(1, 0) = 3;
  v.Vec()(1) = 4;
  EXPECT_EQ(a(1, 0) + v(1), std::as_const(a).Mat().Sum() + std::as_const(v).Vec().Sum());
  EXPECT_EQ(a.Sum(), 3);
  EXPECT_ERROR(a.CopyRows(CuMatrix<float>(a), std::vector<int32>{0, 2}), "index number 1 is 2");
}

DOPPIO_RUN_ON_BOTH(Containers);

}  // namespace
}  // namespace doppio::test
