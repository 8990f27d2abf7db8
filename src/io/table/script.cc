#include "io/table/script.h"

#include "base/check.h"
#include "base/text.h"
#include "doppio/base/log.h"
#include "io/stream/output-guard.h"

namespace doppio::detail {

namespace {

/// Without the range in brackets that may end it.
std::string_view WithoutRange(std::string_view name) {
  return name.ends_with(']') ? name.substr(0, name.rfind('[')) : name;
}

}  // namespace

std::string ScriptLine::Path() const {
  try {
    const StreamName name = ParseInputName(WithoutRange(target), Pipes::kAll);
    return name.kind == StreamName::kFile ? name.text : "";
  } catch (const Error&) {
    return "";  // It is reported if it comes to be read.
  }
}

ScriptReader::ScriptReader(const std::string& rxfilename, Pipes pipes, Role role)
    : pipes_(pipes),
      input_(ParseInputName(rxfilename, pipes)),
      lines_(&input_, LineReader::kBytes),
      is_guarded_(role == kInputs && OutputGuard::IsWatching()) {
  if (!is_guarded_ || !input_.BytesLeft()) return;
  // A file is gone through at once, before any work is done or any output is written.
  const LineReader at_start = lines_;
  const int64 start = input_.Offset();
  while (Next()) {
  }
  input_.Seek(start);
  lines_ = at_start;
  is_guarded_ = false;
}

std::optional<ScriptLine> ScriptReader::Next() {
  const std::optional<Line> line = lines_.NextEntry(LineReader::kHashKeys);
  if (!line) return std::nullopt;
  const std::string_view text = line->text;
  const size_t key_end = text.find_first_of(kWhitespace);
  if (key_end == std::string_view::npos) {
    Fail("{}: expected a key and a file with a space between, but found {}{}",
         lines_.Location(line->number), Quote(text), LineAdvice(text));
  }
  ScriptLine result{std::string(text.substr(0, key_end)), std::string(Trim(text.substr(key_end))),
                    line->number};
  WithLocation(lines_.Location(line->number), [&] {
    CheckListedName(WithoutRange(result.target), pipes_);
    if (!is_guarded_) return;
    const std::string path = result.Path();
    if (std::exchange(last_guarded_, path) != path) OutputGuard::CheckInput(path);
  });
  return result;
}

std::map<std::string, ScriptLine> ScriptReader::ReadAll(bool sorted) {
  std::map<std::string, ScriptLine> all;
  while (const std::optional<ScriptLine> line = Next()) {
    const auto [where, is_new] = all.emplace(line->key, *line);
    if (!is_new) Fail("{}: it is on line {} too", Location(*line), where->second.number);
    if (sorted && std::next(where) != all.end()) {
      Fail("{}: it is out of order, though the specifier promises s", Location(*line));
    }
  }
  return all;
}

std::string ScriptReader::Location(const ScriptLine& line) const {
  return fmt::format("{}:{}: key {}", Name(), line.number, Quote(line.key));
}

AnyObject ObjectLoader::Load(std::string_view name) {
  const std::string_view whole = WithoutRange(name);
  if (codec_.cut == nullptr || whole == name) return LoadWhole(ParseInputName(name, pipes_));
  if (whole_ == nullptr || whole_name_ != whole) {
    whole_ = nullptr;
    whole_name_ = whole;
    whole_ = LoadWhole(ParseInputName(whole_name_, pipes_));
  }
  const std::string_view range = name.substr(whole.size() + 1, name.size() - whole.size() - 2);
  return WithLocation(name, [&] { return codec_.cut(whole_.get(), range); });
}

AnyObject ObjectLoader::Load(const ScriptReader& script, const ScriptLine& line, bool permissive) {
  try {
    return Load(line.target);
  } catch (const OutOfMemoryError&) {
    throw;
  } catch (Error& error) {
    const std::string message = fmt::format("{}: {}{}", script.Location(line), error.what(),
                                            LineAdvice(line.key + " " + line.target));
    if (!permissive) Rethrow(error, "{}", message);
    Warn(message + "; leaving it out");
  }
  return nullptr;
}

AnyObject ObjectLoader::LoadWhole(const StreamName& name) {
  if (!name.offset) {
    Input input(name);
    return WithLocation(input.Name(), [&] {
      AnyObject object = codec_.read(&input, /*alone=*/true);
      input.Finish();
      return object;
    });
  }
  if (!archive_ || archive_->Name() != name.text) archive_.emplace(name);
  return WithLocation(fmt::format("{}, offset {}", name.text, *name.offset), [&] {
    archive_->Seek(*name.offset);
    return codec_.read(&*archive_, /*alone=*/false);
  });
}

AnyObject ReadAnyObject(const std::string& rxfilename, Pipes pipes, const Codec& codec) {
  return ObjectLoader(codec, pipes).Load(rxfilename);
}

}  // namespace doppio::detail
