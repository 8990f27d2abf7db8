#include "progress-bar.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <string>

namespace doppio::tools {

ProgressBar::ProgressBar() : on_terminal_(isatty(STDERR_FILENO) != 0) {}

void ProgressBar::Start(double share_done) {
  timer_.Reset();
  Show(share_at_start_ = share_done);
}

void ProgressBar::Show(double share_done) {
  constexpr int kWidth = 40;
  if (!on_terminal_) return;
  share_done_ = share_done;
  drawn_ = true;
  const std::string filled(static_cast<size_t>(share_done * kWidth), '#');
  fmt::print(stderr, "\r[{:-<{}}] {:3.0f}%", filled, kWidth, 100 * share_done);
  if (share_done > share_at_start_) {
    const auto left =
        std::lround(timer_.Elapsed() * (1 - share_done) / (share_done - share_at_start_));
    fmt::print(stderr, "  {}:{:02} left\033[K", left / 60, left % 60);
  }
}

void ProgressBar::PrintLine(std::string_view line) {
  const bool redraw = drawn_;
  Erase();
  fmt::print(stderr, "{}\n", line);
  if (redraw) Show(share_done_);
}

void ProgressBar::Erase() {
  if (drawn_) std::fputs("\r\033[K", stderr);
  drawn_ = false;
}

}  // namespace doppio::tools
