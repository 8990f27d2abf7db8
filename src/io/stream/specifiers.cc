#include "io/stream/specifiers.h"

#include <algorithm>
#include <vector>

#include "base/check.h"
#include "base/text.h"
#include "doppio/io/table.h"

namespace doppio {
namespace {

using detail::Fail;
using detail::Quote;
using detail::StreamName;

/// A word that sets an option, and with an n before it clears it.
struct Switch {
  std::string_view word;
  bool* value;
};

bool SetSwitch(std::string_view word, std::initializer_list<Switch> switches) {
  const bool on = !word.starts_with('n');
  for (const Switch& each : switches) {
    if (each.word != word.substr(on ? 0 : 1)) continue;
    *each.value = on;
    return true;
  }
  return false;
}

/// Calls take(word) for each before the colon, which says whether it knows it. Returns what is
/// wrong, or "".
template <class Take>
std::string ReadWords(std::string_view text, Take take) {
  const size_t colon = text.find(':');
  if (colon == std::string_view::npos) return "it needs ark: or scp: in front";
  if (detail::kWhitespace.find(text.back()) != std::string_view::npos) return "it ends in a space";
  for (size_t first = 0; first <= colon;) {
    const size_t end = std::min(text.find(',', first), colon);
    const std::string_view word = text.substr(first, end - first);
    if (!take(word)) return fmt::format("the word {} does not belong there", Quote(word));
    first = end + 1;
  }
  return "";
}

std::string Read(std::string_view text, detail::Rspecifier* result) {
  bool has_kind = false;
  std::string fault = ReadWords(text, [&](std::string_view word) {
    if (word == "ark" || word == "scp") {
      result->is_script = word == "scp";
      return !std::exchange(has_kind, true);
    }
    result->background |= word == "bg";
    return word == "bg" || word == "b" || word == "t" ||
           SetSwitch(word, {{"s", &result->sorted},
                            {"cs", &result->called_sorted},
                            {"o", &result->once},
                            {"p", &result->permissive}});
  });
  result->name = text.substr(text.find(':') + 1);
  return fault.empty() && !has_kind ? "it needs ark or scp" : fault;
}

std::string Read(std::string_view text, detail::Wspecifier* result) {
  bool archive = false, script = false;
  std::string fault = ReadWords(text, [&](std::string_view word) {
    if (word == "ark") return !script && !std::exchange(archive, true);
    if (word == "scp") return !std::exchange(script, true);
    if (word == "b" || word == "t") result->binary = word == "b";
    result->permissive |= word == "p";
    return word == "b" || word == "t" || word == "p" || SetSwitch(word, {{"f", &result->flush}});
  });
  if (!fault.empty()) return fault;
  if (!archive && !script) return "it needs ark or scp";
  const std::string_view names = text.substr(text.find(':') + 1);
  const size_t comma = archive && script ? names.find(',') : std::string_view::npos;
  if (archive && script && comma == std::string_view::npos) return "ark,scp needs two names";
  if (archive) result->archive = names.substr(0, comma);
  if (script) result->script = names.substr(comma + 1);
  return "";
}

template <class Specifier>
Specifier Parse(std::string_view text, const char* purpose) {
  Specifier result;
  const std::string fault = Read(text, &result);
  if (!fault.empty()) Fail("{} does not name a table to {}: {}", Quote(text), purpose, fault);
  return result;
}

void RefuseCommand(std::string_view name) {
  Fail(
      "{} is a command, and running those is not allowed here; if you trust it, give --allow-pipes "
      "(in Python allow_pipes=True, in C++ Pipes::kAll)",
      Quote(name));
}

StreamName ParseName(std::string_view name, Pipes pipes, bool is_input) {
  const auto refuse = [&](const char* reason) {
    Fail("{} cannot be {}: {}", Quote(name), is_input ? "read" : "written", reason);
  };
  if (name.empty() || name == "-") return {};
  if (name.starts_with('|') || name.ends_with('|')) {
    if (name.starts_with('|') == is_input) refuse("the | is at the wrong end");
    if (pipes == Pipes::kNone) RefuseCommand(name);
    return {StreamName::kCommand, std::string(name.substr(is_input ? 0 : 1, name.size() - 1))};
  }
  if (detail::Trim(name) != name) refuse("it starts or ends with a space");
  if ((name[0] == 'a' || name[0] == 's') && (IsRspecifier(name) || IsWspecifier(name))) {
    refuse("it names a table, where one file is wanted");
  }
  const size_t colon = name.find_last_not_of("0123456789");
  if (colon != std::string_view::npos && name[colon] == ':' && colon + 1 < name.size()) {
    const auto offset = detail::ParseNumber<int64>(name.substr(colon + 1));
    if (!is_input) refuse("it ends in an offset");
    if (!offset) refuse("its offset is too large");
    return {StreamName::kFile, std::string(name.substr(0, colon)), offset};
  }
  if (name.find('|') != std::string_view::npos) refuse("it has a | in the middle");
  return {StreamName::kFile, std::string(name)};
}

}  // namespace

bool IsRspecifier(std::string_view text) {
  detail::Rspecifier ignored;
  return Read(text, &ignored).empty();
}

bool IsWspecifier(std::string_view text) {
  detail::Wspecifier ignored;
  return Read(text, &ignored).empty();
}

namespace detail {

StreamName ParseInputName(std::string_view name, Pipes pipes) {
  return ParseName(name, pipes, /*is_input=*/true);
}

StreamName ParseOutputName(std::string_view name, Pipes pipes) {
  return ParseName(name, pipes, /*is_input=*/false);
}

void CheckListedName(std::string_view name, Pipes pipes) {
  if (pipes != Pipes::kAll && (name.starts_with('|') || name.ends_with('|'))) RefuseCommand(name);
}

Rspecifier ParseRspecifier(std::string_view text) { return Parse<Rspecifier>(text, "read"); }

Wspecifier ParseWspecifier(std::string_view text) { return Parse<Wspecifier>(text, "write"); }

}  // namespace detail
}  // namespace doppio
