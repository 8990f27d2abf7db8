// Standard input and output are std::cin and std::cout, as in Kaldi. A program may use those
// directly too, or open them several times, and a buffer of our own would reorder or lose bytes.

#include "doppio/compat/alone/streams.h"

#include <cerrno>
#include <cstring>
#include <iostream>
#include <optional>

#include "base/text.h"
#include "compat/resource.h"
#include "doppio/base/log.h"
#include "io/stream/input.h"
#include "io/stream/output.h"

namespace doppio::compat {
namespace {

using detail::Fail;
using detail::StreamName;

/// An input whose stream goes to a program's own code, which may seek, and does not add the name to
/// errors.
class ProgramInput : public detail::Input {
 public:
  using detail::Input::Input;

  /// Throws if a command has been read to its end, and had failed.
  void CheckCommand() const {
    if (!failure_.empty()) Fail("{}: {}", Name(), failure_);
  }

  int32 TakeStatus() {
    failure_.clear();
    return CloseCommand();
  }

 private:
  void OnFailedCommand(const std::string& message) override {
    failure_ = message;
    detail::Warn(fmt::format("{}: {}", Name(), message));
  }

  int_type underflow() override {
    return detail::WithLocation(Name(), [&] { return detail::Input::underflow(); });
  }

  pos_type seekoff(off_type offset, std::ios::seekdir origin, std::ios::openmode which) override {
    if (origin == std::ios::cur && offset == 0) return Offset();
    if (origin != std::ios::beg) offset += Offset();
    return seekpos(offset + (origin == std::ios::end ? BytesLeft().value_or(0) : 0), which);
  }

  pos_type seekpos(pos_type position, std::ios::openmode /*which*/) override {
    if (!BytesLeft() || position < 0) return -1;
    Seek(position);
    return position;
  }

  std::string failure_;
};

class OpenInput : public Resource {
 public:
  explicit OpenInput(const std::string& rxfilename) {
    const StreamName name = detail::ParseInputName(rxfilename, Pipes::kAll);
    if (name.kind != StreamName::kStandard) input_.emplace(name);
  }

  std::istream& Stream() { return input_ ? input_->Stream() : std::cin; }
  int32 TakeStatus() { return input_ ? input_->TakeStatus() : 0; }

 private:
  void Finish() override {
    if (input_) input_->CheckCommand();
  }

  std::optional<ProgramInput> input_;
};

/// An output whose stream goes to a program's own code, which may flush it and ask for its offset.
class ProgramOutput : public detail::Output {
 public:
  using detail::Output::Output;

 private:
  int sync() override {
    if (!IsStaged()) Flush();
    return 0;
  }

  pos_type seekoff(off_type offset, std::ios::seekdir origin, std::ios::openmode which) override {
    if (origin == std::ios::cur && offset == 0) return Offset();
    if (origin == std::ios::end) return -1;
    return seekpos(offset + (origin == std::ios::cur ? Offset() : 0), which);
  }

  pos_type seekpos(pos_type position, std::ios::openmode /*which*/) override {
    if (!IsStaged() || position < 0) return -1;
    Seek(position);
    return position;
  }
};

class OpenOutput : public Resource {
 public:
  explicit OpenOutput(const std::string& wxfilename) : label_(PrintableWxfilename(wxfilename)) {
    const StreamName name = detail::ParseOutputName(wxfilename, Pipes::kAll);
    if (name.kind != StreamName::kStandard) output_.emplace(name);
  }

  std::ostream& Stream() { return output_ ? output_->Stream() : std::cout; }

 private:
  void Finish() override {
    if (Stream().fail()) Fail("cannot write {}: an earlier write failed", label_);
    if (output_) return output_->Close();
    if (!std::cout.flush()) Fail("cannot write {}: {}", label_, std::strerror(errno));
  }

  std::string label_;
  std::optional<ProgramOutput> output_;
};

std::string Printable(const std::string& name, const char* standard) {
  return name.empty() || name == "-" ? standard : detail::ShellWord(name);
}

}  // namespace

Input::Input(const std::string& rxfilename, bool* binary) {
  auto input = std::make_unique<OpenInput>(rxfilename);
  if (binary != nullptr && !InitKaldiInputStream(input->Stream(), binary)) {
    Fail("{}: not a Kaldi file: it starts with NUL, but no B follows",
         PrintableRxfilename(rxfilename));
  }
  handle_ = Resource::Own(std::move(input));
}

bool Input::Open(const std::string& rxfilename, bool* binary) {
  handle_.reset();
  return Succeeds([&] { *this = Input(rxfilename, binary); });
}

std::istream& Input::Stream() { return Opened<OpenInput>(__func__, handle_).Stream(); }

int32 Input::Close() {
  const Handle closing = std::move(handle_);
  return closing == nullptr ? 0 : Opened<OpenInput>(__func__, closing).TakeStatus();
}

Output::Output(const std::string& wxfilename, bool binary, bool marker)
    : handle_(Resource::Own(std::make_unique<OpenOutput>(wxfilename))) {
  if (marker) InitKaldiOutputStream(Stream(), binary);
}

bool Output::Open(const std::string& wxfilename, bool binary, bool marker) {
  handle_.reset();
  return Succeeds([&] { *this = Output(wxfilename, binary, marker); });
}

std::ostream& Output::Stream() { return Opened<OpenOutput>(__func__, handle_).Stream(); }

bool Output::Close() { return IsOpen() && CloseAndTell(&handle_); }

void ReadWith(const std::string& rxfilename, const std::function<void(std::istream&, bool)>& read) {
  const StreamName name = detail::ParseInputName(rxfilename, Pipes::kAll);
  std::optional<detail::Input> input;
  if (name.kind != StreamName::kStandard) input.emplace(name);
  detail::WithLocation(PrintableRxfilename(rxfilename), [&] {
    std::istream& in = input ? input->Stream() : std::cin;
    read(in, detail::ReadBinaryMarker(in));
    if (input) input->Finish();
  });
}

void WriteWith(const std::string& wxfilename, bool binary,
               const std::function<void(std::ostream&)>& write) {
  OpenOutput output(wxfilename);
  InitKaldiOutputStream(output.Stream(), binary);
  write(output.Stream());
  output.Close();
}

std::string PrintableRxfilename(const std::string& rxfilename) {
  return Printable(rxfilename, "standard input");
}

std::string PrintableWxfilename(const std::string& wxfilename) {
  return Printable(wxfilename, "standard output");
}

}  // namespace doppio::compat
