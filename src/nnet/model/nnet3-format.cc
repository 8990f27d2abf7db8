// The configs, the files and the summaries of nnet3.

#include <istream>
#include <ostream>
#include <set>

#include "base/check.h"
#include "base/text.h"
#include "nnet/components/checks.h"
#include "nnet/model/formats.h"
#include "nnet/model/net-parts.h"

namespace doppio::detail {
namespace {

/// So that a config that is too large is refused before any of it is allocated.
int64 Nnet3WeightsToDraw(ConfigLine config) {
  const auto dim = [&](const char* key) -> int64 {
    return CheckedInt(key, config.TakeInt(key, 1));
  };
  const auto count = [&](const char* key, std::string_view separators) -> int64 {
    return config.Has(key) ? std::ssize(Split(config.TakeText(key), separators)) : 1;
  };
  if (!config.Has("output-dim") && !config.Has("num-filters-out")) return dim("dim");
  if (LowerCase(config.TakeText("type")) == "pnormcomponent") return 0;
  int64 weights = 1;
  for (const int64 factor :
       {dim("input-dim"), dim("output-dim"), dim("num-filters-in"), dim("num-filters-out"),
        count("time-offsets", ",:"), count("height-offsets", ",:"), count("offsets", ";")}) {
    weights = CheckedInt("the number of weights", weights * factor, 0, kMaxWeights);
  }
  return weights;
}

/// A line of a config, once it is known to be a component's.
struct ComponentLine {
  const Line* line;
  std::string name;
  ConfigLine config;
};

/// Up to its end, which it passes.
std::string ReadNodeLine(std::istream& in) {
  constexpr size_t kMostBytes = 2 * kMaxDescriptorBytes;
  std::string line;
  for (int c = in.get(); c != '\n'; c = in.get()) {
    if (c == EOF) Fail("the data end too early");
    if (line.size() == kMostBytes) Fail("it is longer than {} bytes", kMostBytes);
    line += static_cast<char>(c);
  }
  return line;
}

}  // namespace

void ApplyNnet3Config(const ConfigText& config, Nnet* nnet) {
  NodeGraph graph = NetParts::Graph(*nnet) != nullptr ? *NetParts::Graph(*nnet) : NodeGraph();
  std::vector<ComponentLine> component_lines;
  std::vector<Node> nodes;
  std::set<std::string> component_names, node_names;
  int64 weights = 0;
  for (const Line& line : config.lines) {
    config.AtLine(line, [&] {
      ConfigLine words(line.text, config.path.parent_path(), NnetFormat::kNnet3);
      if (std::optional<Node> node = Node::From(&words)) {
        node->location = LocationOf(config.path, line.number);
        node_names.insert(node->name);
        nodes.push_back(std::move(*node));
        return;
      }
      if (LowerCase(words.Type()) != "component") {
        Fail(
            "expected component, input-node, component-node, dim-range-node or output-node, but "
            "found {}{}",
            Quote(words.Type()), LineAdvice(words.Type()));
      }
      const std::string name = words.TakeText("name");
      CheckName(name);
      if (!component_names.insert(name).second)
        Fail("there are two components named {}", Quote(name));
      CheckNetSize(std::ssize(component_names), weights += Nnet3WeightsToDraw(words), kMaxNodes);
      component_lines.push_back({&line, name, std::move(words)});
    });
  }
  ComponentList components(graph.component_names.size());
  for (ComponentLine& each : component_lines) {
    const auto [entry, is_new] = graph.component_numbers.try_emplace(each.name, components.size());
    if (is_new) graph.component_names.push_back(each.name), components.emplace_back();
    std::unique_ptr<Component>& component = components[entry->second];
    config.AtLine(*each.line, [&] {
      component =
          FindKind(each.config.TakeText("type"), NnetFormat::kNnet3).from_config(&each.config);
      each.config.CheckAllTaken();
    });
  }
  std::erase_if(graph.nodes, [&](const Node& node) { return node_names.contains(node.name); });
  std::ranges::move(nodes, std::back_inserter(graph.nodes));
  try {
    NetParts::SetGraph(nnet, std::move(graph), std::move(components));
  } catch (Error& error) {
    if (std::string_view(error.what()).starts_with(config.path.string() + ":")) throw;
    Rethrow(error, "{}: {}", config.path.string(), error.what());
  }
}

Nnet ReadNnet3(FieldReader* in) {
  NodeGraph graph;
  while (Peek(in->Stream(), /*binary=*/false) != '<') {
    const int32 number =
        CheckedInt("the number of nodes", std::ssize(graph.nodes) + 1, 1, kMaxNodes);
    WithLocation(fmt::format("node {}", number), [&] {
      ConfigLine words(ReadNodeLine(in->Stream()), {}, NnetFormat::kNnet3);
      std::optional<Node> node = Node::From(&words);
      if (!node) Fail("expected a node but found {}", Quote(words.Type()));
      graph.nodes.push_back(std::move(*node));
    });
  }
  const int32 count =
      CheckedInt("<NumComponents>", in->Field<int32>("<NumComponents>"), 0, kMaxNodes);
  ComponentList components;
  for (int32 i = 1; i <= count; ++i) {
    WithLocation(fmt::format("component {} of {}", i, count), [&] {
      in->Expect("<ComponentName>");
      const std::string& name = graph.component_names.emplace_back(in->TakeToken());
      CheckName(name);
      WithLocation(Quote(name),
                   [&] { components.push_back(ReadComponent(in, NnetFormat::kNnet3)); });
    });
  }
  in->Expect("</Nnet3>");
  Nnet nnet;
  NetParts::SetGraph(&nnet, std::move(graph), std::move(components));
  return nnet;
}

void WriteNnet3(const Nnet& nnet, std::ostream& out, bool binary) {
  const NodeGraph& graph = *NetParts::Graph(nnet);
  out << "<Nnet3> \n";
  for (const Node& node : graph.nodes) out << node.Line() << '\n';
  out << '\n';
  WriteField(out, binary, "<NumComponents>", nnet.NumComponents());
  if (!binary) out << '\n';
  for (size_t i = 0; const auto& component : NetParts::All(nnet)) {
    WriteToken(out, binary, "<ComponentName>");
    WriteToken(out, binary, graph.component_names[i++]);
    WriteComponent(*component, out, binary);
  }
  WriteToken(out, binary, "</Nnet3>");
}

std::string Nnet3Info(const Nnet& nnet) {
  const NodeGraph& graph = *NetParts::Graph(nnet);
  std::string info;
  if (nnet.InputDim() > 0 && nnet.OutputDim() > 0) {
    info = fmt::format("left-context: {}\nright-context: {}\n", nnet.LeftContext(),
                       nnet.RightContext());
  }
  info += fmt::format("num-parameters: {}\nmodulus: {}\n", nnet.NumParameters(), nnet.Modulus());
  for (const Node& node : graph.nodes) info += node.Line(/*with_dims=*/true) + "\n";
  for (size_t i = 0; const auto& component : NetParts::All(nnet)) {
    info += fmt::format("component name={} type={}, {}\n", graph.component_names[i++],
                        component->Type(), component->Info());
  }
  return info;
}

}  // namespace doppio::detail
