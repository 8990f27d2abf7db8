#include "kaldi/kaldi-program.h"

#include "base/text.h"
#include "doppio/base/log.h"
#include "doppio/cudamatrix/cu-device.h"
#include "doppio/runtime/threads.h"
#include "io/stream/output.h"
#include "kernels/gemm.h"

namespace doppio::tools {
namespace {

std::string UsageOf(const KaldiCommand& command) {
  return fmt::format("{0}.\nUsage: {1} [options] {2}\nExample:\n  doppio {1} {3}\n",
                     command.summary, command.name, command.arguments, command.example);
}

class UsageError : public Error {
 public:
  using Error::Error;
};

}  // namespace

int RunKaldiCommand(const KaldiCommand& command, std::span<char*> words) {
  detail::LogAsKaldiProgram(command.name);
  try {
    const detail::WarningCap cap;
    KaldiProgram program(command, words);
    return command.run(program);
  } catch (const UsageError& error) {
    detail::LogError(error.what());
    return 1;
  } catch (const std::bad_alloc&) {
    detail::LogError("out of host memory");
  } catch (const std::exception& error) {
    detail::LogError(error.what());
  }
  return 255;
}

KaldiProgram::KaldiProgram(const KaldiCommand& command, std::span<char*> words)
    : ParseOptions(UsageOf(command).c_str()), command_(command), words_(words) {
  Register("allow-pipes", &allow_pipes_, "Run the commands that an scp file lists");
  Register("use-gpu", &use_gpu_, "yes, no, optional or wait; programs that only copy ignore it");
  Register("plain-fp32", &detail::kernels::plain_fp32,
           "On a Hopper GPU, multiply floats in plain FP32, which is slower");
  Register("threads", &threads_, "CPU threads; 0 is one a core. Results do not change");
}

void KaldiProgram::RegisterOutput(const std::string& name, std::string* wspecifier,
                                  const std::string& help) {
  Register(name, wspecifier, help);
  optional_outputs_.push_back(wspecifier);
}

void KaldiProgram::Start() {
  Read(static_cast<int>(words_.size()), words_.data());
  if (NumArgs() < command_.min_arguments || NumArgs() > command_.max_arguments) {
    PrintUsage();
    detail::Fail<UsageError>("expected {}, after any options, but found {} arguments",
                             command_.arguments, NumArgs());
  }
  detail::WithLocation("--threads", [&] { SetNumThreads(threads_); });
  GuardOutputs();
}

void KaldiProgram::GuardOutputs() {
  if (NumArgs() < 2) return;
  guard_.Add(GetArg(NumArgs()));
  for (const std::string* output : optional_outputs_) guard_.Add(*output);
  if (command_.rewritten_argument > 0) {
    guard_.AllowInPlace(GetArg(command_.rewritten_argument), GetArg(NumArgs()));
  }
  // Config files were read before the guard knew the outputs.
  constexpr std::string_view kConfig = "--config=";
  for (const std::string_view word : words_) {
    if (word.starts_with(kConfig)) detail::OutputGuard::CheckInput(word.substr(kConfig.size()));
  }
}

void KaldiProgram::WriteText(const std::string& wxfilename, std::string_view text) const {
  detail::Output out(detail::ParseOutputName(wxfilename, AllowedPipes()));
  out.Stream() << text;
  out.Close();
}

void KaldiProgram::SelectDevice() const {
  CuDevice::Instantiate().SelectGpuId(detail::LowerCase(use_gpu_));
}

void KaldiProgram::Skip(std::string_view key, std::string_view reason) {
  detail::Warn(fmt::format("skipping {}: {}", detail::Quote(key), reason));
  ++skipped_;
}

void KaldiProgram::Report(bool succeeded) const {
  detail::Log(fmt::format("Done {} out of {} entries", done_, done_ + skipped_));
  const char* cause = skipped_ == 0 ? "the input is empty" : "every entry was skipped";
  if (!succeeded) {
    detail::LogError(fmt::format("nothing was written, since {}", cause));
  } else if (done_ == 0) {
    detail::Warn(cause);
  }
}

}  // namespace doppio::tools
