/// Fetching a model file, and the digest that verifies it.
#pragma once

#include <string>
#include <string_view>

namespace doppio::detail {

/// What an http, https or file URL holds. The curl program fetches it: linking its library would
/// slow the start of every command.
std::string Download(const std::string& url, size_t max_bytes);

/// In lower-case hexadecimal.
std::string Sha256(std::string_view bytes);

}  // namespace doppio::detail
