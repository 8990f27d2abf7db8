/// Nets and frames for the tests.
#pragma once

#include <fmt/core.h>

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

/// The two lines of an nnet3 config for a component and its node. `type` lacks the word Component.
inline std::string Layer(const std::string& name, const std::string& input, const std::string& type,
                         const std::string& options) {
  return fmt::format(
      "component name={0} type={2}Component {3}\ncomponent-node name={0} component={0} input={1}\n",
      name, input, type, options);
}

inline std::string Input(int32 dim) { return fmt::format("input-node name=input dim={}\n", dim); }
inline std::string Output(const std::string& input) {
  return "output-node name=output input=" + input + "\n";
}

/// A TDNN-F with a layer for each offset.
inline std::string Tdnnf(int32 inputs, int32 outputs, int32 width, int32 bottleneck,
                         const std::vector<int32>& offsets, float dropout) {
  const std::string dim = fmt::format("dim={}", width);
  const auto activate = [&](const std::string& name) {
    return Layer(name + ".relu", name, "RectifiedLinear", dim) +
           Layer(name + ".norm", name + ".relu", "BatchNorm", dim) +
           Layer(name + ".drop", name + ".norm", "GeneralDropout",
                 fmt::format("{} dropout-proportion={} continuous=true", dim, dropout));
  };
  const auto tdnn = [](int32 in, int32 out, const std::string& times) {
    return fmt::format(
        "input-dim={} output-dim={} time-offsets={} max-change=0.75 l2-regularize=0.01", in, out,
        times);
  };
  std::string config =
      Input(inputs) + Layer("l0", "input", "Tdnn", tdnn(inputs, width, "-1,0,1")) + activate("l0");
  std::string last = "l0.drop";
  for (int32 number = 1; const int32 k : offsets) {
    const std::string name = fmt::format("l{}", number++);
    config += Layer(name + ".linear", last, "Tdnn",
                    tdnn(width, bottleneck, k == 0 ? "0" : fmt::format("{},0", -k)) +
                        " use-bias=false orthonormal-constraint=-1");
    config += Layer(name, name + ".linear", "Tdnn",
                    tdnn(bottleneck, width, k == 0 ? "0" : fmt::format("0,{}", k)));
    config += activate(name);
    config +=
        Layer(name + ".sum", fmt::format("Sum(Scale(0.66, {}), {}.drop)", last, name), "NoOp", dim);
    last = name + ".sum";
  }
  return config +
         Layer("top", last, "NaturalGradientAffine",
               fmt::format(
                   "input-dim={} output-dim={} param-stddev=0.01 bias-stddev=0 max-change=1.5",
                   width, outputs)) +
         Layer("logs", "top", "LogSoftmax", fmt::format("dim={}", outputs)) + Output("logs");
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
