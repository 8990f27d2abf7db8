/// Showing the progress of a long command.
#pragma once

#include <string_view>

#include "doppio/base/timer.h"

namespace doppio::tools {

/// A bar on standard error, drawn only if that is a terminal.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { Erase(); }

  /// Starts the clock behind the estimate of the time left.
  void Start(double share_done = 0);
  void Show(double share_done);

  /// Prints a line that stays, above the bar.
  void PrintLine(std::string_view line);

  /// Takes the bar away until it is next shown.
  void Erase();

 private:
  bool on_terminal_;
  bool drawn_ = false;
  double share_done_ = 0;
  double share_at_start_ = 0;
  Timer timer_;
};

}  // namespace doppio::tools
