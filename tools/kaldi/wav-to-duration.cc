#include <algorithm>
#include <cmath>

#include "doppio/base/log.h"
#include "io/audio/audio-stream.h"
#include "kaldi/kaldi-commands.h"

namespace doppio::tools {

int WavToDuration(KaldiProgram& program) {
  bool read_entire_file = false;
  program.Register("read-entire-file", &read_entire_file,
                   "Does nothing: the duration is always that of the samples that are there");
  program.Start();
  auto in = program.Reader<detail::AudioLength>(1);
  auto out = program.Writer<float>(2);
  double total = 0, shortest = INFINITY, longest = 0;
  int64 count = 0;
  for (; !in.Done(); in.Next(), program.CountDone(), ++count) {
    const float seconds =
        static_cast<float>(in.Value().frames) / static_cast<float>(in.Value().sample_rate);
    out.Write(in.Key(), seconds);
    total += seconds;
    shortest = std::min<double>(shortest, seconds);
    longest = std::max<double>(longest, seconds);
  }
  if (count > 0) {
    detail::Log(fmt::format("The mean duration is {:g} s, from {:g} to {:g}",
                            total / static_cast<double>(count), shortest, longest));
  }
  return program.Finish(KaldiProgram::kEmptyFails, &out);
}

}  // namespace doppio::tools
