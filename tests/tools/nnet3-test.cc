// Kaldi's programs for the nets of nnet3, and doppio train with those.

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "doppio/nnet/acoustic-model.h"
#include "nnet/frames.h"
#include "tools/command-test.h"

namespace doppio::test {
namespace {

using testing::HasSubstr;

class Nnet3Programs : public CommandTestOnBoth<> {
 protected:
  void SetUp() override {
    NeedReferenceData();
    if (IsSkipped() || HasFatalFailure()) return;
    CommandTestOnBoth::SetUp();
    for (const fs::path& file : fs::directory_iterator(Reference("nnet3"))) {
      fs::create_symlink(file, Dir() / file.filename());
    }
  }

  /// What follows the first comma of a component's line need not be Kaldi's.
  static std::string WithoutDiagnostics(const std::string& info) {
    std::string kept;
    for (const std::string_view line : detail::Split(info, "\n")) {
      kept.append(line.starts_with("component ") ? line.substr(0, line.find(',')) : line) += '\n';
    }
    return kept;
  }

  static Archive Rows(const fs::path& path, bool are_vectors) {
    if (!are_vectors) return ReadArchive(path);
    Archive rows;
    for (SequentialTableReader<Vector<float>> in("ark:" + path.string()); !in.Done(); in.Next()) {
      rows.emplace_back(in.Key(), Matrix<double>(1, in.Value().Dim()))
          .second.CopyRowsFromVec(in.Value());
    }
    return rows;
  }
};

TEST_P(Nnet3Programs, GiveKaldisFiles) {
  const auto entries = nlohmann::json::parse(Text("manifest.json"))["entries"];
  ASSERT_EQ(entries.size(), 36);
  for (const auto& entry : entries) {
    std::string command = entry["command"];
    const std::string name = entry["files"][0];
    SCOPED_TRACE(command);
    const fs::path expected = Reference("nnet3/" + name);
    fs::remove(Dir() / name);
    if (name.ends_with(".info")) {
      EXPECT_EQ(WithoutDiagnostics(Run(command.substr(0, command.find('>'))).out),
                WithoutDiagnostics(ReadFile(expected)));
      continue;
    }
    if (name.ends_with(".ark")) command.insert(command.find(' '), Where());
    Expect(command, 0);
    if (!name.ends_with(".ark")) {
      EXPECT_TRUE(Text(name) == ReadFile(expected));
      continue;
    }
    const Archive found = Rows(Dir() / name, name.starts_with("xvector"));
    const Archive wanted = Rows(expected, name.starts_with("xvector"));
    ASSERT_EQ(found.size(), wanted.size());
    for (size_t i = 0; i < found.size(); ++i) {
      EXPECT_EQ(found[i].first, wanted[i].first);
      EXPECT_LE(AbsoluteErrors(found[i].second, wanted[i].second).Max(), 1e-4);
    }
  }
}

TEST_P(Nnet3Programs, NameWhatIsWrong) {
  const std::string compute = "nnet3-compute" + Where(), tables = " ark:feats.ark ark:x";
  Expect(compute + "final.mdl" + tables, 255,
         "the i-vectors have the dimension 0 but the net takes 4");
  Expect(compute + "--ivectors=ark:ivectors.ark tdnn.mdl" + tables, 255,
         "the dimension 4 but the net takes 0");
  Expect(compute + "--online-ivectors=ark:online-ivectors.ark final.mdl" + tables, 255,
         "--online-ivector-period");
  Expect(compute + "--online-ivectors=ark:online-ivectors.ark --online-ivector-period=1 final.mdl" +
             tables,
         255, "too few for");
  Expect(compute + "--use-priors cnn.raw" + tables, 255, "cnn.raw: is a raw net");
  Expect(compute + "--frame-subsampling-factor=0 tdnn.mdl" + tables, 255,
         "subsampling factor is 0");
  Expect("nnet3-xvector-compute --min-chunk-size=5 extractor.raw" + tables, 255,
         "the net has no output at time 0");
  Expect("nnet-compute tdnn.mdl" + tables, 255, "tdnn.mdl: is a net of nnet3");
  Expect("nnet-init tdnn.config x", 255, "tdnn.config: is a config for nnet3-init");
  Expect("nnet3-copy " + Reference("nnet/pnorm.raw").string() + " x", 255, "is a net of nnet2");
  EXPECT_FALSE(exists(Dir() / "x"));
  Expect(compute + "--ivectors=ark:spk-ivectors.ark final.mdl" + tables, 1, "it has no i-vector");
}

TEST_P(Nnet3Programs, EditAModel) {
  EXPECT_TRUE(Run("nnet3-init final.mdl xent.config -").out == Text("xent.raw"));
  Expect("nnet3-am-copy --set-raw-nnet=xent.raw final.mdl other.mdl", 0);
  EXPECT_TRUE(Run("nnet3-am-copy --raw=true other.mdl -").out == Text("xent.raw"));
  const std::string ready = Run("nnet3-copy --binary=false --prepare-for-test final.mdl -").out;
  EXPECT_THAT(ready, HasSubstr("<TestMode> <Continuous>"));
  EXPECT_THAT(ready, testing::Not(HasSubstr("<TestMode> F")));
  EXPECT_THAT(Run("nnet3-copy --binary=false --batchnorm-test-mode final.mdl -").out,
              HasSubstr("<TestMode> T"));
}

/// The model has 9 pdfs, and takes 8 features.
class Nnet3Training : public Nnet3Programs {
 protected:
  void WriteTables(float mean) const {
    TableWriter<Matrix<float>> features("ark:" + (Dir() / "train.ark").string());
    TableWriter<std::vector<int32>> targets("ark:" + (Dir() / "pdfs.ark").string());
    for (int32 u = 0; u < 18; ++u) {
      Matrix<float> rows(Random(80, 8));
      rows.Add(mean - 4.0F / 9);
      if (u % 9 < 8) rows.ColRange(u % 9, 1).Add(4);
      features.Write(std::to_string(u), rows);
      targets.Write(std::to_string(u), std::vector<int32>(80, u % 9));
    }
  }

