/// Filling the library's option structs from Python's keyword arguments.
#pragma once

#include <fmt/core.h>

#include <algorithm>

#include "doppio/base/options-itf.h"
#include "module.h"

namespace doppio::python {

/// Sets options from keyword arguments, whose names have _ where those of flags have -.
class Keywords : public OptionsItf {
 public:
  /// It empties the dict.
  explicit Keywords(nb::dict given) : left_(std::move(given)) {}

  /// Leaves the value as it is, if it is not given.
  template <class T>
  void Take(std::string name, T* value) {
    std::ranges::replace(name, '-', '_');
    if (!left_.contains(name.c_str())) return;
    const nb::object given = left_.attr("pop")(name);
    if (nb::try_cast(given, *value)) return;
    throw nb::type_error(fmt::format("{} cannot be {}", name, nb::repr(given).c_str()).c_str());
  }

  /// Throws if any has not been taken.
  void Finish(const char* remark = "") const {
    if (left_.empty()) return;
    const nb::str name = nb::repr(left_.keys()[0]);
    throw nb::type_error(
        fmt::format("unexpected keyword argument {}{}", name.c_str(), remark).c_str());
  }

  void Register(const std::string& name, bool* value, const std::string& /*help*/) override {
    Take(name, value);
  }
  void Register(const std::string& name, int32* value, const std::string& /*help*/) override {
    Take(name, value);
  }
  void Register(const std::string& name, uint32* value, const std::string& /*help*/) override {
    Take(name, value);
  }
  void Register(const std::string& name, float* value, const std::string& /*help*/) override {
    Take(name, value);
  }
  void Register(const std::string& name, double* value, const std::string& /*help*/) override {
    Take(name, value);
  }
  void Register(const std::string& name, std::string* value, const std::string& /*help*/) override {
    Take(name, value);
  }

 private:
  nb::dict left_;
};

}  // namespace doppio::python

/// Takes the member of `options` that has the keyword's name.
#define DOPPIO_TAKE(name) keywords.Take(#name, &options.name)
