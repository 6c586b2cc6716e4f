/* The limits that Linux control groups, of either version, put on this process. A limit on any
 * group above its own binds it too, as under Slurm or systemd. */
#pragma once

#include <stddef.h>

/* SIZE_MAX means no limit. `root` goes in front of /proc and /sys, and is "" but in tests. */
size_t cgroup_memory_bytes(const char *root);
/* The CPU quota, rounded up. */
size_t cgroup_cores(const char *root);