  static std::string Train(const std::string& feats = "ark:train.ark") {
    return fmt::format("train{}--targets=ark:pdfs.ark '--feats={}' --minibatch-size=16 ", Where(),
                       feats);
  }
};

TEST_P(Nnet3Training, GoesOnFromAModel) {
  WriteTables(0);
  Expect(Train() +
             "--init-model=tdnn.mdl --optimizer=adamw --initial-learning-rate=0.05 --epochs=60 exp",
         0, "there is no tree");
  const auto scores = nlohmann::json::parse(
      Run("eval --json --feats=ark:train.ark --targets=ark:pdfs.ark exp").out);
  EXPECT_GT(scores["frame_accuracy"], 0.9);
  Expect("nnet3-compute --use-priors exp/final.mdl ark:train.ark ark:x", 0);
  EXPECT_EQ(ReadObject<AcousticModel>(Dir() / "exp/final.mdl").priors.Dim(), 9);
  Expect(Train() + "--init-model=final.mdl --num-classes=12 other", 1,
         "the net takes 12, with the i-vector appended");
}

TEST_P(Nnet3Training, LeavesWhatDecodingNeeds) {
  WriteFile("gmm/tree", "a tree");
  WriteFile("gmm/cmvn_opts", "--norm-vars=true\n");
  fs::copy(Dir() / "tdnn.mdl", Dir() / "gmm/final.mdl");
  WriteFile("net.config", Tdnnf(8, 9, 8, 4, {3}, 0));
  const auto options_after = [&](const std::string& feats, const std::string& dir) {
    Expect(Train(feats) + "--epochs=1 --nnet-config=net.config --transition-model=gmm/final.mdl " +
               dir,
           0);
    EXPECT_EQ(Text(dir.substr(0, 1) + "/tree"), "a tree");
    return Text(dir.substr(0, 1) + "/cmvn_opts");
  };
  WriteTables(0);
  EXPECT_EQ(options_after("ark:train.ark", "a --frame-subsampling-factor=3"), "--norm-vars=true\n");
  EXPECT_EQ(Text("a/frame_subsampling_factor"), "3\n");
  WriteTables(5);
  EXPECT_EQ(options_after("ark:train.ark", "b"), "--norm-means=false --norm-vars=false\n");
  EXPECT_FALSE(exists(Dir() / "b/frame_subsampling_factor"));
  Expect("compute-cmvn-stats ark:train.ark ark:cmvn.ark", 0);
  EXPECT_EQ(
      options_after(
          "ark:\"$TEST_PROGRAM\" apply-cmvn --norm-vars=false ark:cmvn.ark ark:train.ark ark:- |",
          "c"),
      "--norm-vars=false\n");
  WriteFile("d/cmvn_opts", "mine");
  EXPECT_EQ(options_after("ark:train.ark", "d"), "mine");
}

DOPPIO_RUN_ON_BOTH(Nnet3Programs);
DOPPIO_RUN_ON_BOTH(Nnet3Training);

}  // namespace
}  // namespace doppio::test
