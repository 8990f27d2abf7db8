#include "metrics/mappers/download.h"

#include <sha2.h>
#include <unistd.h>

#include "base/check.h"
#include "io/stream/child.h"

namespace doppio::detail {

std::string Download(const std::string& url, size_t max_bytes) {
  // clang-format off
  Child curl({"curl", "--fail", "--silent", "--show-error", "--location", "--globoff",
              "--proto", "=http,https,file", "--connect-timeout", "30", "--speed-time", "60",
              "--url", url}, Child::kRead);
  // clang-format on
  std::string bytes;
  char block[1 << 16];
  for (ssize_t got = 0; (got = read(curl.Pipe(), block, sizeof(block))) > 0;) {
    bytes.append(block, got);
    if (bytes.size() > max_bytes) Fail("{}: is longer than the limit of {} bytes", url, max_bytes);
  }
  if (!curl.Wait().empty()) Fail("cannot download {}: curl failed", url);
  return bytes;
}

std::string Sha256(std::string_view bytes) {
  char digest[SHA256_DIGEST_STRING_LENGTH];
  return SHA256Data(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size(), digest);
}

}  // namespace doppio::detail
