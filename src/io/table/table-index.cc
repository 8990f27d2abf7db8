// Looking up keys in a table.

#include "base/check.h"
#include "base/text.h"
#include "io/table/script.h"

namespace doppio::detail {
namespace {

[[noreturn]] void FailAbsent(const std::string& table, const std::string& key) {
  Fail("{}: has no key {}", table, Quote(key));
}

class ArchiveIndex : public TableIndex {
 public:
  ArchiveIndex(const std::string& rspecifier, Pipes pipes, const Codec& codec)
      : name_(rspecifier),
        promises_(ParseRspecifier(rspecifier)),
        source_(TableSource::Open(rspecifier, pipes, codec)) {}

  bool Has(const std::string& key) override { return Find(key) != nullptr; }

  const void* Get(const std::string& key) override {
    const void* object = Find(key);
    if (object == nullptr) FailAbsent(name_, key);
    asked_was_used_ = true;
    return object;
  }

 private:
  const void* Find(const std::string& key) {
    if (key != asked_) MoveOnTo(key);
    while (!ended_ && !kept_.contains(key) && !(promises_.sorted && last_read_ > key)) ReadOne();
    const auto found = kept_.find(key);
    if (found == kept_.end()) return nullptr;
    if (found->second == nullptr) {
      Fail("{}: the key {} is asked for again, though the specifier promises o", name_, Quote(key));
    }
    return found->second.get();
  }

  /// Frees what the promises say will not be asked for.
  void MoveOnTo(const std::string& key) {
    if (promises_.called_sorted && key < asked_) {
      Fail("{}: the key {} is asked for after {}, though the specifier promises cs", name_,
           Quote(key), Quote(asked_));
    }
    if (std::exchange(asked_was_used_, false) && promises_.once) kept_[asked_] = nullptr;
    if (promises_.called_sorted) kept_.erase(kept_.begin(), kept_.lower_bound(key));
    asked_ = key;
  }

  void ReadOne() {
    TableEntry entry = source_->Next();
    ended_ = entry.object == nullptr;
    if (ended_) return;
    if (entry.key == last_read_ || kept_.contains(entry.key)) {
      Fail("{}: has the key {} twice", name_, Quote(entry.key));
    }
    if (promises_.sorted && entry.key < last_read_) {
      Fail("{}: the key {} comes after {}, though the specifier promises s", name_,
           Quote(entry.key), Quote(last_read_));
    }
    last_read_ = entry.key;
    if (!promises_.called_sorted || entry.key >= asked_) kept_[entry.key] = std::move(entry.object);
  }

  std::string name_;
  Rspecifier promises_;
  std::unique_ptr<TableSource> source_;
  std::map<std::string, AnyObject> kept_;  ///< null once it has had its one use
  std::string last_read_;
  std::string asked_;
  bool asked_was_used_ = false;
  bool ended_ = false;
};

class ScriptIndex : public TableIndex {
 public:
  ScriptIndex(const Rspecifier& specifier, Pipes pipes, const Codec& codec)
      : script_(specifier.name, pipes),
        lines_(script_.ReadAll(specifier.sorted)),
        loader_(codec, pipes),
        permissive_(specifier.permissive) {}

  bool Has(const std::string& key) override {
    return permissive_ ? Find(key) != nullptr : lines_.contains(key);
  }

  const void* Get(const std::string& key) override {
    const void* object = Find(key);
    if (object == nullptr) FailAbsent(script_.Name(), key);
    return object;
  }

 private:
  const void* Find(const std::string& key) {
    const auto line = lines_.find(key);
    if (line == lines_.end()) return nullptr;
    if (last_.key != key) {
      last_ = {};
      last_.object = loader_.Load(script_, line->second, permissive_);
      last_.key = key;
    }
    return last_.object.get();
  }

  ScriptReader script_;
  std::map<std::string, ScriptLine> lines_;
  ObjectLoader loader_;
  bool permissive_;
  TableEntry last_;
};

}  // namespace

std::unique_ptr<TableIndex> TableIndex::Open(const std::string& rspecifier, Pipes pipes,
                                             const Codec& codec) {
  const Rspecifier specifier = ParseRspecifier(rspecifier);
  if (specifier.is_script) return std::make_unique<ScriptIndex>(specifier, pipes, codec);
  return std::make_unique<ArchiveIndex>(rspecifier, pipes, codec);
}

}  // namespace doppio::detail
