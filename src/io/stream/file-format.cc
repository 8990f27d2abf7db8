#include "io/stream/file-format.h"

namespace doppio::detail {
namespace {

using namespace std::string_view_literals;

/// The first that matches counts.
constexpr FileFormat kFileFormats[] = {
    {"G.722 audio in WAV", "wav", "RIFF", 20, "\x8F\x02"},
    {"WAV audio", "wav", "RIFF", 8, "WAVE"},
    {"W64 audio", "w64", "riff\x2E\x91"},
    {"AIFF audio", "aiff", "FORM", 8, "AIF"},
    {"AU audio", "au", ".snd"},
    {"CAF audio", "caf", "caff"},
    {"SPHERE audio with shorten", "nistsphere", "NIST_1A", 1024, "ajkg"},
    {"SPHERE audio", "nistsphere", "NIST_1A"},
    {"FLAC audio", nullptr, "fLaC"},
    {"FLAC audio in Ogg", nullptr, "OggS", 29, "FLAC"},
    {"Ogg audio", "ogg", "OggS"},
    {"MP4 or M4A audio", "mov", "", 4, "ftyp"},
    {"WebM or Matroska audio", "matroska", "\x1A\x45\xDF\xA3"},
    {"AAC audio", "aac", "\xFF\xF1"},
    {"AAC audio", "aac", "\xFF\xF9"},
    {"AMR audio", "amr", "#!AMR"},
    {"WavPack audio", "wv", "wvpk"},
    {"WMA audio; convert it to FLAC", nullptr, "\x30\x26\xB2\x75"},
    {"an MPEG transport stream; convert it to FLAC", nullptr, "G@", 188, "G"},
    {"audio as kaldiio stores it", nullptr, "AUDIO"},
    {"a NumPy array as kaldiio stores it", nullptr, "NPY"},
    {"a Python pickle as kaldiio stores it", nullptr, "PKL"},
    {"a NumPy array", nullptr, "\x93NUMPY"},
    {"one of Kaldi's binary objects, such as a matrix", nullptr, "\0B"sv},
    {"a fastText model; give its .vec file", nullptr, "\xBA\x16\x4F\x2F"},
    {"a zip archive or an Excel workbook; unpack it, or save it as CSV", nullptr, "PK\3\4"},
    {"an Excel workbook; save it as CSV", nullptr, "\xD0\xCF\x11\xE0"},
    {"a Parquet table; save it as CSV", nullptr, "PAR1"},
    {"a tar archive; unpack it", nullptr, "", 257, "ustar"},
    {"packed with bzip2; unpack it, or use gzip", nullptr, "BZh", 4, "1AY&SY"},
    {"packed with xz; unpack it, or use gzip", nullptr, "\xFD\x37zXZ"},
    {"packed with zstd; unpack it, or use gzip", nullptr, "\x28\xB5\x2F\xFD"},
    {"a 7z archive; unpack it", nullptr, "7z\xBC\xAF"},
    {"UTF-32 text; save it as UTF-8", nullptr, "\xFF\xFE\0\0"sv},
    {"UTF-16 text; save it as UTF-8", nullptr, "\xFF\xFE"},
    {"UTF-16 text; save it as UTF-8", nullptr, "\xFE\xFF"}};

}  // namespace

const FileFormat* FileFormat::Of(std::string_view head) {
  for (const FileFormat& format : kFileFormats) {
    if (head.starts_with(format.start) && head.size() >= format.mark_offset &&
        head.substr(format.mark_offset).starts_with(format.mark))
      return &format;
  }
  return nullptr;
}

}  // namespace doppio::detail
