#include "doppio/nnet/cluster.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <exception>
#include <set>

#include "base/check.h"
#include "base/text.h"
#include "doppio/base/log.h"
#include "doppio/cudamatrix/cu-device.h"
#include "doppio/runtime/threads.h"
#include "runtime/comm/launcher.h"
#include "runtime/comm/nccl.h"
#include "runtime/comm/transport.h"
#include "runtime/control-groups.h"
#include "runtime/gpu.h"

namespace doppio {
namespace {

using detail::Fail;
using detail::gpu::Ring;

std::string HostName() {
  char name[256] = {};
  gethostname(name, sizeof(name) - 1);
  return name;
}

/// The first rank's fault, or nothing if none has one. Every rank gets the same answer.
std::string FirstFault(const Cluster& cluster, const std::string& own) {
  const std::vector<std::string> faults = cluster.Gather(own);
  const auto first = std::ranges::find_if(faults, [](const auto& fault) { return !fault.empty(); });
  return first == faults.end() ? "" : fmt::format("rank {}: {}", first - faults.begin(), *first);
}

/// Runs `step` on every rank. If it fails on any, all of them throw.
void OnAllOrNone(const Cluster& cluster, const std::function<void()>& step) {
  std::string own;
  try {
    step();
  } catch (const Error& error) {
    own = error.what();
  }
  if (const std::string fault = FirstFault(cluster, own); !fault.empty()) throw Error(fault);
}

/// NCCL connects the GPUs at the first sum of each size, so only that shows whether it can.
void TrySums(const Cluster& cluster, Ring* ring) {
  for (const int32 count : {16, 1 << 22}) {
    CuVector<float> ones(count, kUndefined), sums(count);
    ones.Set(1);
    ring->Sum(ones.Data(), sums.Data(), count, Ring::kPatience);
    if (sums.Min() != cluster.Size() || sums.Max() != cluster.Size()) Fail("a trial sum was wrong");
  }
}

/// Every rank throws the same reason, unless all of them can use NCCL.
std::unique_ptr<Ring> JoinGpus(const Cluster& cluster) {
  // NCCL may hang if two ranks of what it takes for one machine have the same GPU.
  const char* machine = std::getenv("NCCL_HOSTID");
  const std::vector<std::string> gpus = cluster.Gather(
      OnGpu(detail::Device{}) ? detail::gpu::Uuid() + (machine != nullptr ? machine : "") : "");
  const std::set<std::string> distinct(gpus.begin(), gpus.end());
  if (distinct.contains("")) Fail("not every rank has a GPU");
  if (distinct.size() < gpus.size()) Fail("ranks share a GPU");
  std::string id;
  OnAllOrNone(cluster, [&] {
    Ring::Load();
    if (cluster.Rank() == 0) id = Ring::NewId();
  });
  id = cluster.Broadcast(id);
  std::unique_ptr<Ring> ring;
  OnAllOrNone(cluster, [&] { ring = Ring::Join(id, cluster.Rank(), cluster.Size()); });
  OnAllOrNone(cluster, [&] { TrySums(cluster, ring.get()); });
  return ring;
}

/// A rank on the CPU would hold up all the GPUs, and only its own log would show why.
void CheckNoneFellBack(const Cluster& cluster, bool any_gpu) {
  const std::string fault = FirstFault(cluster, OnGpu(detail::Device{}) ? "" : detail::WhyOnCpu());
  if (!any_gpu || fault.empty()) return;
  Fail("some ranks have a GPU, but not {}; give each one a GPU, or --use-gpu=no", fault);
}

std::string DescribeOwnDevice() {
  if (!OnGpu(detail::Device{})) return "the CPU";
  const detail::gpu::Properties gpu = detail::gpu::GetProperties();
  return fmt::format("the GPU at {} ({})", gpu.bus_id, gpu.name);
}

}  // namespace

struct Cluster::Job {
  detail::Transport* transport;
  int exceptions = std::uncaught_exceptions();
  bool is_connected = false;
  std::unique_ptr<Ring> ring{};
};

Cluster::Cluster() = default;
Cluster::Cluster(Cluster&& other) noexcept = default;

Cluster::~Cluster() {
  if (job_ != nullptr && std::uncaught_exceptions() == job_->exceptions) job_->transport->Finish();
}

Cluster Cluster::FromLauncher() {
  Cluster cluster;
  if (detail::Transport* transport = detail::JoinLaunchedProcesses()) {
    cluster.job_ = std::make_unique<Job>(Job{transport});
    detail::gpu::first_choice = transport->local_rank;
  }
  return cluster;
}

int32 Cluster::Rank() const { return job_ == nullptr ? 0 : job_->transport->rank; }
int32 Cluster::Size() const { return job_ == nullptr ? 1 : job_->transport->size; }
int32 Cluster::LocalSize() const { return job_ == nullptr ? 1 : job_->transport->local_size; }

int32 Cluster::Cores() const {
  if (job_ == nullptr) return kMaxThreads;
  cpu_set_t mask{};
  sched_getaffinity(0, sizeof(mask), &mask);
  const std::string own = HostName().append(reinterpret_cast<const char*>(&mask), sizeof(mask));
  const auto sharers = static_cast<int32>(std::ranges::count(Gather(own), own));
  return std::max(
      std::min(detail::AllowedCores() / sharers, detail::CoresInControlGroups() / LocalSize()), 1);
}

void Cluster::Connect() const {
  if (job_ == nullptr || std::exchange(job_->is_connected, true)) return;
  detail::Log(fmt::format("rank {} is on {}, with {}", Rank(), HostName(), DescribeOwnDevice()));
  std::vector<double> gpus = {OnGpu(detail::Device{}) ? 1.0 : 0.0};
  Sum(&gpus);
  CheckNoneFellBack(*this, gpus[0] > 0);
  if (gpus[0] == 0) return;
  try {
    job_->ring = JoinGpus(*this);
    if (Rank() == 0) detail::Log("averaging over NCCL");
  } catch (const Error& error) {
    if (Rank() == 0)
      detail::Warn(fmt::format("averaging over MPI, and not NCCL: {}", error.what()));
  }
}

void Cluster::Sum(CuVectorBase<float>* values) const {
  if (job_ == nullptr) return;
  Connect();
  if (job_->ring != nullptr)
    return job_->ring->Sum(values->Data(), values->Data(), values->Dim(), std::nullopt);
  Vector<float> on_host(*values);
  job_->transport->Sum(on_host.Data(), on_host.Dim());
  values->CopyFromVec(on_host);
}

void Cluster::Sum(std::vector<double>* values) const {
  if (job_ == nullptr) return;
  job_->transport->Sum(values->data(), detail::LengthOf(__func__, values->size()));
}

std::string Cluster::Broadcast(std::string bytes, int32 from) const {
  constexpr size_t kMaxMessage = size_t{1} << 30;
  DOPPIO_CHECK(from >= 0 && from < Size(), "there is no rank {} among {}", from, Size());
  if (job_ == nullptr) return bytes;
  size_t size = bytes.size();
  job_->transport->Broadcast(reinterpret_cast<char*>(&size), sizeof(size), from);
  bytes.resize(size);
  for (size_t at = 0; at < size; at += kMaxMessage) {
    job_->transport->Broadcast(&bytes[at], static_cast<int32>(std::min(kMaxMessage, size - at)),
                               from);
  }
  return bytes;
}

std::vector<std::string> Cluster::Gather(const std::string& bytes) const {
  std::vector<std::string> all(Size());
  for (int32 rank = 0; rank < Size(); ++rank)
    all[rank] = Broadcast(rank == Rank() ? bytes : "", rank);
  return all;
}

}  // namespace doppio
