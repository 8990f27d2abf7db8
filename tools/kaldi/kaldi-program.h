/// What the programs with Kaldi's command line share.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "base/check.h"
#include "doppio/cudamatrix/cu-matrix.h"
#include "doppio/io/parse-options.h"
#include "doppio/io/table.h"
#include "doppio/nnet/acoustic-model.h"
#include "io/stream/output-guard.h"

namespace doppio::tools {

class KaldiProgram;

struct KaldiCommand {
  const char* name;
  const char* summary;
  const char* arguments;
  const char* example;  ///< what follows the name
  int min_arguments;
  int max_arguments;
  /// Registers its options, calls Start(), and returns the exit status.
  int (*run)(KaldiProgram& program);
  /// The argument that is of the same kind as the output, which may replace it; 0 if none is.
  int rewritten_argument = 0;
};

/// `words` starts with the command's name. Returns Kaldi's exit status.
int RunKaldiCommand(const KaldiCommand& command, std::span<char*> words);

class KaldiProgram : public ParseOptions {
 public:
  KaldiProgram(const KaldiCommand& command, std::span<char*> words);

  /// For an option that names a table to write.
  void RegisterOutput(const std::string& name, std::string* wspecifier, const std::string& help);

  /// Reads the command line, whose last argument is the output if there are two or more. It does
  /// not return if the number of arguments is wrong.
  void Start();

  Pipes AllowedPipes() const { return allow_pipes_ ? Pipes::kAll : Pipes::kDirect; }

  template <class T>
  SequentialTableReader<T> Reader(int argument) const {
    return SequentialTableReader<T>(GetArg(argument), AllowedPipes());
  }

  template <class T>
  TableWriter<T> Writer(int argument) const {
    return TableWriter<T>(GetArg(argument), AllowedPipes());
  }

  /// None for an empty specifier.
  template <class Table>
  std::optional<Table> IfNamed(const std::string& specifier) const {
    if (specifier.empty()) return std::nullopt;
    return Table(specifier, AllowedPipes());
  }

  void WriteText(const std::string& wxfilename, std::string_view text) const;

  /// Starts the GPU if --use-gpu asks for it.
  void SelectDevice() const;

  /// Calls work(&in, &out) with both matrices where the work is to be done, and returns `out`.
  template <class Work>
  Matrix<float> OnDevice(Matrix<float> in, Work work) const {
    if (!detail::OnGpu(detail::Device{})) {
      Matrix<float> out;
      work(&in, &out);
      return out;
    }
    CuMatrix<float> gpu_in(in), gpu_out;
    work(&gpu_in, &gpu_out);
    return Matrix<float>(gpu_out);
  }

  void CountDone() { ++done_; }
  /// Warns, and counts it.
  void Skip(std::string_view key, std::string_view reason);

  /// Kaldi takes an empty input for a failure in some programs, and not in others. Here it is one
  /// too if it would empty an older output, since the cause is often a failure earlier in a pipe.
  enum EmptyInput { kEmptyFails, kEmptyPasses };

  /// Reports the counts, and closes the writers, which may be optional. If nothing was done it
  /// discards them, and returns 1.
  template <class... Writers>
  int Finish(EmptyInput empty, Writers*... writers) const {
    const bool succeeded =
        done_ > 0 || (skipped_ == 0 && empty == kEmptyPasses && !guard_.ReplacesData());
    if (succeeded) ((Writing(writers) != nullptr ? Writing(writers)->Flush() : void()), ...);
    const auto end = [&](auto* writer) {
      if (writer != nullptr) succeeded ? writer->Close() : writer->Discard();
    };
    (end(Writing(writers)), ...);
    Report(succeeded);
    return succeeded ? 0 : 1;
  }

 private:
  template <class T>
  static TableWriter<T>* Writing(TableWriter<T>* writer) {
    return writer;
  }
  template <class T>
  static TableWriter<T>* Writing(std::optional<TableWriter<T>>* writer) {
    return *writer ? &**writer : nullptr;
  }

  void GuardOutputs();
  void Report(bool succeeded) const;

  const KaldiCommand& command_;
  std::span<char*> words_;
  std::vector<const std::string*> optional_outputs_;
  detail::OutputGuard guard_;
  bool allow_pipes_ = true;
  std::string use_gpu_ = "no";
  int32 threads_ = 1;
  int64 done_ = 0;
  int64 skipped_ = 0;
};

/// Looks up an utterance's entry: its own, or with utt2spk its speaker's.
template <class T>
class SpeakerTable {
 public:
  SpeakerTable(const KaldiProgram& program, const std::string& table, const std::string& utt2spk)
      : table_(table, program.AllowedPipes()),
        speakers_(program.IfNamed<RandomAccessTableReader<std::string>>(utt2spk)) {}

  /// Null if there is none.
  const T* Find(const std::string& utterance) {
    if (speakers_ && !speakers_->HasKey(utterance)) return nullptr;
    const std::string key = speakers_ ? speakers_->Value(utterance) : utterance;
    return table_.HasKey(key) ? &table_.Value(key) : nullptr;
  }

 private:
  RandomAccessTableReader<T> table_;
  std::optional<RandomAccessTableReader<std::string>> speakers_;
};

/// These throw if the net has another format, and the second if it is a raw net.
Nnet ReadNet(const KaldiProgram& program, const std::string& name,
             NnetFormat format = NnetFormat::kNnet2);
AcousticModel ReadAcousticModel(const KaldiProgram& program, const std::string& name,
                                NnetFormat format = NnetFormat::kNnet2);

}  // namespace doppio::tools
