/// The types of component that each format has, and how one is stored.
#pragma once

#include "doppio/nnet/component.h"

namespace doppio::detail {

using ComponentList = std::vector<std::unique_ptr<Component>>;

/// The component, if it is of that class.
template <class Class>
Class* As(const std::unique_ptr<Component>& component) {
  return dynamic_cast<Class*>(component.get());
}

/// The kind with that name, in any letter case. If there is none, the error lists those there are.
ComponentKind FindKind(const std::string& type, NnetFormat format);

/// These cover <Type>, the fields and </Type>.
std::unique_ptr<Component> ReadComponent(FieldReader* in, NnetFormat format);
void WriteComponent(const Component& component, std::ostream& out, bool binary);

}  // namespace doppio::detail
