#include "speed-test.h"

#include <fnmatch.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>

#include "base/check.h"
#include "base/text.h"
#include "doppio/runtime/isa.h"
#include "doppio/runtime/threads.h"
#include "products.h"
#include "runtime/gpu.h"

namespace doppio::test {
namespace {

using detail::Fail;

constexpr const char* kCounting =
    "Bytes: each input is read once and each output written once, with beta = 0.\n"
    "Flops: what the plain formula needs, where +, -, *, /, a comparison and a function such as\n"
    "exp count 1 each; copies have none. A product is (rows x cols)(cols x cols).\n"
    "A vector has rows x cols elements. A blank means that there is no fair count.\n"
    "Replayed: the time of a short call within a CuGraph, which is that of its kernels.";

constexpr int64 kMaxElements = int64{1} << 30;

struct Flags {
  std::vector<std::string> ops = {"*"};
  std::vector<std::string> sizes;
  std::vector<std::string> products;
  std::vector<std::string> precisions = {"float", "double"};
  std::string use_gpu = "optional";
  int32 threads = 0;
  bool csv = false;
  bool list = false;
};

Layout ParseSize(const std::string& text) {
  const auto number = [](const std::string& digits) {
    return detail::ParseNumber<int32>(digits).value_or(-1);
  };
  const size_t plus = text.find('+');
  const std::string sides = text.substr(0, plus);
  const size_t x = sides.find('x');
  const Shape shape{number(sides.substr(0, x)),
                    number(x == std::string::npos ? sides : sides.substr(x + 1))};
  const int32 offset = plus == std::string::npos ? 0 : number(text.substr(plus + 1));
  if (shape.rows < 1 || shape.cols < 1 || shape.Size() > kMaxElements || offset < 0 ||
      offset > 1024) {
    Fail("--sizes: {} is not N or ROWSxCOLS with at most 2^30 elements, and perhaps +0 to +1024",
         detail::Quote(text));
  }
  return {shape, offset};
}

std::vector<SpeedCase> Choose(const std::vector<std::string>& patterns,
                              std::vector<SpeedCase> cases) {
  const auto matches = [](const std::string& pattern, const SpeedCase& op) {
    return fnmatch(pattern.c_str(), op.name.c_str(), 0) == 0 || op.name.starts_with(pattern + "_");
  };
  for (const std::string& pattern : patterns) {
    if (std::any_of(cases.begin(), cases.end(), std::bind_front(matches, pattern))) continue;
    Fail("--ops: nothing is called {}; --list shows the names", detail::Quote(pattern));
  }
  std::erase_if(cases, [&](const SpeedCase& op) {
    return std::none_of(patterns.begin(), patterns.end(),
                        [&](const std::string& pattern) { return matches(pattern, op); });
  });
  return cases;
}

/// With that many decimals, or blank for 0.
std::string Figure(double value, int decimals) {
  return value == 0 ? "" : fmt::format("{:.{}f}", value, decimals);
}

class Report {
 public:
  explicit Report(bool csv) : csv_(csv), copy_rate_(MeasureCopyRate()) {
    device_ = on_gpu_ ? detail::gpu::GetProperties().name
                      : fmt::format("CPU {} x{}", IsaName(detail::ActiveIsa()), NumThreads());
    std::FILE* notes = csv ? stderr : stdout;
    fmt::print(notes, "{}: a copy moves {:.1f} GB/s", device_, copy_rate_ / 1e9);
    if (on_gpu_) {
      fmt::print(notes, ", and an empty launch takes {:.2f} us", MeasureEmptyLaunch() * 1e6);
    }
    fmt::print(notes, ".\n{}\n\n", kCounting);
    if (csv) {
      fmt::print(
          "device,op,dtype,rows,cols,offset,min_bytes,us,replayed_us,gigaflops,gb_per_s,"
          "share_of_copy,empty_launch_us\n");
    } else {
      PrintLine("operation", "type", "size", "us", "replayed", "gigaflops", "GB/s", "% of copy");
    }
  }

