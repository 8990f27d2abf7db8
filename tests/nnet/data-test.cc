// Reading, checking, sharding and shuffling frames.

#include <set>

#include "nnet/data/data-set.h"
#include "nnet/data/shuffler.h"
#include "nnet/frames.h"
#include "nnet/train/training-inputs.h"

namespace doppio::test {
namespace {

using testing::ElementsAre;

class Data : public Test {
 protected:
  std::string Table(const std::string& name) const { return "ark:" + (Dir() / name).string(); }

  detail::DataSet Read(detail::ReadOptions options = {}, int32 classes = 4) const {
    Classifier model;
    model.labels = detail::NumberedLabels(classes);
    options.scratch_dir = Dir();
    return {{{{}, Table("feats.ark"), Table("classes.ark")}, Pipes::kNone}, model, options};
  }
};

TEST_F(Data, AlignmentsAndPosteriorsAreToldApartInBothModes) {
  WriteFile("feats.ark", "a [ 1\n 2 ]\nb [ 3\n 4 ]\nc [ 5 ]\n");
  for (const std::string mode : {"ark:", "ark,t:"}) {
    const std::string name = mode + (Dir() / "classes.ark").string();
    TableWriter<std::vector<int32>> alignments(name);
    alignments.Write("c", {3});
    alignments.Write("a", {0, 0});
    alignments.Write("b", {1, 3});
    alignments.Close();
    EXPECT_THAT(Read().class_weights, ElementsAre(2, 1, 0, 2));
    TableWriter<Posterior> posteriors(name);
    posteriors.Write("a", {{}, {}});
    posteriors.Write("b", {{}, {{2, 0.25F}, {0, 0.5F}}});
    posteriors.Write("c", {{{2, 2}}});
    posteriors.Close();
    EXPECT_THAT(Read().class_weights, ElementsAre(0.5, 0, 2.25));
  }
}

TEST_F(Data, FaultsAreNamedByUtterance) {
  const std::string features = "a [ 1\n 2 ]\nb [ 3\n 4 ]\n";
  const std::vector<std::array<std::string, 3>> cases = {
      {features, "a 0 1\nb 0 1 2\n", "the utterance 'b' has 2 frames in "},
      {features, "a 0 4\nb 0 1\n", "the utterance 'a' has the class 4 at frame 1 in "},
      {features, "a 0 -1\nb 0\n", "2 of 2 utterances cannot be used; first, the utterance 'a'"},
      {features, "a [ 0 1 ] [ 1 nan ]\n", "'a' has the weight nan at frame 1"},
      {features, "a 0 1\na 0 1\n", "classes.ark: has the utterance 'a' twice"},
      {features, "z 0 1\n", "all 2 utterances were skipped"},
      {features + "a [ 1 ]\n", "a 0 1\n", "feats.ark: has the utterance 'a' twice"},
      {"a [ 1\n inf ]\n", "a 0 1\n", "'a' has a feature that is not finite at frame 1"},
      {"a [ 1 ]\nb [ 1 2 ]\n", "a 0\nb 0\n",
       "'b' has 2 features a frame, but those before it have 1"},
      {features, "", "classes.ark: has no utterances"},
      {"", "a 0\n", "feats.ark: has no utterances"}};
  for (const auto& [feats, classes, message] : cases) {
    WriteFile("feats.ark", feats);
    WriteFile("classes.ark", classes);
    EXPECT_ERROR(Read(), message);
  }
  WriteFile("feats.ark", features + "c [ 5 ]\n");
  WriteFile("classes.ark", "a 0 9\nb 0 1\n");
  EXPECT_THAT(Read({{}, /*skip_bad_utterances=*/true}).utterances, ElementsAre("b"));
}

TEST_F(Data, ShardsAreEvenAndDisjoint) {
  WriteFrames(Dir(), 20, 30);
  std::multiset<int32> utterances;
  for (int32 shard = 0; shard < 3; ++shard) {
    const detail::DataSet set = Read({{}, false, shard, 3});
    EXPECT_NEAR(set.on_disk.NumFrames(), set.frames / 3.0, 49);
    EXPECT_EQ(set.features_checksum, Read().features_checksum);
    for (const auto& piece : set.on_disk.Pieces()) utterances.insert(piece.utterance);
  }
  EXPECT_THAT(utterances, testing::ElementsAreArray(InOrder(20)));
}

/// Each frame's one feature, and its class, is its number. Returns those of an epoch from a place.
std::vector<int32> Deal(detail::Shuffler* shuffler, int32 epoch, int32 from,
                        const std::vector<int32>& starts) {
  std::vector<int32> frames;
  while (from + std::ssize(frames) < starts.back()) {
    const auto [cursor, count] = shuffler->At(epoch, from + std::ssize(frames));
    for (const detail::Example& example : std::span(cursor.next, count)) {
      const int32 frame = frames.emplace_back(cursor.targets[example.first_target].id);
      const auto end = std::ranges::upper_bound(starts, frame);
      for (int32 t = -2; t <= 3; ++t) {
        EXPECT_EQ(cursor.features[example.row + 2 + t], std::clamp(frame + t, end[-1], *end - 1));
      }
    }
  }
  return frames;
}

/// Utterances that begin at those frames. A frame's number is its feature, and its class.
void AddNumberedFrames(const std::vector<int32>& starts, detail::FramesOnDisk* on_disk) {
  for (size_t u = 0; u + 1 < starts.size(); ++u) {
    std::vector<int32> numbers(starts[u + 1] - starts[u]);
    std::iota(numbers.begin(), numbers.end(), starts[u]);
    Matrix<float> features(std::ssize(numbers), 1);
    for (int32 t = 0; t < features.NumRows(); ++t) features(t, 0) = numbers[t];
    on_disk->Add(0, features, Aligned(numbers));
  }
}

TEST_F(Data, EachEpochDealsEveryFrameOnceWithItsContext) {
  const std::vector<int32> starts = {0, 1, 3, 1028, 1541, 1600, 2112};
  detail::FramesOnDisk on_disk(Dir());
  AddNumberedFrames(starts, &on_disk);
  const Nnet nnet = NetOf("SpliceComponent input-dim=1 left-context=2 right-context=3");
  for (const int32 buffer : {64, 512, 700, 5000}) {
    detail::Shuffler shuffler(on_disk, nnet, buffer, 2, 7);
    std::vector<int32> first = Deal(&shuffler, 0, 0, starts);
    const std::vector<int32> second = Deal(&shuffler, 1, 0, starts);
    EXPECT_NE(first, second);
    detail::Shuffler resumed(on_disk, nnet, buffer, 2, 7);
    EXPECT_EQ(Deal(&resumed, 1, 1000, starts), std::vector(second.begin() + 1000, second.end()));
    std::ranges::sort(first);
    EXPECT_EQ(first, InOrder(2112));
  }
}

TEST_F(Data, ChunksGiveEachFrameOneTargetInAsManyEpochsAsTheStride) {
  const std::vector<int32> starts = {0, 1, 8, 1033, 1100};
  detail::FramesOnDisk on_disk(Dir());
  AddNumberedFrames(starts, &on_disk);
  const Nnet nnet = NetOf("SpliceComponent input-dim=1 left-context=2 right-context=3");
  detail::Shuffler shuffler(on_disk, nnet, /*buffer_chunks=*/16, 3, 7, {.frames = 12, .stride = 3});
  std::vector<int32> frames;
  for (int32 epoch = 0; epoch < 3; ++epoch) {
    for (int64 at = 0; at < shuffler.NumChunks(); ++at) {
      const detail::MinibatchCursor cursor = shuffler.At(epoch, at).cursor;
      for (int32 i = 0; i < 4; ++i) {
        if (cursor.next[i].targets == 0) continue;
        const int32 frame = frames.emplace_back(cursor.targets[cursor.next[i].first_target].id);
        const auto end = std::ranges::upper_bound(starts, frame);
        for (int32 t = -2; t <= 3; ++t) {
          EXPECT_EQ(cursor.features[cursor.next[0].row + 3 * i + 2 + t],
                    std::clamp(frame + t, end[-1], *end - 1));
        }
      }
    }
  }
  std::ranges::sort(frames);
  EXPECT_EQ(frames, InOrder(1100));
}

}  // namespace
}  // namespace doppio::test
