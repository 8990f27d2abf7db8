/// Training across several processes, over MPI and NCCL.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "doppio/cudamatrix/cu-matrix.h"

namespace doppio {

/// The processes that train one model together: the ranks of an MPI job.
class DOPPIO_API Cluster {
 public:
  /// This process alone.
  Cluster();
  Cluster(Cluster&& other) noexcept;
  Cluster& operator=(Cluster&& other) = delete;
  /// Waits for the others, unless an exception is passing. The whole job is then aborted when this
  /// process exits.
  ~Cluster();

  /// The job that mpirun or srun started; without one, this process alone, at no cost. Call it
  /// once, before a GPU is selected: a machine's ranks then each prefer a different one.
  static Cluster FromLauncher();

  int32 Rank() const;
  int32 Size() const;
  /// The ranks on this machine, which share its cores.
  int32 LocalSize() const;

  // Every rank must make the calls below, in the same order.

  /// This rank's share of the cores and the CPU quota that it has in common with others.
  int32 Cores() const;
  /// Comes after the devices are selected. Each rank logs its own, and all throw if one has fallen
  /// back to the CPU while another has a GPU. NCCL is then tried. A Trainer and Sum call this.
  void Connect() const;
  /// Adds up the values of all ranks: over NCCL if its trial worked on every rank, and otherwise
  /// over MPI.
  void Sum(CuVectorBase<float>* values) const;
  void Sum(std::vector<double>* values) const;
  /// Returns the bytes that the rank `from` gave.
  std::string Broadcast(std::string bytes, int32 from = 0) const;
  /// Returns the bytes that each rank gave, in the order of the ranks.
  std::vector<std::string> Gather(const std::string& bytes) const;

 private:
  struct Job;
  std::unique_ptr<Job> job_;
};

}  // namespace doppio
