/* MPI's default error handler ends the whole job, so no call here returns a fault. */
#include "module.h"

#include <mpi.h>

enum { MOST_AT_ONCE = 1 << 27 }; /* counts are ints */

static int next_count(size_t left) {
    return left < MOST_AT_ONCE ? (int)left : MOST_AT_ONCE;
}

static void sum(void *context, double *values, size_t count) {
    for (size_t done = 0; done < count; done += MOST_AT_ONCE)
        MPI_Allreduce(MPI_IN_PLACE, values + done, next_count(count - done), MPI_DOUBLE, MPI_SUM,
                      MPI_COMM_WORLD);
}

static void broadcast(void *context, void *bytes, size_t size, size_t root) {
    for (size_t done = 0; done < size; done += MOST_AT_ONCE)
        MPI_Bcast((char *)bytes + done, next_count(size - done), MPI_BYTE, (int)root,
                  MPI_COMM_WORLD);
}

static bool join(percep_team *communicator) {
    int granted = 0, rank = 0, size = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &granted);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    *communicator = (percep_team){
        .rank = (size_t)rank, .size = (size_t)size, .sum = sum, .broadcast = broadcast};
    return granted >= MPI_THREAD_SERIALIZED;
}

static void leave(int exit_status) {
    if (exit_status)
        MPI_Abort(MPI_COMM_WORLD, exit_status);
    MPI_Finalize();
}

[[gnu::visibility("default")]] const struct mpi_module percep_mpi = {join, leave};
