/// Parsing a command line and config files as Kaldi's programs do.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "doppio/base/options-itf.h"

namespace doppio {

/// Kaldi's command line: --name=value options, then positional arguments. Names ignore letter case
/// and take _ for -. Every program also has --config=FILE, --help, --print-args and --verbose.
class DOPPIO_API ParseOptions : public OptionsItf {
 public:
  explicit ParseOptions(const char* usage);
  ParseOptions(const ParseOptions&) = delete;
  ParseOptions& operator=(const ParseOptions&) = delete;

  void Register(const std::string& name, bool* value, const std::string& help) override {
    Add(name, value, help);
  }
  void Register(const std::string& name, int32* value, const std::string& help) override {
    Add(name, value, help);
  }
  void Register(const std::string& name, uint32* value, const std::string& help) override {
    Add(name, value, help);
  }
  void Register(const std::string& name, float* value, const std::string& help) override {
    Add(name, value, help);
  }
  void Register(const std::string& name, double* value, const std::string& help) override {
    Add(name, value, help);
  }
  void Register(const std::string& name, std::string* value, const std::string& help) override {
    Add(name, value, help);
  }

  /// Reads the config files, then the command line, and returns the index of the first positional
  /// argument. Throws on an unknown option or a bad value. --help prints the usage and exits.
  int Read(int argc, const char* const* argv);
  /// One option on each line; # starts a comment.
  void ReadConfigFile(const std::string& path);

  int NumArgs() const { return static_cast<int>(arguments_.size()); }
  /// The positional arguments, counted from 1. GetOptArg gives "" for one that is absent.
  std::string GetArg(int i) const;
  std::string GetOptArg(int i) const { return i > NumArgs() ? "" : GetArg(i); }

  /// To standard error.
  void PrintUsage(bool print_command_line = false) const;

 private:
  using Target = std::variant<bool*, int32*, uint32*, float*, double*, std::string*>;
  struct Option {
    Target target;
    std::string help;
  };

  void Add(const std::string& name, Target target, const std::string& help);
  void Set(std::string_view argument);

  std::string usage_;
  std::string command_line_;
  std::map<std::string, Option> options_;
  std::vector<std::string> arguments_;
  std::string config_;
  bool help_ = false;
  bool print_args_ = true;
  int32 verbose_;
};

}  // namespace doppio
