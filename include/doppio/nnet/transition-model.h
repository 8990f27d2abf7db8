/// Reading and writing the transition model within a Kaldi acoustic model.
#pragma once

#include <array>
#include <iosfwd>
#include <utility>
#include <vector>

#include "doppio/matrix/matrix.h"

namespace doppio {

/// The HMMs that stand in front of the net in an acoustic model. Only a decoder uses them, so they
/// are just carried along, in either mode.
class DOPPIO_API TransitionModel {
 public:
  void Read(std::istream& in, bool binary);
  void Write(std::ostream& out, bool binary) const;

  /// The classes that the net must have.
  int32 NumPdfs() const;

 private:
  friend struct AcousticModel;

  struct State {
    int32 forward_class = -1;  ///< -1 for a state that emits nothing
    int32 self_loop_class = -1;
    std::vector<std::pair<int32, float>> arcs;
  };
  struct Entry {
    std::vector<int32> phones;
    std::vector<State> states;
  };
  class Reader;

  /// What follows the first token.
  void ReadBody(std::istream& in, bool binary);
  /// Whether a self-loop may have a class of its own.
  bool IsExtended() const;
  void WriteBinaryTopology(std::ostream& out) const;
  void WriteTextTopology(std::ostream& out) const;

  std::vector<Entry> topology_;
  std::vector<std::array<int32, 4>> tuples_;  ///< phone, state, forward pdf, self-loop pdf
  Vector<float> log_probabilities_;
};

}  // namespace doppio
