#include "speed-test.h"

#include <fnmatch.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>

#include "doppio/base/check.h"
#include "doppio/base/text.h"
#include "doppio/runtime/gpu.h"
#include "doppio/runtime/isa.h"
#include "measure.h"

namespace doppio::test {
namespace {

using detail::Fail;

constexpr const char* kCounting =
    "Bytes: each input is read once and each output written once, with beta = 0.\n"
    "Flops: what the plain formula needs, where +, -, *, /, a comparison and a function such as\n"
    "exp count 1 each; copies have none. A product is (rows x cols)(cols x cols).\n"
    "A vector has rows x cols elements. Calls that touch one element a row have only a time.";

constexpr int64 kMaxElements = int64{1} << 30;

struct Flags {
  std::vector<std::string> ops = {"*"};
  std::vector<std::string> sizes;
  std::vector<std::string> precisions = {"float", "double"};
  std::string use_gpu = "optional";
  int32 threads = 0;
  bool csv = false;
  bool list = false;
};

struct Job {
  const OpCase* op;
  Size size;
};

Shape ParseSize(const std::string& text) {
  const size_t x = text.find('x');
  const auto rows = detail::ParseNumber<int32>(text.substr(0, x));
  const auto cols = x == std::string::npos ? rows : detail::ParseNumber<int32>(text.substr(x + 1));
  const Shape shape{rows.value_or(0), cols.value_or(0)};
  if (shape.rows < 1 || shape.cols < 1 || shape.Size() > kMaxElements) {
    Fail("--sizes: {} is not N or ROWSxCOLS, with at most 2^30 elements", detail::Quote(text));
  }
  return shape;
}

std::vector<Job> ChooseJobs(const Flags& flags, const std::vector<OpCase>& cases) {
  const auto matches = [](const std::string& pattern, const OpCase& op) {
    return fnmatch(pattern.c_str(), op.name.c_str(), 0) == 0 || op.name.starts_with(pattern + "_");
  };
  for (const std::string& pattern : flags.ops) {
    if (std::any_of(cases.begin(), cases.end(),
                    [&](const OpCase& op) { return matches(pattern, op); }))
      continue;
    Fail("--ops: nothing is called {}; --list shows the names", detail::Quote(pattern));
  }
  std::vector<Job> jobs;
  for (const std::string& text : flags.sizes) {
    const Shape shape = ParseSize(text);
    for (const OpCase& op : cases) {
      if (std::none_of(flags.ops.begin(), flags.ops.end(),
                       [&](const auto& pattern) { return matches(pattern, op); }))
        continue;
      const Job job{&op, op.SizeFor(shape, shape.cols)};
      if (ValuesNeeded(op, job.size) <= kMaxElements * 3 / 2) {
        jobs.push_back(job);
      } else {
        fmt::print(stderr, "leaving out {} at {}: an operand would be too large\n", op.name, text);
      }
    }
  }
  return jobs;
}

int64 ElementsMoved(const OpCase& op, const Size& size) {
  int64 elements = op.effect == kUpdates ? ShapeOf(op.roles[0], size).Size() : 0;
  for (const Role role : op.roles) elements += ShapeOf(role, size).Size();
  return elements;
}

class Report {
 public:
  explicit Report(bool csv) : csv_(csv), copy_rate_(MeasureCopyRate()) {
    const bool on_gpu = CuDevice::Instantiate().Enabled();
    device_ = on_gpu ? detail::gpu::GetProperties().name
                     : fmt::format("CPU {} x{}", IsaName(detail::ActiveIsa()), NumThreads());
    std::FILE* notes = csv ? stderr : stdout;
    fmt::print(notes, "{}: a copy moves {:.1f} GB/s", device_, copy_rate_ / 1e9);
    if (on_gpu)
      fmt::print(notes, ", and an empty launch takes {:.2f} us", MeasureEmptyLaunch() * 1e6);
    fmt::print(notes, ".\n{}\n\n", kCounting);
    if (csv) {
      fmt::print("device,op,dtype,rows,cols,min_bytes,us,gigaflops,gb_per_s,share_of_copy\n");
    } else {
      fmt::print("{:<28}{:<7}{:>14}{:>12}{:>12}{:>10}{:>9}\n", "operation", "type", "size", "us",
                 "gigaflops", "GB/s", "of copy");
    }
  }

