#include "doppio/nnet/cluster.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <exception>
#include <set>

#include "doppio/base/check.h"
#include "doppio/base/log.h"
#include "doppio/base/text.h"
#include "doppio/runtime/gpu.h"
#include "doppio/runtime/nccl.h"
#include "doppio/runtime/transport.h"

namespace doppio {
namespace {

using detail::Fail;
using detail::gpu::Ring;

/// As Open MPI's, MPICH's or Slurm's launcher states it.
int32 LaunchedProcesses() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* value = std::getenv(name)) return detail::ParseNumber<int32>(value).value_or(1);
  }
  return 1;
}

detail::Transport* StartMpi(int32 processes) {
  // Open MPI's own plug-ins look for its symbols among the global ones.
  void* plugin = dlopen("$ORIGIN/libdoppio-mpi.so", RTLD_NOW | RTLD_GLOBAL);
  void* start = plugin == nullptr ? nullptr : dlsym(plugin, "DoppioStartMpi");
  if (start == nullptr) {
    Fail(
        "this is one of {} processes, but they cannot be joined: {}; install Open MPI "
        "(libopenmpi-dev) and build doppio again",
        processes, dlerror());
  }
  detail::Transport* transport = reinterpret_cast<decltype(DoppioStartMpi)*>(start)();
  if (transport->size != processes) {
    Fail(
        "the launcher started {} processes, but MPI joined {}; use the mpirun of the MPI that "
        "doppio was built with, or srun --mpi=pmix",
        processes, transport->size);
  }
  return transport;
}

/// Null unless every rank can use NCCL, on a GPU of its own.
std::unique_ptr<Ring> JoinGpus(const Cluster& cluster) {
  const std::vector<std::string> gpus =
      cluster.Gather(OnGpu(detail::Device{}) ? detail::gpu::Uuid() : "");
  const std::set<std::string> distinct(gpus.begin(), gpus.end());
  if (distinct.contains("") || distinct.size() < gpus.size()) return nullptr;
  std::string id;
  std::vector<double> failures = {0};
  try {
    Ring::Load();
    if (cluster.Rank() == 0) id = Ring::NewId();
  } catch (const Error& error) {
    detail::Warn(fmt::format("averaging over MPI, since {}", error.what()));
    failures = {1};
  }
  cluster.Sum(&failures);
  if (failures[0] > 0) return nullptr;
  return Ring::Join(cluster.Broadcast(id), cluster.Rank(), cluster.Size());
}

}  // namespace

struct Cluster::Job {
  detail::Transport* transport;
  int exceptions = std::uncaught_exceptions();
  bool gpus_tried = false;
  std::unique_ptr<Ring> ring{};
};

Cluster::Cluster() = default;
Cluster::Cluster(Cluster&& other) noexcept = default;

Cluster::~Cluster() {
  if (job_ != nullptr && std::uncaught_exceptions() == job_->exceptions) job_->transport->Finish();
}

Cluster Cluster::FromLauncher() {
  Cluster cluster;
  if (const int32 processes = LaunchedProcesses(); processes > 1) {
    cluster.job_ = std::make_unique<Job>(Job{StartMpi(processes)});
    detail::gpu::first_choice = cluster.job_->transport->local_rank;
  }
  return cluster;
}

int32 Cluster::Rank() const { return job_ == nullptr ? 0 : job_->transport->rank; }
int32 Cluster::Size() const { return job_ == nullptr ? 1 : job_->transport->size; }
int32 Cluster::LocalSize() const { return job_ == nullptr ? 1 : job_->transport->local_size; }

void Cluster::Sum(CuVectorBase<float>* values) const {
  if (job_ == nullptr) return;
  if (!std::exchange(job_->gpus_tried, true)) job_->ring = JoinGpus(*this);
  if (job_->ring != nullptr) {
    job_->ring->Sum(values->Data(), values->Dim());
    return detail::gpu::Wait();
  }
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
