/// The interface of a net's layers. docs/nets.md shows how to add one of your own.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "doppio/cudamatrix/cu-matrix.h"
#include "doppio/nnet/config-line.h"
#include "doppio/nnet/field-reader.h"

namespace doppio {

enum class NnetMode {
  kScoring,
  kTraining,
  kMeasuring,  ///< batch-norm gathers statistics as in training, but nothing is dropped out
};

/// A frame that a component reads for its output at time t: the one at t + offset.
struct DOPPIO_API Tap {
  int32 offset = 0;
  bool required = true;  ///< if not, zeros stand in for a frame that does not exist
  int32 first_col = 0;
  std::optional<int32> cols{};  ///< by default all
};

/// The frames that a component pools for its output at time t. With u the multiple of `period` at
/// or below t, they are those of u + first, u + first + step, ... up to u + last that exist. Every
/// member is a multiple of `step`.
struct DOPPIO_API PoolingWindow {
  int32 period;
  int32 step;
  int32 first;
  int32 last;
  bool only_at_multiples;  ///< whether there is no output unless t is u
};

/// What a row of a matrix stands for.
struct DOPPIO_API RowLabel {
  int32 sequence;
  int32 time;
};

/// What a component keeps for one of its nodes, such as a mask from the forward pass.
class DOPPIO_API NodeMemo {
 public:
  virtual ~NodeMemo() = default;
};

/// A component's data for one minibatch, with a row for each frame.
struct DOPPIO_API Activations {
  NnetMode mode;
  const CuMatrixBase<float>& in;  ///< the frames of all taps, side by side
  CuMatrixBase<float>& out;
  NodeMemo* memo;
};

/// How training changes a component's parameters. The objective is a sum over frames, not a mean.
struct DOPPIO_API UpdateOptions {
  float learning_rate = 0.001F;    ///< it includes the factor
  float learning_rate_factor = 1;  ///< times the schedule's rate
  float max_change = 0;            ///< the most for a step's Frobenius norm; 0 is no limit
  float l2_regularize = 0;
};

/// One layer of a net. A training step is recorded as a CuGraph, so the passes may make only the
/// calls that docs/graphs.md allows.
class DOPPIO_API Component {
 public:
  Component() = default;
  Component(const Component&) = delete;
  Component& operator=(const Component&) = delete;
  virtual ~Component() = default;

  /// Its name in configs and models, such as "TdnnComponent".
  virtual std::string_view Type() const = 0;
  /// The width of one frame.
  virtual int32 InputDim() const = 0;
  virtual int32 OutputDim() const = 0;

  virtual std::vector<Tap> Taps() const { return {Tap{}}; }
  /// A component that pools has no taps. Its input has rows of its own, in the order of their
  /// labels.
  virtual std::optional<PoolingWindow> Pooling() const { return std::nullopt; }
  /// Whether it changes nothing in that mode, and so need not run.
  virtual bool IsIdentity(NnetMode /*mode*/) const { return false; }

  /// Called once for each node and shape of minibatch, outside any recording.
  virtual std::unique_ptr<NodeMemo> NewMemo(NnetMode /*mode*/, const std::vector<RowLabel>& /*in*/,
                                            const std::vector<RowLabel>& /*out*/) const {
    return nullptr;
  }

  /// Sets data.out.
  virtual void Propagate(const Activations& data) const = 0;
  /// Sets the derivative of the objective at the input, from that at the output.
  virtual void Backprop(const Activations& data, const CuMatrixBase<float>& out_deriv,
                        CuMatrixBase<float>* in_deriv) const = 0;

  /// A view of all that training changes; empty if it learns nothing.
  virtual CuSubMatrix<float> Parameters() const { return {nullptr, 0, 0, 0}; }
  /// Sets the derivative of the objective by those.
  virtual void Gradient(const Activations& /*data*/, const CuMatrixBase<float>& /*out_deriv*/,
                        CuMatrixBase<float>* /*gradient*/) const {}
  bool Learns() const { return Parameters().NumRows() > 0; }
  UpdateOptions& Update() { return update_; }
  const UpdateOptions& Update() const { return update_; }

  /// A view of what it measures of the training data, and scores with; usually empty. Zeros must
  /// stand for no data, and the mean of several such matrices for all their data.
  virtual CuSubMatrix<double> Statistics() const { return {nullptr, 0, 0, 0}; }

  /// What follows the type in a summary of the net.
  virtual std::string Info() const;
  /// All that stands between <Type> and </Type> in a model.
  virtual void WriteFields(std::ostream& out, bool binary) const = 0;

 private:
  UpdateOptions update_;
};

namespace detail {

struct DOPPIO_API ComponentKind {
  template <class Class>
  static ComponentKind Of() {
    return {Class::kType, Make<Class, ConfigLine>, Make<Class, FieldReader>};
  }

  template <class Class, class Source>
  static std::unique_ptr<Component> Make(Source* source) {
    return std::make_unique<Class>(source);
  }

  std::string_view type;
  std::unique_ptr<Component> (*from_config)(ConfigLine*);
  std::unique_ptr<Component> (*read)(FieldReader*);
};

DOPPIO_API void RegisterKind(const ComponentKind& kind);

}  // namespace detail

/// Lets nnet3 configs and models name a component of your own. The class needs its name as a static
/// kType, a constructor from a ConfigLine*, and one from a FieldReader*, which reads what
/// WriteFields writes. Throws if another class has that name.
template <class Class>
void RegisterComponent() {
  detail::RegisterKind(detail::ComponentKind::Of<Class>());
}

}  // namespace doppio
