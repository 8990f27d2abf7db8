// tests/matrix/table-test.cc also records and replays every case of the table.

#include <future>
#include <numeric>
#include <thread>

#include "doppio/base/random.h"
#include "support/testing.h"

namespace doppio::test {
namespace {

using Graphs = OnBoth;
using testing::ElementsAre;

TEST_P(Graphs, RunTheCallsOnceAndTheWorkEachTime) {
  CuVector<float> v(2);
  CuGraph graph;
  EXPECT_FALSE(graph.IsRecorded());
  EXPECT_ERROR(graph.Replay(), "Replay: the CuGraph has no recording");
  float step = 1;
  graph.Record([&] { v.Add(step++); });
  EXPECT_THAT(Elements(v), ElementsAre(0, 0));
  graph.Replay();
  CuGraph moved(std::move(graph));
  graph = std::move(moved);
  graph.Replay();
  EXPECT_THAT(Elements(v), ElementsAre(2, 2));
  EXPECT_EQ(step, 2);
  graph.Record([] {});
  graph.Replay();
  EXPECT_THAT(Elements(v), ElementsAre(2, 2));
}

/// A step of gradient descent on a softmax layer, with the gradient scaled to a norm of 1.
template <class Real>
void Step(const CuMatrix<Real>& x, const CuArray<int32>& labels, CuMatrix<Real>* weights,
          CuScalar<Real>* objective) {
  CuMatrix<Real> y(x.NumRows(), weights->NumRows());
  y.AddMatMat(1, x, kNoTrans, *weights, kTrans, 1);
  y.ApplySoftMaxPerRow();
  CuVector<Real> logs;
  y.DiffXent(labels, &logs);
  objective->SetSum(logs);
  CuMatrix<Real> gradient(weights->NumRows(), weights->NumCols(), kUndefined);
  gradient.AddMatMat(-1, y, kTrans, x, kNoTrans, 0);
  CuScalar<Real> rate(kUndefined);
  rate.SetFrobeniusNorm(gradient);
  rate.InvertElements();
  weights->AddMat(rate, gradient);
}

TEST_EACH_PRECISION(Graphs, TrainAsTheDirectCallsDo) {
  const CuMatrix<Real> x(Random(1200, 70));
  std::vector<int32> classes(1200);
  for (int32 i = 0; i < 1200; ++i) classes[i] = i % 10;
  const CuArray<int32> labels(classes);
  CuMatrix<Real> direct(10, 70);
  CuMatrix<Real> replayed(10, 70);
  CuScalar<Real> direct_objective;
  CuScalar<Real> objective;
  CuGraph graph([&] { Step(x, labels, &replayed, &objective); });
  for (int step = 0; step < 5; ++step) {
    Step(x, labels, &direct, &direct_objective);
    graph.Replay();
    EXPECT_EQ(objective.Value(), direct_objective.Value());
  }
  EXPECT_EQ(Elements(replayed), Elements(direct));
  EXPECT_GT(direct.FrobeniusNorm(), 0.1);
}

TEST_P(Graphs, KeepTheirMemoryFromEveryoneElse) {
  constexpr int32 kDim = 1000;
  CuVector<float> out;
  CuVector<float> dropped(kDim);
  dropped.Set(5);
  CuVector<float> survivor;
  std::vector<const float*> temporaries;
  CuGraph graph([&] {
    out = dropped;
    dropped.Resize(0);
    for (int i = 0; i < 2; ++i) {
      CuVector<float> temporary(kDim);
      temporary.Add(1);
      out.AddVec(1, temporary);
      temporaries.push_back(temporary.Data());
    }
    survivor.Resize(kDim);
    auto* raw = static_cast<float*>(CuDevice::Instantiate().Malloc(kDim * sizeof(float)));
    CuSubVector<float>(raw, kDim).Set(9);
    CuDevice::Instantiate().Free(raw);
  });
  EXPECT_EQ(temporaries[0], temporaries[1]);
  survivor.Resize(0);
  std::vector<CuVector<float>> others(8, CuVector<float>(kDim));
  for (CuVector<float>& other : others) other.Set(-1);
  graph.Replay();
  graph.Replay();
  for (const CuVector<float>& other : others) EXPECT_EQ(other.Max(), -1);
  graph = CuGraph();
  for (CuVector<float>& other : others) other = CuVector<float>(kDim);
  EXPECT_THAT(Elements(out), testing::Each(7));
}

TEST_P(Graphs, RefuseToReplayOnMemoryThatTheirOperandsGaveUp) {
  for (int change = 0; change < 5; ++change) {
    CuMatrix<float> a(40, 40), unrelated(40, 40);
    auto v = std::make_unique<CuVector<float>>(20);
    CuArray<int32> rows(20);
    CuSubMatrix<float> part = a.Range(20, 20, 20, 20);
    const CuMatrix<float> source(20, 20);
    CuGraph graph([&] {
      part.CopyRows(source, rows);
      part.AddVecToRows(1, *v);
      part.Add(1);
    });
    unrelated.Resize(3, 3);
    graph.Replay();
    EXPECT_EQ(a.Sum(), 400);
    if (change == 0) a.Resize(41, 41);
    if (change == 1) a = CuMatrix<float>(40, 40);
    if (change == 2) v.reset();
    if (change == 3) rows.Resize(2000);
    if (change == 4) std::thread([&] { a.Resize(0, 0); }).join();
    unrelated.Resize(40, 40);
    EXPECT_ERROR(graph.Replay(), "has been resized, assigned or destroyed");
    EXPECT_EQ(unrelated.Sum(), 0);
  }
}

TEST_P(Graphs, TakeHostValuesWhileRecording) {
  CuMatrix<float> a(2, 2);
  CuMatrix<float> b(2, 2);
  CuGraph graph([&] {
    auto host = Parse<Matrix<double>>("[ 1 2\n 3 4 ]");
    a.CopyFromMat(host, kTrans);
    host.SetZero();
    a(0, 0) = 7;
    a(1, 1) = a(0, 1);
    b.CopyRows(a, std::vector<int32>{1, 0});
  });
  graph.Replay();
  a.SetZero();
  graph.Replay();
  EXPECT_THAT(Elements(b), ElementsAre(2, 3, 7, 3));
}

TEST_P(Graphs, UseIndexesThatTheyCompute) {
  auto scores = Parse<CuMatrix<float>>("[ 0 1\n 1 0 ]");
  const auto table = Parse<CuMatrix<float>>("[ 10\n 20 ]");
  CuMatrix<float> picked(2, 1);
  CuGraph graph([&] {
    CuArray<int32> ids;
    scores.FindRowMaxId(&ids);
    picked.CopyRows(table, ids);
  });
  graph.Replay();
  EXPECT_THAT(Elements(picked), ElementsAre(20, 10));
  scores.Scale(-1);
  graph.Replay();
  EXPECT_THAT(Elements(picked), ElementsAre(10, 20));
}

TEST_P(Graphs, RecordBlocksCompressionAndTheLstm) {
  const CuBlockMatrix<float> blocks(std::vector(3, CuMatrix<float>(Random(5, 5))));
  const CuMatrix<float> peepholes(Random(3, 3));
  CuMatrix<float> x(40, 15);
  const auto run = [&](CuMatrix<float>* y) {
    CuMatrix<float> product(40, 15, kUndefined);
    product.AddMatBlock(1, x, kNoTrans, blocks, kNoTrans, 0);
    CuCompressedMatrix<int16> compressed(16);
    compressed.CopyFromMat(product);
    compressed.CopyToMat(&product);
    y->Resize(40, 6);
    cu::ComputeLstmNonlinearity(product, peepholes, y);
  };
  CuMatrix<float> direct;
  CuMatrix<float> replayed;
  CuGraph graph([&] { run(&replayed); });
  x.SetRandn();
  graph.Replay();
  run(&direct);
  EXPECT_EQ(Elements(replayed), Elements(direct));
}

TEST_P(Graphs, DrawFreshNumbersAsTheDirectCallsWould) {
  CuRand<float> rand;
  CuMatrix<float> a(3, 50);
  const auto fill = [&] {
    CuSubMatrix<float> last = a.RowRange(2, 1);
    a.SetRandUniform();
    a.Row(1).SetRandn();
    rand.BinarizeProbs(last, &last);
    rand.AddGaussNoise(&last);
  };
  CuGraph graph(fill);
  const auto draw_twice = [&](const std::function<void()>& run) {
    run();
    const std::vector<double> first = Elements(a);
    run();
    const std::vector<double> second = Elements(a);
    EXPECT_EQ(std::inner_product(first.begin(), first.end(), second.begin(), 0, std::plus(),
                                 std::equal_to()),
              0);
    return std::pair(first, second);
  };
  SeedRandom(7);
  const auto direct = draw_twice(fill);
  SeedRandom(7);
  EXPECT_EQ(draw_twice([&] { graph.Replay(); }), direct);
  rand.SeedGpu();
  draw_twice([&] { graph.Replay(); });
}

TEST_P(Graphs, RefuseEachCallThatMustWaitByName) {
  CuMatrix<float> a(PositiveDefinite(3));
  CuSubVector<float> v = a.Row(0);
  CuSpMatrix<float> sp(a, kTakeLower);
  CuTpMatrix<float> tp(a);
  CuSparseMatrix<float> sparse(SparseMatrix<float>(3, 3));
  const CuArray<int32> array(3);
  Matrix<float> host(3, 3);
  std::vector<int32> list;
  float x = 0;
  int32 count = 0;
  const std::vector<std::pair<std::string, std::function<void()>>> calls = {
      {"CopyFromMat", [&] { host.CopyFromMat(a); }},
      {"CopyFromMat", [&] { host.CopyFromMat(a, kTrans); }},
      {"CopyFromVec", [&] { host.Row(0).CopyFromVec(v); }},
      {"CopyToVec", [&] { array.CopyToVec(&list); }},
      {"Max", [&] { array.Max(); }},
      {"reading an element", [&] { x = a(0, 0); }},
      {"reading an element", [&] { x = sp(0, 0); }},
      {"Value", [&] { CuScalar<float>().Value(); }},
      {"Mat", [&] { a.Mat(); }},
      {"Write", [&] { Bytes(a, true); }},
      {"operator<<", [&] { Printed(v); }},
      {"ApproxEqual", [&] { a.ApproxEqual(a); }},
      {"ApproxEqual", [&] { sp.ApproxEqual(sp); }},
      {"IsUnit", [&] { a.IsUnit(); }},
      {"Floor", [&] { v.Floor(v, 0, &count); }},
      {"ApplyLog", [&] { v.ApplyLog(); }},
      {"CompObjfAndDeriv", [&] { a.CompObjfAndDeriv({}, a, &x, &x); }},
      {"Cholesky", [&] { a.Cholesky(); }},
      {"Cholesky", [&] { tp.Cholesky(sp); }},
      {"SymInvertPosDef", [&] { a.SymInvertPosDef(); }},
      {"Invert", [&] { sp.Invert(); }},
      {"Invert", [&] { tp.Invert(); }},
      {"SetRandn", [&] { sparse.SetRandn(0.5); }},
      {"SynchronizeGpu", SynchronizeGpu}};
  for (const auto& call : calls) {
    EXPECT_THAT(ErrorOf([&] { CuGraph{call.second}; }),
                testing::StartsWith(call.first + ": a CuGraph cannot record"));
  }
  EXPECT_THROW(CuGraph([&] { a.Sum(); }), MustWaitError);
}

TEST_P(Graphs, SurviveAFailedRecording) {
  CuVector<float> v(2);
  CuGraph graph([&] { v.Add(1); });
  const auto fail_after_work = [&](const std::function<void()>& fail) {
    graph.Record([&] {
      v.Add(100);
      fail();
    });
  };
  EXPECT_ERROR(fail_after_work([&] { v.AddVec(1, CuVector<float>(3)); }), "AddVec: v has 3");
  EXPECT_ERROR(fail_after_work([] { CuGraph([] {}); }), "already recording");
  EXPECT_ERROR(fail_after_work([&] { graph.Replay(); }), "cannot record another");
  EXPECT_THROW(fail_after_work([] { CuMatrix<float>(1 << 30, 1 << 20); }), OutOfMemoryError);
  graph.Replay();
  EXPECT_THAT(Elements(v), ElementsAre(1, 1));
}

TEST_P(Graphs, BelongToNoThread) {
  const CuMatrix<float> x(Random(40, 2000));
  CuMatrix<float> product(40, 40);
  CuScalar<float> sum;
  CuGraph graph;
  std::future<void> waiting;
  std::thread([&] {
    graph.Record([&] {
      product.AddMatMat(1, x, kNoTrans, x, kTrans, 0);
      // Another thread's work is not recorded, and does not disturb the recording.
      EXPECT_EQ(std::async(std::launch::async, [] { return CuScalar<float>(3).Value(); }).get(), 3);
      waiting = std::async(std::launch::async, SynchronizeGpu);
      waiting.wait_for(std::chrono::milliseconds(20));
      sum.SetSum(x);
    });
  }).join();
  waiting.get();
  graph.Replay();
  EXPECT_EQ(sum.Value(), x.Sum());
  EXPECT_NEAR(product.Trace() / TraceMatMat(x, x, kTrans), 1, 1e-5);
}

DOPPIO_RUN_ON_BOTH(Graphs);

}  // namespace
}  // namespace doppio::test
