/* Joining the ranks of an MPI job. */
#include "cli.h"
#include "mpi/module.h"

#include <dlfcn.h>

static const struct mpi_module *module;

percep_status ranks_join(struct run *run) {
    /* The command's run path leads to it. Open MPI's own plug-ins need its symbols to be global. */
    void *library = dlopen("libpercep_mpi.so", RTLD_NOW | RTLD_GLOBAL);
    module = library ? dlsym(library, "percep_mpi") : nullptr;
    if (!module)
        return refuse(run, PERCEP_SYSTEM_FAULT,
                      "this percep has no MPI; install Open MPI's development package and build it "
                      "again (%s)",
                      dlerror());
    percep_team communicator;
    if (!module->join(&communicator))
        return refuse(run, PERCEP_SYSTEM_FAULT,
                      "this MPI library does not allow calls from several threads");
    percep_options_join(run->options, &communicator);
    run->follower = communicator.rank > 0;
    return PERCEP_OK;
}

void ranks_leave(int exit_status) {
    if (module)
        module->leave(exit_status);
}
