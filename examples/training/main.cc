// training DIR: trains a small net on generated frames, and scores it on others. Kill it and run it
// again, and it goes on from its checkpoint. It also runs under mpirun.

#include <doppio/base/random.h>
#include <doppio/io/table.h>
#include <doppio/nnet/trainer.h>

#include <filesystem>
#include <iostream>

namespace {

/// Writes two Kaldi tables. The frames are noise, with one feature raised for each class.
doppio::DataSource Generate(const std::string& stem, int utterances) {
  constexpr int kFrames = 100;
  constexpr int kClasses = 5;
  doppio::DataSource source;
  source.feats = "ark:" + stem + ".feats";
  source.targets = "ark:" + stem + ".targets";
  doppio::TableWriter<doppio::Matrix<float>> feats(source.feats);
  doppio::TableWriter<std::vector<int>> targets(source.targets);
  for (int u = 0; u < utterances; ++u) {
    doppio::Matrix<float> frames(kFrames, 8);
    frames.SetRandn();
    std::vector<int> classes(kFrames);
    for (int t = 0; t < kFrames; ++t) {
      classes[t] = (u + t / 20) % kClasses;
      frames(t, classes[t]) += 3;
    }
    feats.Write(std::to_string(u), frames);
    targets.Write(std::to_string(u), classes);
  }
  feats.Close();
  targets.Close();
  return source;
}

void Train(const std::filesystem::path& dir) {
  const doppio::Cluster cluster = doppio::Cluster::FromLauncher();
  doppio::CuDevice::Instantiate().SelectGpuId("optional");
  std::filesystem::create_directories(dir);
  doppio::SeedRandom(1);

  doppio::TrainingOptions options = doppio::TrainingOptions::KaldiRecipe();
  const std::string rank = std::to_string(cluster.Rank());
  options.train = Generate(dir / ("train" + rank), 100);
  options.pnorm_input_dim = 100;
  options.pnorm_output_dim = 20;
  options.epochs = 4;
  options.extra_epochs = 1;
  options.minibatch_size = 64;

  doppio::TrainingObserver observer;
  observer.on_epoch = [](const doppio::EpochReport& report) {
    std::cout << "epoch " << report.epoch << ": objective " << report.objective << '\n';
  };
  const doppio::Classifier model = doppio::Trainer(options, dir / "exp", &cluster).Run(observer);
  if (cluster.Rank() > 0) return;
  doppio::SeedRandom(2);
  const doppio::Evaluation test = doppio::Evaluate(model, Generate(dir / "test", 20));
  std::cout << "frame accuracy " << test.accuracy.value().frame_accuracy << '\n';
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw doppio::Error("usage: training DIR");
  Train(argv[1]);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
