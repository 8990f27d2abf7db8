/// Kaldi's interface between a class that has options and whatever parses them.
#pragma once

#include <string>

#include "doppio/base/types.h"

namespace doppio {

/// What a class registers its options with. Each value must outlive the parsing.
class DOPPIO_API OptionsItf {
 public:
  virtual ~OptionsItf() = default;

  virtual void Register(const std::string& name, bool* value, const std::string& help) = 0;
  virtual void Register(const std::string& name, int32* value, const std::string& help) = 0;
  virtual void Register(const std::string& name, uint32* value, const std::string& help) = 0;
  virtual void Register(const std::string& name, float* value, const std::string& help) = 0;
  virtual void Register(const std::string& name, double* value, const std::string& help) = 0;
  virtual void Register(const std::string& name, std::string* value, const std::string& help) = 0;
};

}  // namespace doppio
