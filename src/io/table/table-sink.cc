// Writing a table.

#include <algorithm>
#include <exception>

#include "base/check.h"
#include "base/text.h"
#include "doppio/base/log.h"
#include "io/stream/files.h"
#include "io/stream/output.h"
#include "io/table/script.h"

namespace doppio::detail {
namespace {

class Sink : public TableSink {
 public:
  Sink(const std::string& wspecifier, Pipes pipes, const Codec& codec)
      : name_(wspecifier), specifier_(ParseWspecifier(wspecifier)), pipes_(pipes), codec_(codec) {
    if (!specifier_.archive) {
      targets_ = ScriptReader(specifier_.script.value(), pipes, ScriptReader::kOutputs)
                     .ReadAll(/*sorted=*/false);
      return;
    }
    const StreamName archive = ParseOutputName(*specifier_.archive, pipes);
    const Output::Mode mode = specifier_.flush ? Output::kLive : Output::kPlain;
    if (specifier_.script) {
      const StreamName script = ParseOutputName(*specifier_.script, pipes);
      if (archive.kind != StreamName::kFile) {
        Warn(fmt::format("{}: the archive is not a file, so the offsets are of no use", name_));
      } else if (script.kind == StreamName::kFile && IsSameFile(script.text, archive.text)) {
        Fail("{}: the archive and the scp file need different names", name_);
      }
      script_.emplace(script, mode);
    }
    archive_.emplace(archive, mode);
  }

  ~Sink() override {
    try {
      if (state_ != kOpen || !maker_.IsThisProcess()) return;
      std::uncaught_exceptions() > exceptions_ ? Flush() : Close();
    } catch (const std::exception& error) {
      LogError(error.what());
    }
  }

  void Write(const std::string& key, const void* object) override {
    if (key.empty() || std::ranges::any_of(key, [](uint8 c) { return c <= ' '; })) {
      Fail("{}: the key {} is not one word", name_, Quote(key));
    }
    Guarded([&] { archive_ ? WriteEntry(key, object, &*archive_) : WriteFile(key, object); });
    if (specifier_.flush) Flush();
  }

  void Flush() override {
    Guarded([&] {
      if (archive_) archive_->Flush();
      if (specifier_.flush) WriteLines();
    });
  }

  void Close() override {
    if (state_ == kClosed) return;
    Guarded([&] {
      if (archive_) archive_->Finish();
      // Both files are on the disk before either replaces an old one.
      if (script_ && script_->IsStaged()) {
        WriteLines();
        script_->Finish();
      }
      if (archive_) archive_->Close();
      WriteLines();
      if (script_) script_->Close();
    });
    state_ = kClosed;
  }

  void Discard() noexcept override {
    archive_.reset();
    script_.reset();
    state_ = kClosed;
  }

 private:
  enum State { kOpen, kBroken, kClosed };

  /// A failure may leave half an entry, so nothing may follow it.
  template <class Work>
  void Guarded(Work work) {
    if (state_ != kOpen) {
      Fail("{}: {}", name_, state_ == kClosed ? "is closed" : "an earlier write failed");
    }
    WithLocation(name_, [&] { maker_.Check(); });
    state_ = kBroken;
    work();
    state_ = kOpen;
  }

  void WriteEntry(const std::string& key, const void* object, Output* archive) {
    archive->Stream() << key << ' ';
    if (script_) {
      lines_ += fmt::format("{} {}:{}\n", key, specifier_.archive.value(), archive->Offset());
    }
    WithLocation("key " + Quote(key),
                 [&] { codec_.write(archive->Stream(), specifier_.binary, object); });
  }

  void WriteFile(const std::string& key, const void* object) {
    const auto line = targets_.find(key);
    if (line != targets_.end()) {
      WriteAnyObject(line->second.target, pipes_, codec_, specifier_.binary, object);
    } else if (!specifier_.permissive) {
      Fail("{}: lists no file for the key {}", name_, Quote(key));
    }
  }

  void WriteLines() {
    if (!script_) return;
    script_->Stream() << std::exchange(lines_, {});
    script_->Flush();
  }

  std::string name_;
  Wspecifier specifier_;
  Pipes pipes_;
  const Codec& codec_;
  std::optional<Output> archive_;
  std::optional<Output> script_;
  std::string lines_;  ///< held back until a reader could follow their offsets
  std::map<std::string, ScriptLine> targets_;
  State state_ = kOpen;
  Maker maker_;
  int exceptions_ = std::uncaught_exceptions();
};

}  // namespace

std::unique_ptr<TableSink> TableSink::Open(const std::string& wspecifier, Pipes pipes,
                                           const Codec& codec) {
  return std::make_unique<Sink>(wspecifier, pipes, codec);
}

void WriteAnyObject(const std::string& wxfilename, Pipes pipes, const Codec& codec, bool binary,
                    const void* object) {
  Output output(ParseOutputName(wxfilename, pipes));
  codec.write(output.Stream(), binary, object);
  output.Close();
}

}  // namespace doppio::detail
