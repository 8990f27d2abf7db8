/// How a component of nnet3 lists its fields once, for its config line, for reading and for
/// writing.
#pragma once

#include <utility>

#include "doppio/nnet/component.h"

namespace doppio::detail::nnet3 {

using Pairs = std::vector<std::pair<int32, int32>>;

/// Visits a component's fields in the order of its file. In a file the field MaxChange follows the
/// token <MaxChange>, and in a config the key max-change. A field that is absent keeps its value.
class Fields {
 public:
  enum Rule {
    kStored,    ///< it is in every file, and is no key
    kKey,       ///< it is in every file, and a config may give it
    kRequired,  ///< it is in every file and every config
    kNewer,     ///< as kStored, but older files lack it
    kNewerKey,  ///< as kKey, but older files lack it
  };

  explicit Fields(ConfigLine* config) : config_(config) {}
  explicit Fields(FieldReader* in) : in_(in) {}
  Fields(std::ostream* out, bool binary) : out_(out), binary_(binary) {}

  /// Each is null unless that is where the values come from.
  ConfigLine* Config() const { return config_; }
  FieldReader* File() const { return in_; }
  bool IsWriting() const { return out_ != nullptr; }

  /// `key` is for one that does not follow from the name.
  template <class T>
  void operator()(std::string_view name, T* value, Rule rule, const char* key = nullptr) {
    if (config_ != nullptr) {
      const std::string own = key != nullptr ? key : KeyOf(name);
      const bool is_key = rule != kStored && rule != kNewer;
      if (rule == kRequired || (is_key && config_->Has(own))) Take(own, value);
    } else if (rule < kNewer || in_ == nullptr) {
      Token(name);
      Bare(value);
    } else if (in_->Accept(TokenOf(name))) {
      Bare(value);
    }
  }

  /// A key that files leave out when it has its usual value.
  template <class T>
  void Unless(std::string_view name, T* value, T usual, const char* key = nullptr) {
    if (!IsWriting()) *value = usual;
    if (!IsWriting() || *value != usual) (*this)(name, value, kNewerKey, key);
  }

  /// A boolean that a file gives by the presence of its token.
  void Flag(std::string_view name, bool* value);
  void Token(std::string_view name);

  /// A value in a file that has no token of its own.
  template <class T>
  void Bare(T* value) {
    if constexpr (std::is_same_v<T, Pairs>) {
      if (config_ == nullptr) IsWriting() ? WritePairs(*value) : ReadPairs(value);
    } else if (in_ != nullptr) {
      *value = in_->Value<T>();
    } else if (IsWriting()) {
      WriteValue(*out_, binary_, *value);
    }
  }

  /// The fields with which every component that learns begins.
  void Update(UpdateOptions* options, bool* is_gradient);

 private:
  static std::string KeyOf(std::string_view name);
  static std::string TokenOf(std::string_view name) { return "<" + std::string(name) + ">"; }

  template <class T>
  void Take(const std::string& key, T* value) {
    if constexpr (std::is_same_v<T, int32>) *value = config_->TakeInt(key);
    if constexpr (std::is_same_v<T, float>) *value = config_->TakeFloat(key);
    if constexpr (std::is_same_v<T, bool>) *value = config_->TakeBool(key);
    if constexpr (std::is_same_v<T, std::vector<int32>>) *value = config_->TakeInts(key);
  }

  void WritePairs(const Pairs& pairs);
  void ReadPairs(Pairs* pairs);

  ConfigLine* config_ = nullptr;
  FieldReader* in_ = nullptr;
  std::ostream* out_ = nullptr;
  bool binary_ = false;
};

/// Completes a component that has a kType and a method Visit(Fields&).
template <class Class>
class Stored final : public Class {
 public:
  explicit Stored(ConfigLine* config) { VisitWith(Fields(config)); }
  explicit Stored(FieldReader* in) { VisitWith(Fields(in)); }

  std::string_view Type() const override { return Class::kType; }
  void WriteFields(std::ostream& out, bool binary) const override {
    const_cast<Stored*>(this)->VisitWith(Fields(&out, binary));  // Writing changes nothing.
  }

 private:
  void VisitWith(Fields fields) { Class::Visit(fields); }
};

/// The base of the components that keep their width.
class SameWidth : public Component {
 public:
  int32 InputDim() const override { return dim_; }
  int32 OutputDim() const override { return dim_; }

 protected:
  void VisitDim(Fields& fields);

  int32 dim_ = 0;
};

/// The mode that a file records for Kaldi. Here the mode comes with each pass.
struct StoredTestMode {
  bool test_mode = false;
};

}  // namespace doppio::detail::nnet3
