/// The graph that a net's output is computed from, which has one form for both formats.
#pragma once

#include "nnet/graph/node-graph.h"

namespace doppio::detail {

/// It has a row at each time at which it is defined.
struct Vertex {
  enum Kind {
    kInput,
    kIvector,
    kOnes,    ///< what a Const reads
    kAbsent,  ///< an input that nothing supplies
    kComputed,
  };

  /// Each tap reads each leaf.
  size_t NumReads() const { return taps.size() * leaves; }

  Kind kind = kComputed;
  std::string name{};
  int32 dim = 0;
  Component* component = nullptr;  ///< with none, the vertex is its input
  std::vector<Tap> taps{Tap{}};
  Descriptor input{};  ///< its leaves name earlier vertices; one that pools has a single leaf
  int32 leaves = 0;
  std::optional<PoolingWindow> pooling{};
};

/// It points to the components, which must outlive it.
class Flow {
 public:
  static constexpr int32 kInput = 0;
  static constexpr int32 kIvector = 1;
  static constexpr int32 kOnes = 2;

  /// Of a chain. Component i is the vertex kOnes + 1 + i.
  explicit Flow(const ComponentList& chain);
  /// Of all that the node `output` needs. The graph must have that node and `input`.
  Flow(const NodeGraph& graph, const std::vector<Component*>& components);

  /// Each comes after those that it reads. The last is the output.
  const std::vector<Vertex>& Vertices() const { return vertices_; }
  int32 Output() const { return static_cast<int32>(vertices_.size()) - 1; }
  int64 NumReads() const;
  bool Pools() const;

  /// The component whose output is the net's as it stands, or null.
  const Component* LastComponent() const;
  /// Makes the input of that component the output.
  void SkipLastComponent();

  /// Whether an output depends on fixed offsets of the input, on the i-vector, and on nothing else:
  /// not on its own time, nor on where the input ends.
  bool IsTimeInvariant() const;
  /// Gives such a flow an i-vector for each frame, in place of the one at time 0.
  void ReadIvectorAtEachTime();

 private:
  void AddInputs(int32 dim, int32 ivector_dim);
  /// Returns the number of the new vertex.
  int32 Add(std::string name, Component* component, Descriptor input);
  int32 LastComponentVertex() const;

  std::vector<Vertex> vertices_;
};

}  // namespace doppio::detail
