/* The MPI module. It is loaded only by --mpi, so the command starts fast and runs without MPI. */
#pragma once

#include <percep.h>

struct mpi_module {
    bool (*join)(percep_team *communicator); /* false if MPI cannot serve threads in turn */
    void (*leave)(int exit_status);
};
