// The plug-in libdoppio-mpi.so.

#include <mpi.h>
#include <unistd.h>

#include "runtime/comm/transport.h"

namespace doppio::detail {
namespace {

class MpiTransport : public Transport {
 public:
  MpiTransport() {
    int started = 0;
    MPI_Initialized(&started);
    ours_ = started == 0;
    int level = 0;
    if (ours_) MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_dup(MPI_COMM_WORLD, &all_);  // apart from the program's own messages
    MPI_Comm_set_errhandler(all_, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(all_, &rank);
    MPI_Comm_size(all_, &size);
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split_type(all_, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &local_rank);
    MPI_Comm_size(machine, &local_size);
    MPI_Comm_free(&machine);
  }

  /// It runs at the process's exit. Slurm would otherwise leave the other ranks waiting.
  ~MpiTransport() override {
    int ended = 0;
    MPI_Finalized(&ended);
    if (!is_finished_ && ended == 0 && getpid() == process_) MPI_Abort(MPI_COMM_WORLD, 1);
  }

  void Sum(float* values, int32 count) override {
    MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_FLOAT, MPI_SUM, all_);
  }
  void Sum(double* values, int32 count) override {
    MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_SUM, all_);
  }
  void Broadcast(char* bytes, int32 count, int32 from) override {
    MPI_Bcast(bytes, count, MPI_BYTE, from, all_);
  }
  void Finish() override {
    is_finished_ = true;
    if (ours_) MPI_Finalize();
  }

 private:
  bool ours_;
  bool is_finished_ = false;
  pid_t process_ = getpid();
  MPI_Comm all_ = MPI_COMM_NULL;
};

}  // namespace
}  // namespace doppio::detail

doppio::detail::Transport* DoppioStartMpi() {
  static doppio::detail::MpiTransport transport;
  return &transport;
}
