/// The library's access to the components and the nodes of an Nnet, which are private.
#pragma once

#include <functional>

#include "doppio/nnet/nnet.h"
#include "nnet/graph/flow.h"

namespace doppio::detail {

class TrainableComponent;

/// What the library may do with a net, and its users may not.
class DOPPIO_INTERNAL NetParts {
 public:
  static const ComponentList& All(const Nnet& nnet) { return nnet.components_; }
  /// Those that training changes.
  static std::vector<Component*> Learners(const Nnet& nnet);
  static Flow FlowOf(const Nnet& nnet);
  /// In either format.
  static Nnet Read(FieldReader* fields);

  // For nnet2.

  static std::vector<TrainableComponent*> Trainable(const Nnet& nnet);
  static void Add(Nnet* nnet, std::unique_ptr<Component> component);
  /// `change` may do anything that leaves a chain. After an error the net is not whole.
  static void Edit(Nnet* nnet, const std::function<void(ComponentList&)>& change);

  // For nnet3.

  /// Null for nnet2.
  static const NodeGraph* Graph(const Nnet& nnet) { return nnet.graph_.get(); }
  /// Gives the net the graph, if that is sound. `components` has one for each of the graph's names;
  /// a null one keeps the net's own.
  static void SetGraph(Nnet* nnet, NodeGraph graph, ComponentList components);
};

}  // namespace doppio::detail
