#include "nnet/graph/node-graph.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <queue>

#include "base/check.h"
#include "base/text.h"
#include "nnet/components/checks.h"

namespace doppio::detail {
namespace {

constexpr std::array<std::string_view, 4> kNodeWords = {"input-node", "component-node",
                                                        "dim-range-node", "output-node"};

std::string TakeName(ConfigLine* config, const std::string& key) {
  std::string name = config->TakeText(key);
  CheckName(name);
  return name;
}

template <class Body>
void AtNode(const Node& node, Body body) {
  const std::string where = fmt::format("the node {}", Quote(node.name));
  WithLocation(node.location.empty() ? where : node.location + ": " + where, body);
}

std::vector<int32> SourcesOf(const NodeGraph& graph, const Node& node) {
  std::vector<int32> sources;
  for (const Term& term : node.input) {
    ForEachLeaf(term, [&](const Term& leaf) {
      if (leaf.kind == Term::kConst) return;
      const auto found = graph.node_numbers.find(leaf.node);
      if (found == graph.node_numbers.end()) Fail("there is no node {}", Quote(leaf.node));
      const Node::Kind kind = graph.nodes[found->second].kind;
      if (kind == Node::kOutput || (kind == Node::kDimRange && node.kind == Node::kDimRange)) {
        Fail("it cannot read the {} {}", kNodeWords.at(kind), Quote(leaf.node));
      }
      sources.push_back(found->second);
    });
  }
  return sources;
}

/// It keeps the order of the file where it can.
std::vector<int32> OrderOf(const NodeGraph& graph) {
  const size_t count = graph.nodes.size();
  std::vector<std::vector<int32>> sources(count), readers(count);
  std::vector<size_t> waiting(count);
  std::priority_queue<int32, std::vector<int32>, std::greater<>> ready;
  for (int32 i = 0; i < std::ssize(graph.nodes); ++i) {
    AtNode(graph.nodes[i], [&] { sources[i] = SourcesOf(graph, graph.nodes[i]); });
    for (const int32 source : sources[i]) readers[source].push_back(i);
    waiting[i] = sources[i].size();
    if (waiting[i] == 0) ready.push(i);
  }
  std::vector<int32> order;
  while (!ready.empty()) {
    order.push_back(ready.top());
    ready.pop();
    for (const int32 reader : readers[order.back()]) {
      if (--waiting[reader] == 0) ready.push(reader);
    }
  }
  if (order.size() == count) return order;
  // Going back through nodes that still wait must end in a cycle.
  auto at = static_cast<int32>(std::ranges::max_element(waiting) - waiting.begin());
  for (std::vector<bool> seen(count); !seen[at];) {
    seen[at] = true;
    at = *std::ranges::find_if(sources[at], [&](int32 source) { return waiting[source] > 0; });
  }
  AtNode(graph.nodes[at],
         [] { Fail("it is part of a cycle, and recurrent nets are not supported"); });
  return {};
}

int32 WidthOf(const NodeGraph& graph, const Term& term) {
  if (term.kind == Term::kConst) return term.cols;
  if (term.kind == Term::kRead) return graph.nodes[graph.node_numbers.at(term.node)].dim;
  const int32 first = WidthOf(graph, term.args[0]);
  const int32 second = term.args.size() > 1 ? WidthOf(graph, term.args[1]) : first;
  if (first != second) Fail("a Sum or a Failover has the widths {} and {}", first, second);
  return first;
}

void FindWidths(const NodeGraph& graph, const std::vector<Component*>& components, Node* node) {
  if (node->kind == Node::kInput) return;
  int64 width = 0;
  for (const Term& term : node->input) width += WidthOf(graph, term);
  node->input_dim = CheckedInt("the width of its input", width);
  if (node->kind == Node::kOutput) node->dim = node->input_dim;
  if (node->kind == Node::kDimRange) {
    CheckedInt("dim-offset plus dim", node->first_col + node->dim, 1, width);
  }
  if (node->kind != Node::kComponent) return;
  const auto found = graph.component_numbers.find(node->component);
  if (found == graph.component_numbers.end()) {
    Fail("there is no component {}", Quote(node->component));
  }
  const Component& component = *components[found->second];
  if (component.InputDim() != width) {
    Fail("its {} takes {} inputs, but its descriptor gives {}", component.Type(),
         component.InputDim(), width);
  }
  node->dim = component.OutputDim();
}

}  // namespace

std::optional<Node> Node::From(ConfigLine* config) {
  const auto word = std::ranges::find(kNodeWords, LowerCase(config->Type()));
  if (word == kNodeWords.end()) return std::nullopt;
  Node node;
  node.kind = static_cast<Kind>(word - kNodeWords.begin());
  node.name = TakeName(config, "name");
  if (node.kind == kInput || node.kind == kDimRange) {
    node.dim = CheckedInt("dim", config->TakeInt("dim"));
  } else {
    node.input = ParseDescriptor(config->TakeText("input"));
  }
  if (node.kind == kComponent) node.component = TakeName(config, "component");
  if (node.kind == kDimRange) {
    node.input = {Term{.node = TakeName(config, "input-node")}};
    node.first_col = CheckedInt("dim-offset", config->TakeInt("dim-offset"), 0);
  }
  if (node.kind == kOutput && config->Has("objective")) {
    const std::string objective = LowerCase(config->TakeText("objective"));
    node.is_quadratic = objective == "quadratic";
    if (!node.is_quadratic && objective != "linear") {
      Fail("the objective {} is not supported; there are linear and quadratic", Quote(objective));
    }
  }
  config->CheckAllTaken();
  return node;
}

std::string Node::Line(bool with_dims) const {
  const std::string start = fmt::format("{} name={}", kNodeWords.at(kind), name);
  if (kind == kInput) return fmt::format("{} dim={}", start, dim);
  const std::string reads = PrintDescriptor(input);
  if (kind == kDimRange) {
    return fmt::format("{} input-node={} dim-offset={} dim={}", start, reads, first_col, dim);
  }
  if (kind == kOutput) {
    return fmt::format("{} input={}{} objective={}", start, reads,
                       with_dims ? fmt::format(" dim={}", dim) : "",
                       is_quadratic ? "quadratic" : "linear");
  }
  return fmt::format("{} component={} input={}{}", start, component, reads,
                     with_dims ? fmt::format(" input-dim={} output-dim={}", input_dim, dim) : "");
}

void NodeGraph::Check(const std::vector<Component*>& components) {
  CheckedInt("the number of nodes", std::ssize(nodes), 1, kMaxNodes);
  node_numbers.clear();
  component_numbers.clear();
  for (const std::string& name : component_names) {
    if (!component_numbers.emplace(name, component_numbers.size()).second) {
      Fail("there are two components named {}", Quote(name));
    }
  }
  for (const Node& node : nodes) {
    if (node_numbers.emplace(node.name, node_numbers.size()).second) continue;
    AtNode(node, [] { Fail("there are two of that name"); });
  }
  order = OrderOf(*this);
  for (const int32 i : order) AtNode(nodes[i], [&] { FindWidths(*this, components, &nodes[i]); });
  Modulus();
}

const Node* NodeGraph::Find(const std::string& name, Node::Kind kind) const {
  const auto found = node_numbers.find(name);
  const Node* node = found == node_numbers.end() ? nullptr : &nodes[found->second];
  return node != nullptr && node->kind == kind ? node : nullptr;
}

int32 NodeGraph::Modulus() const {
  int32 modulus = 1;
  const auto add = [&](const Term& leaf) {
    const auto round = std::find_if(leaf.steps.rbegin(), leaf.steps.rend(),
                                    [](TimeStep step) { return step.kind == TimeStep::kRound; });
    if (round == leaf.steps.rend()) return;
    modulus = CheckedInt("the net's modulus", std::lcm(modulus, round->number), 1, kMaxContext);
  };
  for (const Node& node : nodes) {
    for (const Term& term : node.input) ForEachLeaf(term, add);
  }
  return modulus;
}

}  // namespace doppio::detail
