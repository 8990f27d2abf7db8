// Walking a table.

#include <future>

#include "base/check.h"
#include "base/text.h"
#include "doppio/base/log.h"
#include "io/table/script.h"

namespace doppio::detail {
namespace {

class ArchiveSource : public TableSource {
 public:
  ArchiveSource(const Rspecifier& specifier, Pipes pipes, const Codec& codec)
      : input_(ParseInputName(specifier.name, pipes)),
        codec_(codec),
        permissive_(specifier.permissive) {}

  TableEntry Next() override {
    if (std::exchange(ended_, true)) return {};
    bool has_key = false;
    try {
      std::string key = ReadKey();
      if (key.empty()) return {};
      key_ = key;
      has_key = true;
      offset_ = input_.Offset();
      TableEntry entry{std::move(key), codec_.read(&input_, /*alone=*/false)};
      ended_ = false;
      return entry;
    } catch (const OutOfMemoryError&) {
      throw;
    } catch (Error& error) {
      const std::string key =
          key_.empty() ? "" : fmt::format(", {} {}", has_key ? "key" : "after key", Quote(key_));
      const std::string message =
          fmt::format("{}{}, offset {}: {}", input_.Name(), key, offset_, error.what());
      if (!permissive_) Rethrow(error, "{}", message);
      Warn(message + "; taking that as its end");
    }
    return {};
  }

 private:
  static bool IsSpace(int c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

  /// A text matrix starts with a bracket, which a key would not.
  bool IsLoneObject() {
    const int first = input_.sgetc();
    return (first == '\0' && input_.Peek(1) == 'B') || (first == '[' && IsSpace(input_.Peek(1)));
  }

  /// Empty at the end.
  std::string ReadKey() {
    constexpr size_t kMaxBytes = 4096;
    for (input_.SkipByteOrderMark(); IsSpace(input_.sgetc()); input_.SkipByteOrderMark())
      input_.sbumpc();
    offset_ = input_.Offset();
    std::string key;
    if (input_.sgetc() == EOF) return key;
    if (key_.empty() && IsLoneObject()) {
      Fail("it is one object with no key, not an archive; leave out ark: before its name");
    }
    for (int c = input_.sgetc(); !IsSpace(c); c = input_.snextc()) {
      if (c == EOF) Fail("the data end within the key {}{}", Quote(key), LineAdvice(key));
      key += static_cast<char>(c);
      if (c < ' ' || key.size() > kMaxBytes) {
        const std::string cause = fmt::format("expected a key but found {}", Quote(key));
        key_.empty() ? input_.FailAsOtherFormat(cause) : Fail("{}", cause);
      }
    }
    if (input_.sgetc() == ' ' || input_.sgetc() == '\t') {
      input_.sbumpc();
    } else if (const std::string advice = LineAdvice(key); !advice.empty() && IsUtf8(key)) {
      Fail("the key {} is alone on its line{}", Quote(key),
           advice);  // It would pass for an empty entry.
    }
    return key;
  }

  Input input_;
  const Codec& codec_;
  bool permissive_;
  bool ended_ = false;
  std::string key_;
  int64 offset_ = 0;
};

class ScriptSource : public TableSource {
 public:
  ScriptSource(const Rspecifier& specifier, Pipes pipes, const Codec& codec)
      : script_(specifier.name, pipes), loader_(codec, pipes), permissive_(specifier.permissive) {}

  TableEntry Next() override {
    while (const std::optional<ScriptLine> line = script_.Next()) {
      if (AnyObject object = loader_.Load(script_, *line, permissive_)) {
        return {line->key, std::move(object)};
      }
    }
    return {};
  }

  TableEntry NextKey() override {
    if (permissive_) return Next();  // Only reading tells whether the entry counts.
    unread_ = script_.Next();
    return {unread_ ? unread_->key : "", nullptr};
  }

  AnyObject Load() override { return loader_.Load(script_, unread_.value(), permissive_); }

 private:
  std::optional<ScriptLine> unread_;
  ScriptReader script_;
  ObjectLoader loader_;
  bool permissive_;
};

/// Reads one entry ahead, on another thread.
class BackgroundSource : public TableSource {
 public:
  explicit BackgroundSource(std::unique_ptr<TableSource> source) : source_(std::move(source)) {}

  ~BackgroundSource() override {
    // After a fork the other thread is gone, so it cannot be joined, and may have left half a step.
    if (maker_.IsThisProcess()) return;
    std::ignore = new (std::nothrow) std::pair(std::move(ahead_), std::move(source_));
  }

  TableEntry Next() override {
    WithLocation("a table with bg", [&] { maker_.Check(); });
    TableEntry entry = ahead_.valid() ? ahead_.get() : source_->Next();
    if (entry.object != nullptr) {
      ahead_ = std::async(std::launch::async, [this] { return source_->Next(); });
    }
    return entry;
  }

 private:
  std::unique_ptr<TableSource> source_;
  std::future<TableEntry> ahead_;
  Maker maker_;
};

}  // namespace

std::unique_ptr<TableSource> TableSource::Open(const std::string& rspecifier, Pipes pipes,
                                               const Codec& codec) {
  const Rspecifier specifier = ParseRspecifier(rspecifier);
  std::unique_ptr<TableSource> source;
  if (specifier.is_script) {
    source = std::make_unique<ScriptSource>(specifier, pipes, codec);
  } else {
    source = std::make_unique<ArchiveSource>(specifier, pipes, codec);
  }
  if (specifier.background) return std::make_unique<BackgroundSource>(std::move(source));
  return source;
}

}  // namespace doppio::detail
