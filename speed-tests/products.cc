#include "products.h"

#include <dlfcn.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <random>
#include <regex>

#include "base/check.h"
#include "base/text.h"
#include "runtime/gpu.h"
#include "speed-test.h"

namespace doppio::test {
namespace {

constexpr const char* kLegend =
    "Float products of N(0, 1), beside cublasSgemm. Error: relative, in the Frobenius norm.\n"
    "Worst: an element's error over the sum of its terms' sizes.\n"
    "Wide: our time over cuBLAS's at worst, when factors span too many decades for the quick "
    "form.\n"
    "Inf: the same when a factor is all infinities, so that every step needs the double form.";

/// Sides from 16 to 8192, evenly on a log scale; every other shape has multiples of 16.
std::vector<ProductSize> Sweep() {
  std::mt19937 random(2024);
  std::vector<ProductSize> sizes;
  for (int32 i = 0; i < 200; ++i) {
    const auto side = [&] {
      const auto any =
          static_cast<int32>(std::exp2(4 + 9 * (static_cast<double>(random()) / 0x1p32)));
      return i / 4 % 2 == 0 ? any : static_cast<int32>(detail::RoundUp(any, 16));
    };
    sizes.push_back({side(), side(), side(), i % 2 == 1, i / 2 % 2 == 1});
  }
  return sizes;
}

ProductSize ParseProduct(const std::string& word) {
  static const std::regex kForm(
      R"(([1-9]\d{0,7})x([1-9]\d{0,7})x([1-9]\d{0,7})(?::([NT])([NT]))?)");
  std::smatch parts;
  if (word.size() < 64 && std::regex_match(word, parts, kForm)) {
    const int64 m = std::stoi(parts[1]), n = std::stoi(parts[2]), k = std::stoi(parts[3]);
    if (std::max({m * n, m * k, n * k}) <= int64{1} << 30) {
      return {static_cast<int32>(m), static_cast<int32>(n), static_cast<int32>(k), parts[4] == "T",
              parts[5] == "T"};
    }
  }
  detail::Fail(
      "--products: {} is not cubes, speech, sweep, or MxNxK with at most 2^30 elements in each "
      "matrix and perhaps :NN, :NT, :TN or :TT",
      detail::Quote(word));
}

template <class Real>
struct Operands {
  template <class Other>
  explicit Operands(const Operands<Other>& other)
      : size(other.size), a(other.a), b(other.b), c(size.m, size.n) {}
  explicit Operands(const ProductSize& size)
      : size(size),
        a(size.transpose_a ? RandomMatrix<Real>(size.k, size.m)
                           : RandomMatrix<Real>(size.m, size.k)),
        b(size.transpose_b ? RandomMatrix<Real>(size.n, size.k)
                           : RandomMatrix<Real>(size.k, size.n)),
        c(size.m, size.n) {}

  void Multiply() {
    c.AddMatMat(1, a, size.transpose_a ? kTrans : kNoTrans, b, size.transpose_b ? kTrans : kNoTrans,
                0);
  }

