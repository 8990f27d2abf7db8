#pragma once

#include <memory>
#include <string>
#include <vector>

#include "doppio/cudamatrix/cu-matrix.h"

namespace doppio {

/// The processes that train one model together: the ranks of an MPI job.
class Cluster {
 public:
  /// This process alone.
  Cluster();
  Cluster(Cluster&& other) noexcept;
  Cluster& operator=(Cluster&& other) = delete;
  /// Waits for the others, unless an exception is passing. The process should then end with an
  /// error, on which the launcher stops the job.
  ~Cluster();

  /// The job that mpirun or srun started; without one, this process alone, at no cost. Call it
  /// once, before a GPU is selected: a machine's ranks then each prefer a different one.
  static Cluster FromLauncher();

  int32 Rank() const;
  int32 Size() const;
  /// The ranks on this machine, which share its cores.
  int32 LocalSize() const;

  // Every rank must make the same calls of these, in the same order.

  /// Over NCCL if each rank has a GPU of its own, and otherwise over MPI.
  void Sum(CuVectorBase<float>* values) const;
  void Sum(std::vector<double>* values) const;
  /// Returns the bytes that the rank `from` gave.
  std::string Broadcast(std::string bytes, int32 from = 0) const;
  /// Returns those of each rank.
  std::vector<std::string> Gather(const std::string& bytes) const;

 private:
  struct Job;
  std::unique_ptr<Job> job_;
};

}  // namespace doppio
