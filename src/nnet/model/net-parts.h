/// The library's access to the components of an Nnet, which are private.
#pragma once

#include <functional>

#include "doppio/nnet/nnet.h"
#include "nnet/components/component.h"

namespace doppio::detail {

class TrainableComponent;
using ComponentList = std::vector<std::unique_ptr<Component>>;

/// What the library may do with a net, and its users may not.
class DOPPIO_INTERNAL NetParts {
 public:
  static const ComponentList& All(const Nnet& nnet) { return nnet.components_; }
  static std::vector<TrainableComponent*> Trainable(const Nnet& nnet);

  static Nnet Read(FieldReader* fields);
  /// `change` may do anything that leaves a chain. After an error the net is not whole.
  static void Edit(Nnet* nnet, const std::function<void(ComponentList&)>& change);
};

}  // namespace doppio::detail
