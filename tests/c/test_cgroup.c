/* Limits read from made-up trees of /proc and /sys. */
#include "platform/cgroup.h"
#include "testing.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static char root[32];

static void put(const char *name, const char *text) {
    char path[256];
    (void)snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        (void)mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "we");
    assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static int make_root(void **state) {
    (void)snprintf(root, sizeof root, "cgroup-XXXXXX");
    return !mkdtemp(root);
}

static int remove_one(const char *path, const struct stat *about, int type, struct FTW *walk) {
    return remove(path);
}

static int remove_root(void **state) {
    return nftw(root, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

static void a_limit_on_a_job_binds_its_steps(void **state) {
    assert_true(cgroup_memory_bytes(root) == SIZE_MAX && cgroup_cores(root) == SIZE_MAX);
    put("proc/self/cgroup", "0::/slurm/job_7/step_0\n");
    put("sys/fs/cgroup/slurm/memory.max", "9000\n");
    put("sys/fs/cgroup/slurm/job_7/memory.max", "5000\n");
    put("sys/fs/cgroup/slurm/job_7/cpu.max", "250000 100000\n");
    put("sys/fs/cgroup/slurm/job_7/step_0/memory.max", "max\n");
    put("sys/fs/cgroup/slurm/job_7/step_0/cpu.max", "max 100000\n");
    put("sys/fs/cgroup/slurm/job_8/memory.max", "10\n");
    assert_int_equal(cgroup_memory_bytes(root), 5000);
    assert_int_equal(cgroup_cores(root), 3);
    put("sys/fs/cgroup/slurm/job_7/step_0/memory.high", "4000\n");
    assert_int_equal(cgroup_memory_bytes(root), 4000);
}

static void version_1_has_a_tree_for_each_controller(void **state) {
    put("proc/self/cgroup", "5:cpuset:/x\n4:memory:/a/b\n2:cpu,cpuacct:/c\n0::/\n");
    put("sys/fs/cgroup/memory/a/memory.limit_in_bytes", "7000\n");
    put("sys/fs/cgroup/memory/a/b/memory.limit_in_bytes", "9223372036854771712\n");
    put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    put("sys/fs/cgroup/cpu/c/cpu.cfs_quota_us", "50000\n");
    put("sys/fs/cgroup/cpu/c/cpu.cfs_period_us", "100000\n");
    assert_int_equal(cgroup_memory_bytes(root), 7000);
    assert_int_equal(cgroup_cores(root), 1);
}

static void a_container_sees_only_the_end_of_its_path(void **state) {
    put("proc/self/cgroup", "4:memory:/docker/abc/inner\n");
    put("sys/fs/cgroup/memory/memory.limit_in_bytes", "8000\n");
    assert_int_equal(cgroup_memory_bytes(root), 8000);
    put("sys/fs/cgroup/memory/inner/memory.limit_in_bytes", "6000\n");
    assert_int_equal(cgroup_memory_bytes(root), 6000);
}

#define IN_A_TREE(test) cmocka_unit_test_setup_teardown(test, make_root, remove_root)

int main(void) {
    const struct CMUnitTest tests[] = {IN_A_TREE(a_limit_on_a_job_binds_its_steps),
                                       IN_A_TREE(version_1_has_a_tree_for_each_controller),
                                       IN_A_TREE(a_container_sees_only_the_end_of_its_path)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