  void Add(const std::string& name, const std::string& type, int32 offset,
           const Timing& timing) const {
    const auto [shape, bytes, flops] = timing.work;
    const double rate = static_cast<double>(bytes) / timing.seconds;
    const std::string us = Figure(timing.seconds * 1e6, 2);
    const std::string replayed = Figure(timing.replayed_seconds.value_or(0) * 1e6, 2);
    const std::string gigaflops = Figure(flops / timing.seconds / 1e9, 2);
    if (csv_) {
      // The host's speed drifts, so each call that could be bound by it has its own yardstick.
      const double empty = on_gpu_ && timing.replayed_seconds ? MeasureEmptyLaunch() : 0;
      fmt::print("{},{},{},{},{},{},{},{},{},{},{},{},{}\n", device_, name, type, shape.rows,
                 shape.cols, offset, Figure(static_cast<double>(bytes), 0), us, replayed, gigaflops,
                 Figure(rate / 1e9, 1), Figure(rate / copy_rate_, 3), Figure(empty * 1e6, 2));
    } else {
      const std::string size = fmt::format("{}x{}{}", shape.rows, shape.cols,
                                           offset == 0 ? "" : fmt::format("+{}", offset));
      PrintLine(name, type, size, us, replayed, gigaflops, Figure(rate / 1e9, 1),
                Figure(100 * rate / copy_rate_, 0));
    }
    std::fflush(stdout);
  }

 private:
  template <class... Cells>
  static void PrintLine(const Cells&... cells) {
    fmt::print("{:<28}{:<7}{:>14}{:>12}{:>10}{:>12}{:>10}{:>11}\n", cells...);
  }

  bool on_gpu_ = CuDevice::Instantiate().Enabled();
  bool csv_;
  double copy_rate_;
  std::string device_;
};

void Run(Flags flags, const std::vector<SpeedCase>& all) {
  const std::vector<SpeedCase> cases = Choose(flags.ops, all);
  if (flags.list) {
    for (const SpeedCase& op : cases) fmt::print("{}\n", op.name);
    return;
  }
  for (const std::string& size : flags.sizes) ParseSize(size);
  std::vector<ProductSize> products = ParseProducts(flags.products);
  SetNumThreads(flags.threads);
  CuDevice::Instantiate().SelectGpuId(flags.use_gpu);
  if (!products.empty()) return CompareWithCublas(products, flags.csv);
  if (flags.sizes.empty()) {
    flags.sizes = {"16", "32", "64", "128", "256", "512", "1024", "512x3000"};
    if (CuDevice::Instantiate().Enabled()) flags.sizes.emplace_back("8192");
  }
  const Report report(flags.csv);
  for (const std::string& size : flags.sizes) {
    const Layout layout = ParseSize(size);
    for (const std::string& type : flags.precisions) {
      for (const SpeedCase& op : cases) {
        const std::string location = fmt::format("{} in {} at {}", op.name, type, size);
        const std::optional<Timing> timing = detail::WithLocation(
            location, [&] { return (type == "float" ? op.in_float : op.in_double)(layout); });
        if (timing) {
          report.Add(op.name, type, layout.offset, *timing);
          if (op.name == "AddMatMat_NN" && type == "float" && layout.offset == 0) {
            products.push_back({layout.shape.rows, layout.shape.cols, layout.shape.cols});
          }
        } else {
          fmt::print(stderr, "leaving out {}, which it does not have\n", location);
        }
      }
    }
  }
  if (products.empty() || flags.csv || !CuDevice::Instantiate().Enabled()) return;
  fmt::print("\n");
  CompareWithCublas(products, flags.csv);
}

}  // namespace

int RunSpeedTest(int argc, char** argv, const std::vector<std::vector<SpeedCase>>& families) {
  std::vector<SpeedCase> cases;
  for (const auto& family : families) cases.insert(cases.end(), family.begin(), family.end());
  Flags flags;
  CLI::App app("Checks and times doppio's operations");
  app.add_option("--ops", flags.ops, "Names, with or without their _suffix; * is a wildcard")
      ->delimiter(',');
  app.add_option("--sizes", flags.sizes,
                 "N or ROWSxCOLS, with +K for views that start K elements in; by default 16 to "
                 "1024, 512x3000 and on a GPU 8192")
      ->delimiter(',');
  app.add_option("--precisions", flags.precisions, "By default both")
      ->delimiter(',')
      ->check(CLI::IsMember({"float", "double"}));
  app.add_option("--products", flags.products,
                 "Only compare float products with cuBLAS's: cubes, speech, sweep, or MxNxK with "
                 "perhaps :NT or the like")
      ->delimiter(',');
  app.add_option("--use-gpu", flags.use_gpu, "yes, no or optional")->capture_default_str();
  app.add_option("--threads", flags.threads, "CPU threads; 0 is one a core")->capture_default_str();
  app.add_flag("--csv", flags.csv, "Print CSV");
  app.add_flag("--list", flags.list, "Print the names of the operations");
  app.footer(fmt::format("{}\n\nExample:\n  {} --ops={} --sizes=1024,512x3000 --csv", kCounting,
                         argv[0], cases.front().name));
  try {
    app.parse(argc, argv);
    Run(flags, cases);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 1;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: error: {}\n", argv[0], error.what());
    return 1;
  }
  return 0;
}

}  // namespace doppio::test