  ProductSize size;
  CuMatrix<Real> a, b, c;
};

/// cuBLAS is column-major, so it computes the transpose. The library has loaded it already.
void Sgemm(cublasContext* handle, Operands<float>* x) {
  using Function = int(cublasContext*, int, int, int, int, int, const float*, const float*, int,
                       const float*, int, const float*, float*, int);
  static auto* const kSgemm = [] {
    const std::string file = fmt::format("libcublas.so.{}", std::stoi(detail::gpu::CudaVersion()));
    void* library = dlopen(file.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) detail::Fail("{} is not loaded", file);
    return reinterpret_cast<Function*>(dlsym(library, "cublasSgemm_v2"));
  }();
  const auto [m, n, k, transpose_a, transpose_b] = x->size;
  const float alpha = 1, beta = 0;
  const int status =
      kSgemm(handle, transpose_b ? 1 : 0, transpose_a ? 1 : 0, n, m, k, &alpha, x->b.Data(),
             x->b.Stride(), x->a.Data(), x->a.Stride(), &beta, x->c.Data(), x->c.Stride());
  if (status != 0) detail::Fail("cublasSgemm gave the status {}", status);
}

struct Figures {
  double seconds = INFINITY;
  double error = 0;
  double worst = 0;
};

/// Measures the errors of `multiply` against a product in double.
Figures Check(const std::function<void()>& multiply, Operands<float>* x) {
  x->c.Set(NAN);
  multiply();
  Operands<double> exact(*x);
  exact.Multiply();
  CuMatrix<double> errors(x->c);
  errors.AddMat(-1, exact.c);
  Figures figures{.error = errors.FrobeniusNorm() / exact.c.FrobeniusNorm()};
  if (!(figures.error < 1e-4)) detail::Fail("the result is wrong");
  for (CuMatrix<double>* each : {&exact.a, &exact.b, &errors}) each->ApplyPowAbs(1);
  exact.Multiply();
  errors.DivElements(exact.c);
  figures.worst = errors.Max();
  return figures;
}

/// The longest time when either factor or both span many decades. One that does not has zeros.
double WideSeconds(const ProductSize& size) {
  double longest = 0;
  for (const auto& [a_spans, b_spans] : {std::pair(true, true), {true, false}, {false, true}}) {
    Operands<float> x(size);
    a_spans ? x.a.ApplyPow(15) : x.a.ApplyFloor(0);
    b_spans ? x.b.ApplyPow(15) : x.b.ApplyFloor(0);
    const std::function<void()> call = [&] { x.Multiply(); };
    Check(call, &x);
    longest = std::max(longest, MedianSeconds(call));
  }
  return longest;
}

/// The longer time of two, with either factor infinite.
double InfiniteSeconds(const ProductSize& size) {
  double longest = 0;
  for (const bool in_a : {true, false}) {
    Operands<float> x(size);
    (in_a ? x.a : x.b).Scale(INFINITY);
    longest = std::max(longest, MedianSeconds([&] { x.Multiply(); }));
  }
  return longest;
}

template <class... Cells>
void PrintLine(bool csv, const Cells&... cells) {
  if (csv) {
    fmt::print("{},{}\n", detail::gpu::GetProperties().name, fmt::join(std::tie(cells...), ","));
  } else {
    fmt::print("{:<21}{:>9}{:>9}{:>7}{:>11}{:>8}{:>9}{:>9}{:>9}{:>9}{:>6}{:>6}\n", cells...);
  }
  std::fflush(stdout);
}

/// Returns how many times as fast ours is.
double Compare(const ProductSize& size, bool csv) {
  Operands<float> x(size);
  const std::function<void()> our_call = [&] { x.Multiply(); };
  const std::function<void()> their_call = [&, handle = GetCublasHandle()] { Sgemm(handle, &x); };
  Figures ours = Check(our_call, &x), theirs = Check(their_call, &x);
  for (int round = 0; round < 3; ++round) {  // In turns, since a host's speed drifts.
    theirs.seconds = std::min(theirs.seconds, MedianSeconds(their_call));
    ours.seconds = std::min(ours.seconds, MedianSeconds(our_call));
  }
  const double wide = WideSeconds(size) / theirs.seconds;
  const double infinite = InfiniteSeconds(size) / theirs.seconds;

  const double billions = 2e-9 * size.m * size.n * size.k;
  const auto fixed = [](double value, int decimals) {
    return fmt::format("{:.{}f}", value, decimals);
  };
  const auto small = [](double value) { return fmt::format("{:.1e}", value); };
  PrintLine(csv,
            fmt::format("{}x{}x{}:{}{}", size.m, size.n, size.k, size.transpose_a ? 'T' : 'N',
                        size.transpose_b ? 'T' : 'N'),
            fixed(1e6 * ours.seconds, 1), fixed(1e6 * theirs.seconds, 1),
            fixed(theirs.seconds / ours.seconds, 2), fixed(billions / ours.seconds, 0),
            fixed(billions / theirs.seconds, 0), small(ours.error), small(theirs.error),
            small(ours.worst), small(theirs.worst), fixed(wide, 2), fixed(infinite, 2));
  return theirs.seconds / ours.seconds;
}

}  // namespace

std::vector<ProductSize> ParseProducts(const std::vector<std::string>& words) {
  std::vector<ProductSize> sizes;
  for (const std::string& word : words) {
    if (word == "speech") {  // A p-norm net's, and the three of a TDNN-F.
      sizes.insert(sizes.end(), {{512, 3000, 3000},
                                 {14000, 160, 1536, false, true},
                                 {14000, 1536, 160},
                                 {160, 1536, 14000, true, false}});
    } else if (word == "cubes") {
      for (const int32 n :
           {64, 128, 256, 384, 512, 768, 1024, 1536, 2048, 3072, 4096, 6144, 8192}) {
        sizes.push_back({n, n, n});
      }
    } else if (word == "sweep") {
      std::ranges::copy(Sweep(), std::back_inserter(sizes));
    } else {
      sizes.push_back(ParseProduct(word));
    }
  }
  return sizes;
}

void CompareWithCublas(const std::vector<ProductSize>& sizes, bool csv) {
  if (!CuDevice::Instantiate().Enabled()) detail::Fail("--products needs a GPU");
  std::FILE* notes = csv ? stderr : stdout;
  fmt::print(notes, "{}: an empty launch takes {:.2f} us.\n{}\n\n",
             detail::gpu::GetProperties().name, 1e6 * MeasureEmptyLaunch(), kLegend);
  if (csv) {
    fmt::print(
        "device,product,us,cublas_us,times_as_fast,gigaflops,cublas_gigaflops,error,cublas_error,"
        "worst,cublas_worst,wide,infinite\n");
  } else {
    PrintLine(csv, "m x n x k", "us", "cuBLAS", "times", "gigaflops", "cuBLAS", "error", "cuBLAS",
              "worst", "cuBLAS", "wide", "inf");
  }
  std::vector<double> gains;
  gains.reserve(sizes.size());
  for (const ProductSize& size : sizes) gains.push_back(Compare(size, csv));
  std::ranges::sort(gains);
  fmt::print(notes, "\nTimes as fast: least {:.2f}, median {:.2f}, most {:.2f}.\n", gains.front(),
             gains[gains.size() / 2], gains.back());
}

}  // namespace doppio::test
