/// The nodes of an nnet3 net, as its configs and files give them.
#pragma once

#include <map>

#include "nnet/components/kinds.h"
#include "nnet/graph/descriptor.h"

namespace doppio::detail {

struct Node {
  enum Kind { kInput, kComponent, kDimRange, kOutput };

  /// Nothing if the line's first word is not that of a node.
  static std::optional<Node> From(ConfigLine* config);
  /// Its line in a file; `with_dims` gives that of nnet3-info, once the graph is checked.
  std::string Line(bool with_dims = false) const;

  Kind kind = kInput;
  std::string name;
  std::string component;
  Descriptor input;  ///< a dim-range node has a single name here
  int32 first_col = 0;
  int32 dim = 0;
  int32 input_dim = 0;
  bool is_quadratic = false;
  std::string location;  ///< for messages; empty in a model's file
};

struct NodeGraph {
  /// Resolves the names, orders the nodes and finds their widths. Throws for a name that is
  /// unknown, for widths that differ, and for a cycle.
  void Check(const std::vector<Component*>& components);

  /// Null if there is none of that name and kind.
  const Node* Find(const std::string& name, Node::Kind kind) const;
  /// The least common multiple of the outermost Rounds.
  int32 Modulus() const;

  std::vector<std::string> component_names;
  std::vector<Node> nodes;

  // Check makes these.
  std::map<std::string, int32> node_numbers;
  std::map<std::string, int32> component_numbers;
  std::vector<int32> order;  ///< each node comes after those that it reads
};

}  // namespace doppio::detail
