#include "doppio/io/audio-decoder.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <mutex>
#include <shared_mutex>

#include "doppio/base/check.h"
#include "doppio/base/text.h"

namespace doppio::detail {
namespace {

constexpr int64 kEndless = int64{1} << 62;
constexpr int64 kMaxBytesInMemory = int64{1} << 31;

template <class Real>
void CheckFinite(std::span<const Real> samples, int64 first_frame, int32 channels) {
  int wrong = 0;
  for (const Real x : samples) wrong |= std::abs(x) <= std::numeric_limits<Real>::max() ? 0 : 1;
  if (wrong == 0) return;
  const auto bad = std::ranges::find_if(samples, [](Real x) { return !std::isfinite(x); });
  Fail("sample {} is {}, which is not finite", first_frame + (bad - samples.begin()) / channels,
       *bad);
}

}  // namespace

AudioDecoder::AudioDecoder(Input* input, bool alone) : input_(input) {
  std::string lead(WavHeader::kLeadBytes, '\0');
  lead.resize(input->sgetn(lead.data(), std::ssize(lead)));
  if (WavHeader::Starts(lead)) {
    wav_ = WavHeader::Read(lead, input->Stream());
    data_start_ = input->Offset();
    if (wav_->raw_format != 0) {
      OpenSamples();
      return;
    }
    TakeIntoMemory(wav_->data_bytes.value_or(kEndless));
    memory_.insert(0, wav_->Bytes(static_cast<uint32>(memory_.size())));
  } else if (!alone) {
    Fail("expected a WAV file but found {}", Quote(lead));
  } else if (lead.empty()) {
    Fail("cannot be read as audio: it is empty");
  } else if (!input->BytesLeft()) {
    memory_ = lead;
    TakeIntoMemory(kEndless);
  }
  OpenWhole();
}

void AudioDecoder::OpenSamples() {
  const WavHeader& wav = wav_.value();
  length_ = std::min(wav.data_bytes.value_or(kEndless), input_->BytesLeft().value_or(kEndless));
  expected_ = length_ == kEndless ? 0 : length_ / wav.frame_bytes;
  info_ = {0, wav.sample_rate, wav.channels, wav.raw_format, 0, 0};
  if (!TryOpen()) Fail("cannot be read as audio of {} channels", wav.channels);
}

void AudioDecoder::OpenWhole() {
  length_ = memory_.empty() ? input_->Offset() + input_->BytesLeft().value_or(0) : memory_.size();
  const auto open = [&] {
    info_ = {};
    Seek(0, SEEK_SET);
    return TryOpen();
  };
  // The reason for a failed open is a global of libsndfile, so that open is done again, alone.
  static std::shared_mutex mutex;
  if (std::shared_lock shared(mutex); !open()) {
    shared.unlock();
    const std::unique_lock only(mutex);
    if (!open()) Fail("cannot be read as audio: {}", sf_strerror(nullptr));
  }
  expected_ = info_.frames == SF_COUNT_MAX ? 0 : info_.frames;
}

void AudioDecoder::TakeIntoMemory(int64 count) {
  char block[1 << 16];
  while (const int64 got = input_->sgetn(block, std::min<int64>(count, sizeof(block)))) {
    if (std::ssize(memory_) + got > kMaxBytesInMemory) {
      Fail("has over 2 GiB, the limit for compressed audio that is not in a file of its own");
    }
    memory_.append(block, got);
    count -= got;
  }
}

bool AudioDecoder::TryOpen() {
  static constexpr auto kSelf = [](void* self) { return static_cast<AudioDecoder*>(self); };
  SF_VIRTUAL_IO calls{
      [](void* self) -> sf_count_t { return kSelf(self)->length_; },
      [](sf_count_t offset, int whence, void* self) { return kSelf(self)->Seek(offset, whence); },
      [](void* to, sf_count_t count, void* self) {
        return kSelf(self)->Fetch(static_cast<char*>(to), count);
      },
      nullptr, [](void* self) -> sf_count_t { return kSelf(self)->position_; }};
  file_.reset(sf_open_virtual(&calls, SFM_READ, &info_, this));
  if (failure_) std::rethrow_exception(failure_);
  return file_ != nullptr;
}

sf_count_t AudioDecoder::Seek(sf_count_t offset, int whence) {
  const int64 from = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? position_ : length_;
  if (offset < -from || offset > kEndless - from) return -1;
  return position_ = from + offset;
}

sf_count_t AudioDecoder::Fetch(char* to, sf_count_t count) try {
  count = std::min(count, length_ - position_);
  if (count <= 0) return 0;
  if (memory_.empty()) {
    if (input_->Offset() != data_start_ + position_) input_->Seek(data_start_ + position_);
    count = input_->sgetn(to, count);
  } else {
    memory_.copy(to, count, position_);
  }
  position_ += count;
  return count;
} catch (...) {
  failure_ = std::current_exception();
  return 0;
}

template <class Real>
std::span<const Real> AudioDecoder::Read(std::vector<Real>* block) {
  const sf_count_t wanted = std::max((1 << 13) / Channels(), 1);
  block->resize(wanted * Channels());
  sf_count_t got = 0;
  if constexpr (std::is_same_v<Real, float>) {
    got = sf_readf_float(file_.get(), block->data(), wanted);
  } else {
    got = sf_readf_double(file_.get(), block->data(), wanted);
  }
  if (failure_) std::rethrow_exception(failure_);
  if (sf_error(file_.get()) != SF_ERR_NO_ERROR) {
    Fail("is damaged after sample {}: {}", frames_ + got, sf_strerror(file_.get()));
  }
  const std::span<const Real> samples(block->data(), got * Channels());
  CheckFinite(samples, frames_, Channels());
  frames_ += got;
  if (got == 0) End();
  return samples;
}

void AudioDecoder::End() {
  // Other formats' lengths are estimates, or are taken from the size of the file.
  if ((info_.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_FLAC && frames_ < expected_) {
    Fail("ends after {} of its {} samples", frames_, expected_);
  }
  if (frames_ == 0) Fail("has no samples");
  if (!wav_ || !wav_->data_bytes) return;
  std::istream& in = input_->Stream();
  const int64 claimed = *wav_->data_bytes;
  in.ignore(data_start_ + claimed - input_->Offset());  // Part of a frame.
  if (const int64 found = input_->Offset() - data_start_; found < claimed) {
    shortfall_ = fmt::format("is cut short: it has {} bytes of samples, but its header claims {}",
                             found, claimed);
  }
  in.ignore(wav_->trailing_bytes);
  in.clear();
}

template std::span<const float> AudioDecoder::Read(std::vector<float>*);
template std::span<const double> AudioDecoder::Read(std::vector<double>*);

}  // namespace doppio::detail
