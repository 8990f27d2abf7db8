#include "runtime/comm/launcher.h"

#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "base/check.h"
#include "base/text.h"
#include "doppio/base/log.h"

namespace doppio::detail {
namespace {

std::optional<int32> Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? std::nullopt : ParseNumber<int32>(value);
}

/// Whether it was typed into the shell of `srun --pty`, which is task 0 of a step whose other tasks
/// run no doppio. The tasks of a further srun inherit the variable, but have no terminal; and a
/// task that Slurm started itself leads its session.
bool IsInSrunShell() {
  return Variable("SLURM_PTY_PORT") && getsid(0) != getpid() && std::ifstream("/dev/tty").is_open();
}

/// As Open MPI's, MPICH's or Slurm's launcher states it.
int32 LaunchedProcesses() {
  if (const auto size = Variable("OMPI_COMM_WORLD_SIZE")) return *size;
  if (IsInSrunShell()) return 1;
  if (const auto size = Variable("PMI_SIZE")) return *size;
  const int32 tasks = Variable("SLURM_STEP_NUM_TASKS").value_or(1);
  if (tasks == 1 || Variable("PMIX_RANK")) return tasks;
  const std::string fault = fmt::format(
      "srun started {} tasks, but gave them no way to meet; to join them, use srun --mpi=pmix",
      tasks);
  if (Variable("SLURM_PROCID").value_or(0) > 0) throw Error(fault);
  if (!Variable("SLURM_PTY_PORT")) Warn("this task runs alone: " + fault);
  return 1;
}

Transport* StartMpi(int32 processes) {
  // Open MPI's own plug-ins look for its symbols among the global ones.
  void* plugin = dlopen("$ORIGIN/libdoppio-mpi.so", RTLD_NOW | RTLD_GLOBAL);
  void* start = plugin == nullptr ? nullptr : dlsym(plugin, "DoppioStartMpi");
  if (start == nullptr) {
    Fail(
        "this is one of {} processes, but they cannot be joined: {}; install Open MPI "
        "(libopenmpi-dev) and build doppio again",
        processes, dlerror());
  }
  Transport* transport = reinterpret_cast<decltype(DoppioStartMpi)*>(start)();
  if (transport->size != processes) {
    Fail(
        "the launcher started {} processes, but MPI joined {}; use the mpirun of the MPI that "
        "doppio was built with, or srun --mpi=pmix",
        processes, transport->size);
  }
  return transport;
}

}  // namespace

Transport* JoinLaunchedProcesses() {
  const int32 processes = LaunchedProcesses();
  return processes > 1 ? StartMpi(processes) : nullptr;
}

}  // namespace doppio::detail
