/// Frames for the training tests.
#pragma once

#include <numeric>

#include "doppio/io/table.h"
#include "nnet/data/frames-on-disk.h"
#include "nnet/train/step-runner.h"
#include "support/testing.h"

namespace doppio::test {

inline std::vector<int32> InOrder(size_t count) {
  std::vector<int32> order(count);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

template <class Ids>
detail::TargetList Aligned(const Ids& classes) {
  detail::TargetList list{std::vector<int32>(classes.size(), 1), {}};
  for (const auto id : classes) list.targets.push_back({static_cast<int32>(id), 1});
  return list;
}

inline Nnet NetOf(const std::string& config) {
  std::istringstream in(config);
  return Nnet::FromConfig(in, "config");
}

/// All the frames of a file, in order, on the device.
class HeldFrames {
 public:
  HeldFrames(const detail::FramesOnDisk& on_disk, const Nnet& nnet) {
    const detail::Examples read =
        on_disk.Read(InOrder(on_disk.Pieces().size()), nnet.LeftContext(), nnet.RightContext());
    features_.Resize(read.features.NumRows(), read.features.NumCols(), kUndefined,
                     kStrideEqualNumCols);
    features_.CopyFromMat(read.features);
    targets_ = read.targets;
    examples_ = read.examples;
  }

  detail::MinibatchCursor From(int32 frame) const {
    return {features_.Data(), targets_.Data(), examples_.Data() + frame};
  }

 private:
  CuMatrix<float> features_;
  CuArray<detail::Target> targets_;
  CuArray<detail::Example> examples_;
};

/// Writes the archives feats.ark and classes.ark: 6 features a frame, which are noise around a mean
/// that depends on the class. The classes are 0 to 3, and change every 5 frames.
inline void WriteFrames(const fs::path& dir, int32 utterances, int32 frames) {
  TableWriter<Matrix<float>> features("ark:" + (dir / "feats.ark").string());
  TableWriter<std::vector<int32>> targets("ark:" + (dir / "classes.ark").string());
  for (int32 u = 0; u < utterances; ++u) {
    Matrix<float> rows(Random(frames + u, 6));
    std::vector<int32> classes;
    for (int32 t = 0; t < rows.NumRows(); ++t) rows(t, classes.emplace_back((u + t / 5) % 4)) += 4;
    features.Write("u" + std::to_string(u), rows);
    targets.Write("u" + std::to_string(u), classes);
  }
}

}  // namespace doppio::test