  template <class Real>
  void Add(const Job& job, double seconds) const {
    const auto& [op, size] = job;
    const char* type = sizeof(Real) == 4 ? "float" : "double";
    const int64 bytes = ElementsMoved(*op, size) * sizeof(Real);
    const double flops = op->flops * size.rows * size.cols * (op->IsProduct() ? size.inner : 1);
    const double rate = static_cast<double>(bytes) / seconds;
    if (csv_) {
      fmt::print("{},{},{},{},{},", device_, op->name, type, size.rows, size.cols);
      if (op->traits.sparse) {
        fmt::print(",{:.2f},,,\n", seconds * 1e6);
      } else {
        fmt::print("{},{:.2f},{:.2f},{:.1f},{:.3f}\n", bytes, seconds * 1e6, flops / seconds / 1e9,
                   rate / 1e9, rate / copy_rate_);
      }
    } else {
      fmt::print("{:<28}{:<7}{:>14}{:>12.2f}", op->name, type,
                 fmt::format("{}x{}", size.rows, size.cols), seconds * 1e6);
      if (!op->traits.sparse) {
        fmt::print("{:>12.2f}{:>10.1f}{:>8.0f}%", flops / seconds / 1e9, rate / 1e9,
                   100 * rate / copy_rate_);
      }
      fmt::print("\n");
    }
    std::fflush(stdout);
  }

 private:
  bool csv_;
  double copy_rate_;
  std::string device_;
};

template <class Real>
void MeasureAll(const std::vector<Job>& jobs, const RandomValues& values, const Report& report) {
  const Bench<Real> bench(values);
  for (const Job& job : jobs) report.Add<Real>(job, bench.Measure(*job.op, job.size));
}

void Run(Flags flags, const std::vector<OpCase>& cases) {
  if (flags.list) {
    for (const OpCase& op : cases) fmt::print("{}\n", op.name);
    return;
  }
  SetNumThreads(flags.threads);
  CuDevice::Instantiate().SelectGpuId(flags.use_gpu);
  if (flags.sizes.empty()) {
    flags.sizes = {"256", "1024", "512x3000"};
    if (CuDevice::Instantiate().Enabled()) flags.sizes.emplace_back("8192");
  }
  const std::vector<Job> jobs = ChooseJobs(flags, cases);
  int64 count = 0;
  for (const Job& job : jobs) count = std::max(count, ValuesNeeded(*job.op, job.size));
  const RandomValues values(static_cast<int32>(count));
  const Report report(flags.csv);
  for (const std::string& precision : flags.precisions) {
    (precision == "float" ? MeasureAll<float> : MeasureAll<double>)(jobs, values, report);
  }
}

}  // namespace

int RunSpeedTest(int argc, char** argv, const std::vector<OpCase>& cases) {
  Flags flags;
  CLI::App app("Checks and times doppio's operations");
  app.add_option("--ops", flags.ops, "Names, with or without their _suffix; * is a wildcard")
      ->delimiter(',');
  app.add_option("--sizes", flags.sizes,
                 "N or ROWSxCOLS; by default 256,1024,512x3000 and on a GPU 8192")
      ->delimiter(',');
  app.add_option("--precisions", flags.precisions, "By default both")
      ->delimiter(',')
      ->check(CLI::IsMember({"float", "double"}));
  app.add_option("--use-gpu", flags.use_gpu, "yes, no or optional")->capture_default_str();
  app.add_option("--threads", flags.threads, "CPU threads; 0 is one a core")->capture_default_str();
  app.add_flag("--csv", flags.csv, "Print CSV");
  app.add_flag("--list", flags.list, "Print the names of the operations");
  app.footer(fmt::format("{}\n\nExample:\n  {} --ops={} --sizes=1024,512x3000 --csv", kCounting,
                         argv[0], cases.back().name));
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
