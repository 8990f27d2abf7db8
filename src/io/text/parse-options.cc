// The grammar is Kaldi's own, and no general parser follows it: `--name value` is an option and an
// argument, options end at the first argument, and quotes in a config file are plain text.

#include "doppio/io/parse-options.h"

#include <algorithm>
#include <cstdlib>
#include <iostream>

#include "base/check.h"
#include "base/text.h"
#include "doppio/base/log.h"
#include "io/text/text-file.h"

namespace doppio {
namespace {

using detail::Fail;
using detail::OptionName;
using detail::Quote;

/// The name and, if there is an equals sign, the value.
std::pair<std::string, std::optional<std::string_view>> TakeApart(std::string_view argument) {
  if (!argument.starts_with("--"))
    Fail("{} is not an option of the form --name=value", Quote(argument));
  argument.remove_prefix(2);
  const size_t sign = argument.find('=');
  if (sign == std::string_view::npos) return {OptionName(argument), std::nullopt};
  return {OptionName(argument.substr(0, sign)), detail::Trim(argument.substr(sign + 1))};
}

template <class T>
void Assign(std::optional<std::string_view> text, T* target) {
  if constexpr (std::is_same_v<T, bool>) {
    const std::string word = detail::LowerCase(text.value_or("true"));
    const bool yes = word == "true" || word == "t" || word == "1";
    if (!yes && word != "false" && word != "f" && word != "0")
      Fail("{} is not true or false", Quote(word));
    *target = yes;
  } else if (!text) {
    Fail("it needs = and a value");
  } else if constexpr (std::is_same_v<T, std::string>) {
    *target = *text;
  } else {
    const std::optional<T> number = detail::ParseNumber<T>(*text);
    if (!number)
      Fail("{} is not a{} number in range", Quote(*text), std::is_integral_v<T> ? " whole" : "");
    *target = *number;
  }
}

}  // namespace

ParseOptions::ParseOptions(const char* usage) : usage_(usage), verbose_(GetVerboseLevel()) {
  Add("config", &config_, "A file of options; may be given more than once");
  Add("help", &help_, "Print this message");
  Add("print-args", &print_args_, "Echo the command line to standard error");
  Add("verbose", &verbose_, "The higher, the more is logged");
}

void ParseOptions::Add(const std::string& name, Target target, const std::string& help) {
  const std::string text = std::visit(
      [&](auto* value) { return fmt::format("{} (default: {})", help, *value); }, target);
  if (!options_.try_emplace(OptionName(name), Option{target, text}).second) {
    detail::Warn(fmt::format("the option --{} is registered twice; the first one counts", name));
  }
}

void ParseOptions::Set(std::string_view argument) {
  const auto parts = TakeApart(argument);
  const auto option = options_.find(parts.first);
  if (option == options_.end())
    Fail("there is no option {}; --help lists them", Quote("--" + parts.first));
  detail::WithLocation("--" + parts.first, [&] {
    std::visit([&](auto* target) { Assign(parts.second, target); }, option->second.target);
  });
}

void ParseOptions::ReadConfigFile(const std::string& path) {
  for (const detail::Line& line : detail::ReadEntries(path)) {
    const std::string_view text = std::string_view(line.text).substr(0, line.text.find('#'));
    detail::WithLocation(detail::LocationOf(path, line.number), [&] { Set(detail::Trim(text)); });
  }
}

int ParseOptions::Read(int argc, const char* const* argv) {
  const std::vector<std::string_view> words(argv, argv + argc);
  command_line_.clear();
  for (const std::string_view word : words) command_line_ += detail::ShellWord(word) + " ";
  int end = std::min(1, argc);
  for (; end < argc && words[end].starts_with("--") && words[end] != "--"; ++end) {
    const auto [name, value] = TakeApart(words[end]);
    if (name == "help") Set(words[end]);
    if (name == "config" && value) ReadConfigFile(std::string(*value));
  }
  if (help_) {
    PrintUsage();
    std::exit(0);
  }
  for (int i = 1; i < end; ++i) Set(words[i]);
  if (end < argc && words[end] == "--") ++end;
  arguments_.assign(words.begin() + end, words.end());
  SetVerboseLevel(verbose_);
  if (print_args_) std::cerr << command_line_ << '\n';
  return end;
}

std::string ParseOptions::GetArg(int i) const {
  DOPPIO_CHECK(i >= 1 && i <= NumArgs(), "there is no argument {} among {}", i, NumArgs());
  return arguments_[i - 1];
}

void ParseOptions::PrintUsage(bool print_command_line) const {
  std::cerr << '\n' << usage_ << "\nOptions:\n";
  for (const auto& [name, option] : options_)
    std::cerr << fmt::format("  --{:<25} : {}\n", name, option.help);
  if (print_command_line) std::cerr << "Command line was: " << command_line_ << '\n';
}

}  // namespace doppio
